package isolation

import (
	"slices"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// Substitute plans the group that takes the place of one of a database's own. The purpose goes
// into its name. It has no name if the group stops the work as it is.
func Substitute(db database.Database, held plan.Held, rules plan.FamilyRules, rule Rule, purpose string) (plan.Substitute, []string) {
	overrides, unstoppable := rule(Group{
		Engine: db.Engine, Version: held.Version, Settings: held.Settings, Rules: rules,
		Secondary: version.IsAurora(db.Engine) && held.Group.Kind == database.InstanceParameters,
	})
	s := plan.Substitute{Of: held.Group, Family: held.Family, Overrides: overrides}
	if len(overrides) > 0 {
		s.Name = plan.SubstituteName(db, held, purpose)
	}
	return s, unstoppable
}

// Substitutes plans one for each of the groups that some members hold on a plan's route.
func Substitutes(d *plan.Draft, groups []plan.Held, rule Rule, purpose string) (all plan.Substitutes, unstoppable []string) {
	for _, held := range groups {
		if _, planned := all.For(held.Group); planned {
			continue
		}
		s, left := Substitute(d.Database, held, d.Rules[plan.Family{Kind: held.Group.Kind, Region: held.Group.Region, Name: held.Family}], rule, purpose)
		if _, read := d.Settings[held.Group]; !read && held.Hop == 0 && !database.IsDefaultGroup(held.Group.Name) {
			left = append(left, "whatever the unreadable group "+held.Group.Name+" starts")
		}
		all, unstoppable = append(all, s), append(unstoppable, left...)
	}
	slices.Sort(unstoppable)
	return all, slices.Compact(unstoppable)
}
