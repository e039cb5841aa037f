package rehearsal

import (
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// copyOf names a run's copy of a database's primary, leaving room for an instance's suffix.
func copyOf(db database.Database, executionID string) database.Ref {
	primary := db.Primary()
	return database.Ref{Kind: primary.Kind, Region: primary.Region, ID: api.CopyPrefix + plan.Slug(primary.ID, 36) + "-" + plan.Digest(8, db.ARN, executionID)}
}

// isCopy reports whether a cluster or an instance is a rehearsal's, and so ours to delete. It takes both the name and the tag.
func isCopy(n database.Node) bool {
	return strings.HasPrefix(n.ID, api.CopyPrefix) && n.Tags[api.CopyTag] != ""
}

// isSnapshotOfCopy reports whether a copy's snapshot is one that RDS took for the upgrade, rather than a person.
func isSnapshotOfCopy(name string) bool { return strings.HasPrefix(name, "preupgrade-"+api.CopyPrefix) }

// createdCopy lists a rehearsal's copy for the result.
func createdCopy(m database.Ref, engine string) api.Created {
	remove := plan.DeleteCommand(m)
	if version.IsAurora(engine) {
		remove = plan.DeleteCommand(database.Ref{Kind: database.KindInstance, Region: m.Region, ID: m.ID + "-1"}) + "; " + remove
	}
	return api.Created{Kind: "copy", Name: m.ID, Region: m.Region, Remove: remove}
}
