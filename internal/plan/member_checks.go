package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Unsupported refuses, by name, a database that cannot be upgraded safely through these calls.
func Unsupported(db database.Database) api.Findings {
	refuse := func(what, fix string) api.Findings {
		return api.Findings{api.Block(api.UnsupportedDatabase, db.ID,
			fmt.Sprintf("%s is %s, which stepup does not upgrade.", db.ID, what), fix)}
	}
	known := slices.ContainsFunc([]string{"aurora", "postgres", "mysql", "mariadb", "oracle", "sqlserver", "db2"},
		func(family string) bool { return strings.HasPrefix(db.Engine, family) })
	switch {
	case db.Engine == "neptune":
		return refuse("a Neptune database", "Use Neptune's own upgrade procedure.")
	case db.Engine == "docdb":
		return refuse("a DocumentDB database", "Use DocumentDB's own upgrade procedure.")
	case strings.HasPrefix(db.Engine, "custom-"):
		return refuse("an RDS Custom database", "Upgrade it to a custom engine version of your own, by RDS Custom's procedure.")
	case !known:
		return refuse(fmt.Sprintf("a database of the engine %q", db.Engine), "Upgrade it in the RDS console.")
	case len(db.Members) == 0:
		return refuse("a global database with no primary cluster", "Add a cluster to it, or delete it.")
	case slices.ContainsFunc(db.Members, func(m database.Member) bool { return m.Traits.EngineMode == "serverless" }):
		return refuse("an Aurora Serverless v1 cluster", "Serverless v1 has reached its end of life. Convert it to a provisioned or Serverless v2 cluster first.")
	}
	return nil
}

func (d *Draft) checkAhead() {
	if len(d.Hops) == 0 {
		return
	}
	for _, m := range d.Database.Members {
		switch {
		case version.Compare(m.Version, d.To) <= 0:
		case version.SameMajor(d.Database.Engine, m.Version, d.To):
			d.Findings.Add(api.Warn(api.AlreadyPastTarget, m.ID,
				fmt.Sprintf("%s is on %s, past the target %s, and is left alone.", m.ID, m.Version, d.To),
				fmt.Sprintf("To have all members on one version, ask for %s.", m.Version)))
		default:
			d.Findings.Add(api.Block(api.Downgrade, m.ID,
				fmt.Sprintf("%s is on %s, a later major than the target %s, and RDS cannot downgrade it.", m.ID, m.Version, d.To),
				fmt.Sprintf("Ask for %s or later.", m.Version)))
		}
	}
}

func (d *Draft) checkStranded() {
	for _, m := range d.Database.Members {
		if Stranded(d.Database, m) && (len(d.Steps) == 0 || !d.Request.Abandons(m)) {
			d.Findings.Add(BrokenReplica(m))
		}
	}
}

// BrokenReplica reports a replica that an upgrade has left behind.
func BrokenReplica(m database.Member) api.Finding {
	state := m.Status
	if m.Replication != "" {
		state += ", replication " + m.Replication
	}
	return api.Block(api.ReplicaBroken, m.ID,
		fmt.Sprintf("The replica %s in %s has not followed its source: it is on %s (%s).", m.ID, m.Region, m.Lowest(), state),
		"Create a new replica from the source, move its readers over, and delete this one.", m.ID)
}

func (d *Draft) checkConsent() {
	if hop, ok := d.FirstMajor(); ok && !d.Request.AllowMajor {
		d.Findings.Add(api.Block(api.MajorNotAllowed, d.Database.ID,
			fmt.Sprintf("%s to %s is a major upgrade, which can break applications and cannot be undone.", hop.From, hop.To),
			`Consent with "allowMajor": true, or --allow-major.`))
	}
}
