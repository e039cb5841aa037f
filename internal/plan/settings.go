package plan

import (
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Carry returns the settings of a group that a family accepts. Each of the others is a blocker, or
// a warning if drop names it.
func Carry(group database.Group, settings Settings, rules FamilyRules, family string, drop []string) (Settings, api.Findings) {
	var findings api.Findings
	code := api.ParameterUnsupported
	if group.Kind == database.Options {
		code = api.OptionUnsupported
	}
	var sift func(settings Settings, rules FamilyRules) Settings
	sift = func(settings Settings, rules FamilyRules) (kept Settings) {
		for _, s := range settings {
			rule, offered := rules[s.Name]
			reason := objection(s, rule, offered, family)
			switch {
			case reason == "" && (rule.Modifiable || s.Value == ""):
				if len(rule.Nested) > 0 {
					s.Nested = sift(s.Nested, rule.Nested)
				}
				s.Dynamic = rule.Dynamic
				kept = append(kept, s)
			case reason == "": // fixed by RDS at the very value that the user wants
			case slices.Contains(drop, strings.ToLower(s.Name)):
				findings.Add(api.Warn(api.ParameterDropped, group.Name,
					fmt.Sprintf("%s of %s is not copied to the new group, as the request allows: %s.", s.label(), group.Name, reason),
					"Check that nothing relies on it.", s.Name))
			default:
				findings.Add(api.Block(code, group.Name,
					fmt.Sprintf("%s of %s cannot be copied to the new group: %s.", s.label(), group.Name, reason),
					fmt.Sprintf(`Change it in %s, name a ready group in the request, or consent to losing it with "dropParameters": [%q].`, group.Name, s.Name),
					s.Name))
			}
		}
		return kept
	}
	return sift(settings, rules), findings
}

func (s Setting) label() string {
	if s.Value == "" {
		return s.Name
	}
	return fmt.Sprintf("%s = %.80s", s.Name, s.Value)
}

// objection says why the family does not take the setting, or nothing if it does.
func objection(s Setting, rule Rule, offered bool, family string) string {
	switch {
	case !offered:
		return family + " does not have it"
	case s.Version != "" && len(rule.Versions) > 0 && !slices.Contains(rule.Versions, s.Version):
		return fmt.Sprintf("%s has it only in the versions %s, not %s", family, strings.Join(rule.Versions, ", "), s.Version)
	case s.Value == "" || s.Value == rule.Default:
		return ""
	case !rule.Modifiable:
		return family + " does not let it be changed"
	case !rule.allows(s.Value):
		return fmt.Sprintf("%s allows only %.200s", family, rule.Allowed)
	}
	return ""
}

var (
	numberRange = regexp.MustCompile(`^(-?[\d.]+(?:[eE][-+]?\d+)?)-(-?[\d.]+(?:[eE][-+]?\d+)?)$`)
	plainList   = regexp.MustCompile(`^[\w\s,./:+-]+$`)
	spellings   = map[string]string{"on": "1", "true": "1", "yes": "1", "off": "0", "false": "0", "no": "0"}
)

// allows reports whether RDS's AllowedValues admit a value. That field is a list of words and
// ranges, or else a pattern or prose; what cannot be judged, such as a formula, is left to RDS.
func (r Rule) allows(value string) bool {
	if !plainList.MatchString(r.Allowed) || strings.ContainsAny(value, "{(") {
		return true
	}
	choices := strings.Split(r.Allowed, ",")
	for item := range strings.SplitSeq(value, ",") {
		if !slices.ContainsFunc(choices, func(choice string) bool { return admits(choice, item) }) {
			return false
		}
	}
	return true
}

func admits(choice, item string) bool {
	choice, item = strings.ToLower(strings.TrimSpace(choice)), strings.ToLower(strings.Trim(item, ` '"`))
	if item == "" || choice == item || spellings[item] == choice || spellings[choice] == item {
		return true
	}
	bounds := numberRange.FindStringSubmatch(choice)
	if bounds == nil {
		return false
	}
	n, isNumber := new(big.Rat).SetString(item)
	low, lowOK := new(big.Rat).SetString(bounds[1])
	high, highOK := new(big.Rat).SetString(bounds[2])
	return !isNumber || !lowOK || !highOK || n.Cmp(low) >= 0 && n.Cmp(high) <= 0
}

// checkRunningOptions blocks an option that the target lacks even where it would not be carried:
// the precheck looks at the running instance, so swapping the group in the same call is too late.
func (d *Draft) checkRunningOptions(h *holding, rules FamilyRules, hop Hop) {
	if !version.IsMySQL(d.Database.Engine) {
		return
	}
	h.settings = slices.DeleteFunc(slices.Clone(h.settings), func(option Setting) bool {
		if _, offered := rules[option.Name]; offered {
			return false
		}
		d.Findings.Add(api.Block(api.OptionUnsupported, h.origin.Name,
			fmt.Sprintf("%s has the option %s, which %s lacks. RDS's precheck can fail while it is installed, whatever group comes with the upgrade.", h.origin.Name, option.Name, hop.Family),
			fmt.Sprintf("Remove it first: aws rds remove-option-from-option-group --region %s --option-group-name %s --options %s --apply-immediately",
				h.origin.Region, ShellWord(h.origin.Name), ShellWord(option.Name)),
			option.Name))
		return true
	})
}

// checkDefaults warns of parameters that the user has left to RDS and that change with the family.
func (d *Draft) checkDefaults(h *holding, from, to Family) {
	isSet := func(name string) bool {
		return slices.ContainsFunc(h.settings, func(s Setting) bool { return s.Name == name })
	}
	before, after := d.Rules[from], d.Rules[to]
	if d.Database.Engine == "postgres" && h.Group.Kind != database.Options && (before == nil || after == nil) {
		before, after = knownPostgresDefaults(from.Name), knownPostgresDefaults(to.Name)
	}
	var names, changes []string
	for _, name := range slices.Sorted(maps.Keys(after)) {
		was, now := before[name].Default, after[name].Default
		if was != "" && now != "" && was != now && after[name].Modifiable && !isSet(name) && !strings.HasPrefix(now, "/") {
			names = append(names, name)
			changes = append(changes, fmt.Sprintf("%s from %.40s to %.40s", name, was, now))
		}
	}
	if len(names) == 0 {
		return
	}
	fix := "Check that your applications cope, or name a parameter group of your own that keeps the old values."
	if slices.Contains(names, "rds.force_ssl") {
		fix = "With rds.force_ssl on, clients that connect without TLS are turned away. " + fix
	}
	d.Findings.Add(api.Warn(api.DefaultChanged, d.Database.ID,
		fmt.Sprintf("Defaults that you have not overridden change in %s: %s.", to.Name, strings.Join(changes, "; ")), fix, names...))
}

// knownPostgresDefaults stands in when RDS's defaults cannot be read, for the one change that locks clients out.
func knownPostgresDefaults(family string) FamilyRules {
	forceSSL := "0"
	if version.Compare(family, "postgres15") >= 0 {
		forceSSL = "1"
	}
	return FamilyRules{"rds.force_ssl": {Default: forceSSL, Modifiable: true}}
}
