package bluegreen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// oldBlue lists what a completed switchover has retired, in an order in which it can be deleted.
// Until RDS reports blue's new names, the ones it reports are production's, so those never count.
func oldBlue(db database.Database, d database.Deployment) (old []database.Ref) {
	greens := append(slices.Collect(maps.Values(d.Members)), d.Target, db.ARN)
	for _, arn := range append(slices.Collect(maps.Keys(d.Members)), d.Source) {
		ref, ok := database.ParseARN(arn)
		ref.Region = cmp.Or(ref.Region, db.Region)
		if _, current := db.Node(arn); ok && database.OldBlueName.MatchString(ref.ID) && !current && !slices.Contains(greens, arn) && !slices.Contains(old, ref) {
			old = append(old, ref)
		}
	}
	// Instances go before their cluster, and whatever follows the primary before it.
	order := []database.Kind{database.KindInstance, database.KindCluster, database.KindGlobal}
	rank := func(ref database.Ref) int {
		if wasPrimary(db, ref) {
			return 2*slices.Index(order, ref.Kind) + 1
		}
		return 2 * slices.Index(order, ref.Kind)
	}
	slices.SortFunc(old, func(a, b database.Ref) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.ARN, b.ARN)) })
	return old
}

func wasPrimary(db database.Database, old database.Ref) bool {
	primary := db.Primary()
	return old.Kind == primary.Kind && old.Region == primary.Region && database.OldBlueName.ReplaceAllString(old.ID, "") == primary.ID
}

// leftBehind reports what a completed switchover has not moved: old blue itself, and what hangs on it.
func leftBehind(db database.Database, d database.Deployment) api.Findings {
	old := oldBlue(db, d)
	fix, names := "When you no longer need it, delete it in the RDS console, where its name ends in -old1 or a higher number.", []string{}
	if len(old) > 0 {
		fix = "When you no longer need it, delete the deployment, lift any deletion protection from old blue, and run:"
	}
	for _, ref := range old {
		if global := old[len(old)-1]; ref.Kind == database.KindCluster && global.Kind == database.KindGlobal {
			fix += fmt.Sprintf("\naws rds remove-from-global-cluster --region %s --global-cluster-identifier %s --db-cluster-identifier %s", ref.Region, plan.ShellWord(global.ID), plan.ShellWord(ref.ARN))
		}
		command := plan.DeleteCommand(ref)
		if wasPrimary(db, ref) { // it is the last of the old version
			command = strings.Replace(command, "--skip-final-snapshot", "--final-db-snapshot-identifier "+plan.ShellWord(ref.ID+"-final"), 1)
		}
		fix, names = fix+"\n"+command, append(names, ref.ID)
	}
	moved := "Its resource id is new, so IAM policies for database authentication, Performance Insights and AWS Backup must be pointed at it; and point-in-time recovery starts again from the switchover."
	if version.IsAurora(db.Engine) {
		moved += " The cluster's IAM roles and auto scaling policies are not copied."
	}
	return api.Findings{
		api.Warn(api.OldBlueKept, db.ID, "Old blue is kept, read-only, and is still billed. A revert needs it.", fix, names...),
		api.Warn(api.NotSwitchedOver, db.ID, db.ID+" is a new database under the old name. "+moved, "Set those up again now."),
	}
}
