package bluegreen

import (
	"context"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// forGreen returns blue's plan with the groups that green gets. Owed are those that it needs on blue's major.
func forGreen(blue *run.Job) plan.Plan {
	p := blue.Plan.Substitutes.Along(blue.Database, blue.Plan)
	p.Owed = p.Substitutes.In(blue.Database.Attachments())
	return p
}

// firstGroups returns the groups to name in the deployment. Without a name, green may get the default.
func firstGroups(blue *run.Job) map[database.GroupKind]string {
	p, primary := forGreen(blue), blue.Database.Primary()
	if hop, taken := greenHop(blue.Database, p); taken && hop.Major {
		return plan.GroupsFor(primary, hop.Groups)
	}
	groups := plan.GroupsFor(primary, p.Owed)
	for kind, name := range groups {
		if database.IsDefaultGroup(name) {
			delete(groups, kind)
		}
	}
	return groups
}

// lacking returns the attachments that are not in effect on green.
func lacking(green database.Database, wanted []database.Attachment) []database.Attachment {
	return slices.DeleteFunc(wanted, func(a database.Attachment) bool {
		m, _ := green.Member(a.Member)
		return plan.InEffect(m, a)
	})
}

// compareSettings blocks the switchover of a minor whose green does not have blue's values.
func (w deployer) compareSettings(ctx context.Context, d database.Deployment, green database.Database) error {
	j := w.blue
	if _, major := j.Plan.FirstMajor(); major {
		return nil
	}
	for _, want := range plan.OnTrial(j.Database.Attachments(), counterparts(j.Database, green, d.Members)) {
		for _, has := range green.Attachments() {
			if has.Member != want.Member || has.Node != want.Node || has.Group.Kind != want.Group.Kind || has.Group == want.Group {
				continue
			}
			names, err := w.differing(ctx, want.Group, has.Group)
			if err != nil {
				return err
			} else if len(names) > 0 {
				j.Findings.Add(api.Block(api.GreenSettingsDiffer, has.Node,
					fmt.Sprintf("%s has the group %s, whose values are not those of blue's %s. Blue is serving as before.", has.Node, has.Group.Name, want.Group.Name),
					"Run the request again, which gives this green the values that blue has now.", names...))
			}
		}
	}
	return nil
}

func (w deployer) differing(ctx context.Context, blue, green database.Group) ([]string, error) {
	sub, _ := w.blue.Plan.Substitutes.For(blue)
	var both [2]plan.Settings
	for i, group := range []database.Group{blue, green} {
		if !database.IsDefaultGroup(group.Name) {
			var err error
			if both[i], err = w.RDS.Settings(ctx, group); err != nil {
				return nil, err
			}
		}
		if green == sub.Group() { // its overrides are undone after the switchover
			both[i] = sub.Apply(both[i])
		}
	}
	return plan.Differing(both[0], both[1]), nil
}
