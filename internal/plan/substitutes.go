package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// A Substitute is a parameter group of stepup's that a copy or green gets in place of one of
// production's. It has the same values but for its overrides.
type Substitute struct {
	Of database.Group `json:"of"`
	// Name is empty if the group serves as it is.
	Name      string     `json:"name,omitempty"`
	Family    string     `json:"family"`
	Overrides []Override `json:"overrides,omitempty"`
	// Temporary has the overrides noted in the group's tags, to be undone once it serves production.
	Temporary bool `json:"temporary,omitempty"`
}

// An Override is a parameter's value in a substitute, with the one that it replaces.
type Override struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Was    string `json:"was,omitempty"`
	Static bool   `json:"static,omitempty"`
}

// Group returns the group to attach.
func (s Substitute) Group() database.Group {
	return database.Group{Kind: s.Of.Kind, Region: s.Of.Region, Name: cmp.Or(s.Name, s.Of.Name)}
}

// Apply lays the overrides over the settings of the group that is replaced.
func (s Substitute) Apply(settings Settings) Settings {
	settings = slices.Clone(settings)
	for _, o := range s.Overrides {
		settings = append(slices.DeleteFunc(settings, func(own Setting) bool { return own.Name == o.Name }), Setting{Name: o.Name, Value: o.Value})
	}
	return settings
}

// NeedsReboot reports whether undoing the overrides takes one.
func (s Substitute) NeedsReboot() bool {
	return slices.ContainsFunc(s.Overrides, func(o Override) bool { return o.Static })
}

// Substitutes are those of one copy or green.
type Substitutes []Substitute

// For returns a group's substitute. Without one, the group stands for itself.
func (all Substitutes) For(g database.Group) (Substitute, bool) {
	if i := slices.IndexFunc(all, func(s Substitute) bool { return s.Of == g }); i >= 0 {
		return all[i], true
	}
	return Substitute{Of: g}, false
}

// Needed leaves out the groups that serve as they are.
func (all Substitutes) Needed() Substitutes {
	return slices.DeleteFunc(slices.Clone(all), func(s Substitute) bool { return s.Name == "" })
}

// In returns the attachments with each group's substitute in its place.
func (all Substitutes) In(attachments []database.Attachment) []database.Attachment {
	attachments = slices.Clone(attachments)
	for i, a := range attachments {
		if s, _ := all.For(a.Group); s.Name != "" {
			attachments[i].Group, attachments[i].Source = s.Group(), ""
		}
	}
	return attachments
}

// Along returns a plan whose majors attach the substitutes, also to nodes that would get a default group.
func (all Substitutes) Along(db database.Database, p Plan) Plan {
	p.Hops = slices.Clone(p.Hops)
	for i, hop := range p.Hops {
		groups := slices.Clone(hop.Groups)
		for _, a := range defaultsAfter(db.Attachments(), hop) {
			if s, _ := all.For(a.Group); s.Name != "" {
				groups = append(groups, a)
			}
		}
		p.Hops[i].Groups = all.In(groups)
	}
	return p
}

// defaultsAfter returns the default parameter groups that a hop leaves on nodes for which it plans none.
func defaultsAfter(present []database.Attachment, hop Hop) (defaults []database.Attachment) {
	for _, a := range present {
		if hop.Major && a.Group.Kind != database.Options && !slices.ContainsFunc(hop.Groups, func(planned database.Attachment) bool { return sameSlot(planned, a) }) {
			a.Group.Name = "default." + hop.Family
			defaults = append(defaults, a)
		}
	}
	return defaults
}

// Held is a parameter group that a member has after some hop, or today if Hop is 0.
type Held struct {
	Hop             int
	Group           database.Group
	Version, Family string
	Settings        Settings
}

// HeldBy lists the parameter groups that a member has along the route, with the values that they will have.
func (d *Draft) HeldBy(m database.Member) (held []Held) {
	carried := map[database.Group]Settings{}
	settingsOf := func(g database.Group) Settings {
		if settings, ok := carried[g]; ok {
			return settings
		}
		return d.Settings[g]
	}
	add := func(number int, version, family string, attachments []database.Attachment) {
		for _, a := range attachments {
			if a.Member != m.ARN || a.Group.Kind == database.Options {
				continue
			}
			if source := (database.Group{Kind: a.Group.Kind, Region: m.Region, Name: a.Source}); a.Source != "" {
				carried[a.Group] = settingsOf(source)
				if rules, known := d.Rules[Family{source.Kind, m.Region, family}]; known {
					carried[a.Group], _ = Carry(source, settingsOf(source), rules, family, d.Request.DropParameters)
				}
			}
			held = append(held, Held{number, a.Group, version, family, settingsOf(a.Group)})
		}
	}
	add(0, m.Version, d.release(m, m.Version).Family, slices.Concat(m.Attachments(), d.Owed))
	for i, hop := range d.Hops {
		add(i+1, hop.To, hop.Family, slices.Concat(hop.Groups, defaultsAfter(m.Attachments(), hop)))
	}
	return held
}

// SubstituteName names a substitute as carriedName would, so that later runs find and reuse it.
func SubstituteName(db database.Database, held Held, purpose string) string {
	return carriedName(db, held.Group.Name, purpose+"-"+held.Family, held.Settings)
}

// UseSubstitutes has the step that carries the groups make these too.
func (d *Draft) UseSubstitutes(all Substitutes) {
	d.Substitutes = all.Needed()
	if len(d.Substitutes) > 0 && !slices.ContainsFunc(d.Steps, func(s api.Step) bool { return s.Action == api.CarryGroups }) {
		owed := len(slices.DeleteFunc(slices.Clone(d.Steps), func(s api.Step) bool { return s.Hop > 0 }))
		d.Steps = slices.Insert(d.Steps, owed, api.Step{
			Hop: 1, Action: api.CarryGroups, Member: d.Database.Primary().Ref, Status: api.StepPlanned,
			Summary: "Copy the parameter groups, with scheduled jobs switched off",
		})
	}
}

// pausedTag begins the tag that keeps a temporary override's former value. A tag cannot hold a
// comma, so a list has spaces. An empty value says that the override has been undone.
const pausedTag = "stepup:paused:"

// PausedTags returns the tags that note a substitute's temporary overrides.
func (s Substitute) PausedTags() map[string]string {
	tags := map[string]string{}
	for _, o := range s.Overrides {
		if s.Temporary {
			tags[pausedTag+o.Name] = strings.ReplaceAll(o.Was, ",", " ")
		}
	}
	return tags
}

// Paused returns the values that a group's tags say it is still owed, and the tags that say it has them.
func Paused(tags map[string]string) (owed Settings, paid map[string]string) {
	paid = map[string]string{}
	for key, value := range tags {
		if name, ok := strings.CutPrefix(key, pausedTag); ok && value != "" {
			owed, paid[key] = append(owed, Setting{Name: name, Value: strings.ReplaceAll(value, " ", ",")}), ""
		}
	}
	return owed, paid
}

// paused reports whether a node of production is on a green's group whose jobs are still off.
func (f Facts) paused(g database.Group) bool {
	return slices.ContainsFunc(f.CarriedGroups, func(carried CarriedGroup) bool {
		owed, _ := Paused(carried.Tags)
		return carried.Group == g && len(owed) > 0
	})
}
