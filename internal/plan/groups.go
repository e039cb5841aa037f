package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Prefix begins the name of everything that stepup creates.
const Prefix = "stepup-"

// A holding is a node's group at some point of the route, with the user's settings in it.
type holding struct {
	database.Attachment
	// origin is the group that the settings were in when the plan was made.
	origin   database.Group
	family   string
	settings Settings
}

// planGroups follows every node's groups along the route, and fills in each major hop's attachments.
func (d *Draft) planGroups() {
	owed := Owed(d.Facts)
	lastMajor := lastMajor(d.Hops)
	for _, m := range d.Database.Members {
		if Stranded(d.Database, m) {
			continue
		}
		held := d.holdings(m, owed)
		for i := range d.Hops {
			hop := &d.Hops[i]
			if EndedBy(d.Database, m, *hop) && call(d.Facts, m, *hop) == "" {
				break
			}
			if hop.Major && !m.At(hop.To) && !version.SameMajor(d.Database.Engine, m.Lowest(), hop.To) {
				hop.Groups = append(hop.Groups, d.carryAll(held, *hop, i == lastMajor)...)
			}
		}
	}
	// A debt of the major that is still under way is settled at the end of that hop, not before it.
	for _, debt := range owed {
		m, _ := d.Database.Member(debt.Member)
		if !debt.Paused && len(d.Hops) > 0 && d.Hops[0].Major && d.Hops[0].Family == d.release(m, m.Version).Family {
			d.Hops[0].Groups = slices.DeleteFunc(d.Hops[0].Groups, func(a database.Attachment) bool { return sameSlot(a, debt) })
			d.Hops[0].Groups = append(d.Hops[0].Groups, debt)
		} else {
			d.Owed = append(d.Owed, debt)
		}
	}
	if names := namedGroups(d.Request); lastMajor < 0 && len(d.Hops) > 0 && len(owed) == 0 && len(names) > 0 {
		d.Findings.Add(api.Warn(api.GroupUnused, d.Database.ID,
			"The request names groups for a major upgrade, and this route has none, so every member keeps the groups it has.",
			"Leave the groups out of the request.", names...))
	}
}

func lastMajor(hops []Hop) int {
	for i, hop := range slices.Backward(hops) {
		if hop.Major {
			return i
		}
	}
	return -1
}

// holdings returns the groups that the member has, or is owed.
func (d *Draft) holdings(m database.Member, owed []database.Attachment) []holding {
	var held []holding
	for _, a := range m.Attachments() {
		if i := slices.IndexFunc(owed, func(debt database.Attachment) bool { return sameSlot(a, debt) }); i >= 0 {
			a.Group = owed[i].Group
		}
		held = append(held, holding{Attachment: a, origin: a.Group, family: FamilyOf(a.Group.Kind, d.release(m, m.Lowest())), settings: d.Settings[a.Group]})
	}
	return held
}

// carryAll moves one member's holdings across a major, and returns the attachments that this takes.
// Default groups move by themselves, except where the one instance group that an Aurora major
// takes would replace them.
func (d *Draft) carryAll(held []holding, hop Hop, last bool) []database.Attachment {
	for i := range held {
		d.carry(&held[i], hop, last)
	}
	var attachments []database.Attachment
	for _, h := range held {
		if slices.ContainsFunc(held, func(other holding) bool {
			return other.Group.Kind == h.Group.Kind && (!database.IsDefaultGroup(other.Group.Name) || last && Named(d.Request, h.Group.Kind) != "")
		}) {
			attachments = append(attachments, h.Attachment)
		}
	}
	return attachments
}

func (d *Draft) carry(h *holding, hop Hop, last bool) {
	kind, region := h.Group.Kind, h.Group.Region
	from, to := Family{kind, region, h.family}, Family{kind, region, HopFamily(kind, hop)}
	d.checkDefaults(h, from, to)
	h.family, h.Source = to.Name, ""
	rules, known := d.Rules[to]
	if kind == database.Options && known {
		d.checkRunningOptions(h, rules, hop)
	}
	switch named := Named(d.Request, kind); {
	case last && named != "":
		h.Group.Name = named
		d.checkNamed(h.Group, to.Name)
		d.checkReady(h, rules)
	case database.IsDefaultGroup(h.Group.Name):
		if kind != database.Options {
			h.Group.Name = "default." + to.Name
		}
	default:
		if _, read := d.Settings[h.origin]; !read {
			d.Findings.Add(api.Block(api.GroupUnusable, h.origin.Name,
				fmt.Sprintf("The %s %s in %s cannot be read, so its settings would be lost.", noun(kind), h.origin.Name, region),
				"Let the caller read it, or name an existing group in the request.", h.origin.Name))
		}
		var findings api.Findings
		h.settings, findings = WithoutMasked(h.origin, h.settings, d.Request.DropParameters)
		if d.Findings.Add(findings...); known {
			h.settings, findings = Carry(h.origin, h.settings, rules, hop.Family, d.Request.DropParameters)
			d.Findings.Add(findings...)
		}
		h.Source, h.Group.Name = h.Group.Name, carriedName(d.Database, h.Group.Name, hop.Family, h.settings)
	}
}

func (d *Draft) checkNamed(group database.Group, family string) {
	actual, read := d.Families[group]
	fix := fmt.Sprintf("Create it for %s in %s, or leave it out of the request to have the current group's settings copied.", family, group.Region)
	switch {
	case !read || actual == family || group.Name == "default."+family:
	case actual == "":
		d.Findings.Add(api.Block(api.GroupUnusable, group.Name,
			fmt.Sprintf("The request names the %s %s, and %s has none by that name.", noun(group.Kind), group.Name, group.Region), fix, group.Name))
	default:
		d.Findings.Add(api.Block(api.GroupUnusable, group.Name,
			fmt.Sprintf("The %s %s in %s is for %s, and the target needs one for %s.", noun(group.Kind), group.Name, group.Region, actual, family), fix, group.Name))
	}
}

// FamilyOf returns what groups of a kind go by in a release.
func FamilyOf(kind database.GroupKind, r version.Release) string {
	if kind == database.Options {
		return r.Major
	}
	return r.Family
}

// HopFamily returns what groups of a kind go by after a hop.
func HopFamily(kind database.GroupKind, hop Hop) string {
	return FamilyOf(kind, version.Release{Major: hop.MajorVersion, Family: hop.Family})
}

// Named returns the ready group of a kind that the request names, if any.
func Named(r api.Request, kind database.GroupKind) string {
	return map[database.GroupKind]string{
		database.ClusterParameters:  r.ClusterParameterGroup,
		database.InstanceParameters: r.ParameterGroup,
		database.Options:            r.OptionGroup,
	}[kind]
}

func namedGroups(r api.Request) []string {
	return slices.DeleteFunc([]string{r.ClusterParameterGroup, r.ParameterGroup, r.OptionGroup}, func(name string) bool { return name == "" })
}

func sameSlot(a, b database.Attachment) bool {
	return a.Member == b.Member && a.Node == b.Node && a.Group.Kind == b.Group.Kind
}

func noun(kind database.GroupKind) string { return strings.ReplaceAll(string(kind), "-", " ") }

var carriedShape = regexp.MustCompile(`^` + Prefix + `(.+)-for-.+-([0-9a-f]{6})[0-9a-f]{4}$`)

// carriedName names the group that takes over from source. The name is the same on every run, so a
// rerun finds the group; and it depends on the database and the settings, so a group is never
// shared with another database, nor reused with a value that the user has since removed.
func carriedName(db database.Database, source, family string, settings Settings) string {
	origin := source
	if match := carriedShape.FindStringSubmatch(source); match != nil {
		origin = match[1]
	}
	return fmt.Sprintf("%s%s-for-%s-%s%s", Prefix, Slug(origin, 60), Slug(family, 40), Digest(6, db.ARN), Digest(4, source, settings.canonical()))
}

// IsCarriedFor reports whether a group's name is one that stepup gives for this database.
func IsCarriedFor(db database.Database, name string) bool {
	match := carriedShape.FindStringSubmatch(name)
	return match != nil && match[2] == Digest(6, db.ARN)
}
