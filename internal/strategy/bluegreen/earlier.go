package bluegreen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// isOwn reports whether a deployment has the name that stepup gives to this database's, for any target.
func isOwn(db database.Database, d database.Deployment) bool {
	digest, ok := strings.CutPrefix(d.Name, deploymentStem(db))
	return ok && len(digest) == digestLength && strings.Trim(digest, "0123456789abcdef") == ""
}

// unswitched returns stepup's deployments whose green still follows the database.
func unswitched(db database.Database, deployments []database.Deployment) []database.Deployment {
	return slices.DeleteFunc(slices.Clone(deployments), func(d database.Deployment) bool {
		return !isOwn(db, d) || d.Source != db.ARN || d.Switched()
	})
}

// Leftovers reports what earlier runs have left of their deployments, and this plan will not use.
func Leftovers(f plan.Facts, p plan.Plan) (findings api.Findings) {
	db := f.Database
	for _, d := range unswitched(db, f.Deployments) {
		switch remove := createdDeployment(d.Region, d.ID, true).Remove; {
		case gone(d):
		case len(p.Hops) == 0:
			findings.Add(api.Warn(api.GreenKept, db.ID, "An earlier run's green still follows "+db.ID+", and is billed until it is deleted.",
				"Remove it, after lifting any deletion protection from green:\n"+remove, d.ID))
		case d.Name != deploymentName(db, p):
			findings.Add(api.Note(api.GreenReplaced, db.ID, fmt.Sprintf("An earlier run's green was made for another target than %s, so a run deletes it and builds a new one.", p.To),
				"To use that green instead, ask for its version.", d.ID))
		}
	}
	for _, d := range f.Deployments {
		if len(p.Hops) == 0 && d.Status == switchedOver && d.Target == db.ARN && isOwn(db, d) && !d.SourceGone {
			findings.Add(leftBehind(db, d)...)
		}
	}
	return findings
}
