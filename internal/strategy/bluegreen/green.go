package bluegreen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/version"
)

// planGreen returns what is left of the route for green, and the groups that it lacks for the part
// that RDS has done: a deployment takes one name for all regions and instances, and no option group.
// Counterparts maps blue's clusters and instances to green's.
func planGreen(p plan.Plan, green database.Database, counterparts map[database.Ref]database.Ref) plan.Plan {
	d := plan.ForTrial(p, green, counterparts)
	d.Owed = lacking(green, plan.OnTrial(p.Owed, counterparts))
	for len(d.Hops) > 0 && green.Primary().At(d.Hops[0].To) {
		if d.Hops[0].Major {
			d.Owed = slices.Concat(d.Hops[0].Groups, strays(green, d.Hops[0]))
		}
		d.From, d.Hops = d.Hops[0].To, d.Hops[1:]
	}
	d.AddOwedSteps()
	d.AddUpgradeSteps()
	return d.Plan
}

// strays returns the default group for each of green's nodes that had it on blue, and that RDS has
// given the primary's custom one.
func strays(green database.Database, hop plan.Hop) (owed []database.Attachment) {
	for _, m := range green.Members {
		for _, a := range m.Attachments() {
			planned := slices.ContainsFunc(hop.Groups, func(p database.Attachment) bool {
				return p.Member == a.Member && p.Node == a.Node && p.Group.Kind == a.Group.Kind
			})
			if !planned && a.Group.Kind != database.Options && !database.IsDefaultGroup(a.Group.Name) {
				a.Group.Name = "default." + hop.Family
				owed = append(owed, a)
			}
		}
	}
	return owed
}

// counterparts pairs blue's clusters and instances with green's: as RDS lists them, or else by RDS's way of naming.
func counterparts(blue, green database.Database, listed map[string]string) map[database.Ref]database.Ref {
	pairs := map[database.Ref]database.Ref{}
	for _, b := range blue.Nodes() {
		for _, g := range green.Nodes() {
			named := g.Kind == b.Kind && g.Region == b.Region && strings.HasPrefix(g.ID, b.ID+"-green-")
			if listed[b.ARN] == g.ARN || listed[b.ARN] == "" && named {
				pairs[b.Ref] = g.Ref
			}
		}
	}
	return pairs
}

// A gauge is the CloudWatch metric that shows how far green is behind, with the most that counts as caught up.
type gauge struct {
	On     database.Ref
	Metric string
	Limit  float64
	// Idle is how much more it can show merely because nothing writes to blue.
	Idle float64
}

// idleLagPatience is how long a lag must stay within what an idle blue explains. A green that was really behind has caught up by then.
const idleLagPatience = 10 * time.Minute

// caughtUp judges a reading, and returns the new time since which the lag may have been an idle blue's.
func (g gauge) caughtUp(lag float64, since, now time.Time) (bool, time.Time) {
	switch {
	case lag < 0 || lag > g.Limit+g.Idle:
		return false, time.Time{}
	case lag <= g.Limit:
		return true, since
	}
	since = cmp.Or(since, now)
	return now.Sub(since) >= idleLagPatience, since
}

// lagGauge picks the gauge for the way in which green follows blue.
func lagGauge(blue database.Database, p plan.Plan, green database.Database) gauge {
	const seconds, bytes = 30, 64 << 20
	blueWriter, _ := blue.Primary().LogHost()
	greenWriter, _ := green.Primary().LogHost()
	switch {
	case logical(blue, p):
		return gauge{blueWriter, "OldestReplicationSlotLag", bytes, 0}
	case version.IsAurora(blue.Engine):
		return gauge{greenWriter, "AuroraBinlogReplicaLag", seconds, 0}
	case version.IsPostgres(blue.Engine): // RDS switches an idle source's log only every five minutes
		return gauge{greenWriter, "ReplicaLag", seconds, 300}
	default:
		return gauge{greenWriter, "ReplicaLag", seconds, 0}
	}
}

// createdDeployment lists a blue/green deployment for the result. Until the switchover, green goes with it.
func createdDeployment(region, id string, withGreen bool) api.Created {
	remove := fmt.Sprintf("aws rds delete-blue-green-deployment --region %s --blue-green-deployment-identifier %s", region, plan.ShellWord(id))
	if withGreen {
		remove += " --delete-target"
	}
	return api.Created{Kind: "blue-green-deployment", Name: id, Region: region, Remove: remove}
}
