package plan

import (
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// DeleteCommand returns the command that deletes a database, without a final snapshot.
func DeleteCommand(ref database.Ref) string {
	if ref.Kind == database.KindGlobal {
		return fmt.Sprintf("aws rds delete-global-cluster --region %s --global-cluster-identifier %s", ref.Region, ref.ID)
	}
	return fmt.Sprintf("aws rds delete-db-%s --region %s --db-%[1]s-identifier %[3]s --skip-final-snapshot", ref.Kind, ref.Region, ref.ID)
}

// CreatedSnapshot lists a snapshot for the result.
func CreatedSnapshot(of database.Ref, name string) api.Created {
	kind := "snapshot"
	if of.Kind == database.KindCluster {
		kind = "cluster-snapshot"
	}
	return api.Created{Kind: kind, Name: name, Region: of.Region,
		Remove: fmt.Sprintf("aws rds delete-db-%s --region %s --db-%[1]s-identifier %[3]s", kind, of.Region, name)}
}

// CreatedGroup lists a group for the result.
func CreatedGroup(g database.Group) api.Created {
	kind := "db-" + string(g.Kind)
	if g.Kind == database.Options {
		kind = string(g.Kind)
	}
	return api.Created{Kind: string(g.Kind), Name: g.Name, Region: g.Region,
		Remove: fmt.Sprintf("aws rds delete-%s --region %s --%[1]s-name %[3]s", kind, g.Region, g.Name)}
}
