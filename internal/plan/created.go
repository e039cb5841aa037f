package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// DeleteCommand returns the command that deletes a database, without a final snapshot.
func DeleteCommand(ref database.Ref) string {
	if ref.Kind == database.KindGlobal {
		return fmt.Sprintf("aws rds delete-global-cluster --region %s --global-cluster-identifier %s", ShellWord(ref.Region), ShellWord(ref.ID))
	}
	return fmt.Sprintf("aws rds delete-db-%s --region %s --db-%[1]s-identifier %[3]s --skip-final-snapshot", ref.Kind, ShellWord(ref.Region), ShellWord(ref.ID))
}

// CreatedSnapshot lists a snapshot for the result.
func CreatedSnapshot(of database.Ref, name string) api.Created {
	kind := "snapshot"
	if of.Kind == database.KindCluster {
		kind = "cluster-snapshot"
	}
	return api.Created{Kind: kind, Name: name, Region: of.Region,
		Remove: fmt.Sprintf("aws rds delete-db-%s --region %s --db-%[1]s-identifier %[3]s", kind, ShellWord(of.Region), ShellWord(name))}
}

// CreatedGroup lists a group for the result.
func CreatedGroup(g database.Group) api.Created {
	kind := "db-" + string(g.Kind)
	if g.Kind == database.Options {
		kind = string(g.Kind)
	}
	return api.Created{Kind: string(g.Kind), Name: g.Name, Region: g.Region,
		Remove: fmt.Sprintf("aws rds delete-%s --region %s --%[1]s-name %[3]s", kind, ShellWord(g.Region), ShellWord(g.Name))}
}

// CarriedEarlier lists the groups that earlier runs made for an upgrade that the plan carries on with.
func CarriedEarlier(f Facts, p Plan) (created []api.Created) {
	for _, carried := range f.CarriedGroups {
		if len(p.Steps) > 0 && carried.Tags[TargetTag] == p.To {
			created = append(created, CreatedGroup(carried.Group))
		}
	}
	slices.SortFunc(created, func(a, b api.Created) int { return cmp.Compare(a.Remove, b.Remove) })
	return created
}

// TargetTag holds the version of the upgrade that something was created for.
const TargetTag = "stepup:target"
