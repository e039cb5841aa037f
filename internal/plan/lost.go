package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// Find returns the setting of a name.
func (settings Settings) Find(name string) (Setting, bool) {
	if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Name == name }); i >= 0 {
		return settings[i], true
	}
	return Setting{}, false
}

// checkReady warns of each of a node's values that the request's ready group does not have.
func (d *Draft) checkReady(h *holding, rules FamilyRules) {
	ready, read := d.Settings[h.Group]
	if !read && !database.IsDefaultGroup(h.Group.Name) {
		return
	}
	var compare func(own, ready Settings, rules FamilyRules)
	compare = func(own, ready Settings, rules FamilyRules) {
		for _, s := range own {
			there, has := ready.Find(s.Name)
			instead := "does not set it"
			switch {
			case slices.Contains(d.Request.DropParameters, strings.ToLower(s.Name)):
				continue
			case has && strings.EqualFold(there.Value, s.Value):
				compare(s.Nested, there.Nested, rules[s.Name].Nested)
				continue
			case has:
				instead = "has " + there.label()
			case s.Value != "" && s.Value == rules[s.Name].Default:
				continue
			}
			d.Findings.Add(api.Warn(api.SettingNotKept, h.origin.Name,
				fmt.Sprintf("%s of %s is lost: the request's %s %s in %s %s.", s.label(), h.origin.Name, noun(h.Group.Kind), h.Group.Name, h.Group.Region, instead),
				fmt.Sprintf("Set it in %s, or leave that group out of the request to have each member's own settings copied.", h.Group.Name), s.Name))
		}
	}
	compare(h.settings, ready, rules)
}

// masked is what RDS shows in place of an option's password.
const masked = "****"

// WithoutMasked leaves out the passwords of options, which cannot be read and so cannot be copied.
// Each is a blocker, or a warning if drop names it or its option.
func WithoutMasked(group database.Group, options Settings, drop []string) (kept Settings, findings api.Findings) {
	for _, option := range options {
		dropsOption := slices.Contains(drop, strings.ToLower(option.Name))
		count := len(option.Nested)
		option.Nested = slices.DeleteFunc(slices.Clone(option.Nested), func(s Setting) bool {
			what := fmt.Sprintf("RDS does not reveal %s of the option %s in %s", s.Name, option.Name, group.Name)
			switch {
			case s.Value != masked:
				return false
			case dropsOption:
				findings.Add(api.Warn(api.ParameterDropped, group.Name, what+", so the option is not copied, as the request allows.", "Add the option to the new group yourself.", option.Name))
			case slices.Contains(drop, strings.ToLower(s.Name)):
				findings.Add(api.Warn(api.ParameterDropped, group.Name, what+", so it is not copied, as the request allows.", "Set it in the new group yourself.", s.Name))
			default:
				findings.Add(api.Block(api.OptionUnsupported, group.Name, what+", so it cannot be copied to the new group.",
					fmt.Sprintf(`Create a group for the target with the password and name it as "optionGroup", or consent to losing the option with "dropParameters": [%q].`, option.Name), s.Name))
			}
			return true
		})
		if !dropsOption || len(option.Nested) == count {
			kept = append(kept, option)
		}
	}
	return kept, findings
}

// Differing names the settings that two groups of one family do not share.
func Differing(a, b Settings) []string {
	var names []string
	for _, s := range slices.Concat(a, b) {
		inA, _ := a.Find(s.Name)
		inB, _ := b.Find(s.Name)
		if (Settings{inA}).canonical() != (Settings{inB}).canonical() && !slices.Contains(names, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}
