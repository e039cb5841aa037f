package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/version"
)

// Readiness checks what can be seen in the description of a database: the health of its members,
// and what is queued on those that are yet to change. It is run at planning and again before each change.
func Readiness(db database.Database, p Plan) api.Findings {
	var findings api.Findings
	if db.Switching {
		findings.Add(api.Block(api.SwitchoverInProgress, db.ID,
			db.ID+" is in the middle of a switchover or failover, so it is not known which region will be the primary.",
			"Let it end, and plan again."))
	}
	for _, m := range Kept(db, p) {
		toChange := len(p.Steps) == 0 || slices.ContainsFunc(p.Steps, func(s api.Step) bool {
			return s.Outage && s.Member.ARN == m.ARN && s.Status != api.StepDone && s.Status != api.StepSkipped
		})
		findings.Add(instanceFindings(m, p)...)
		findings.Add(replicationFindings(m)...)
		for _, n := range m.Nodes() {
			findings.Add(statusFindings(m, n)...)
			if toChange {
				findings.Add(queueFindings(n, p)...)
			}
		}
		if toChange {
			findings.Add(rebootFindings(m)...)
		}
	}
	return findings
}

// Kept returns the members that must stay healthy: all but the replicas that an upgrade has ended,
// in an earlier run or with the request's consent.
func Kept(db database.Database, p Plan) []database.Member {
	return slices.DeleteFunc(slices.Clone(db.Members), func(m database.Member) bool {
		steps := slices.DeleteFunc(slices.Clone(p.Steps), func(s api.Step) bool { return s.Member.ARN != m.ARN })
		if len(steps) == 0 {
			return Stranded(db, m)
		}
		return slices.ContainsFunc(steps, func(s api.Step) bool { return s.Expendable && s.Status != api.StepPlanned })
	})
}

func statusFindings(m database.Member, n database.Node) api.Findings {
	switch {
	case n.ARN != m.ARN && n.Status == m.Status: // the cluster's finding says it all
	case n.Stuck():
		return api.Findings{api.Block(api.MemberUnavailable, n.ID,
			fmt.Sprintf("%s in %s is %s, and RDS upgrades nothing in that state.", n.ID, n.Region, n.Status), remedy(n))}
	case !n.Ready():
		return api.Findings{api.Warn(api.DatabaseBusy, n.ID,
			fmt.Sprintf("%s in %s is %s.", n.ID, n.Region, n.Status),
			"No action is needed: a run waits for it, for as long as startWithin allows.")}
	}
	return nil
}

func remedy(n database.Node) string {
	switch n.Status {
	case "stopped", "stopping":
		return fmt.Sprintf("Start it: aws rds start-db-%s --region %s --db-%[1]s-identifier %[3]s", n.Kind, n.Region, ShellWord(n.ID))
	case "storage-full":
		return "Give it more storage, and wait until it is available."
	case "incompatible-parameters":
		return "Correct its parameter group, or raise its maximum capacity if it is serverless, and reboot it."
	default:
		return "Read its events in the RDS console, and repair or remove it."
	}
}

func instanceFindings(m database.Member, p Plan) api.Findings {
	hasWriter := slices.ContainsFunc(m.Instances, func(i database.Instance) bool { return i.Writer })
	switch {
	case m.Kind != database.KindCluster || slices.Contains(m.Traits.Features, version.Limitless):
	case m.Role == database.Secondary && len(m.Instances) == 0:
		// AWS documents the refusal only for Aurora MySQL minors.
		certain := version.IsMySQL(m.Engine) && slices.ContainsFunc(p.Hops, func(h Hop) bool { return !h.Major })
		finding := api.Warn(api.HeadlessSecondary, m.ID,
			fmt.Sprintf("The secondary %s in %s has no instance, and RDS may refuse to upgrade it.", m.ID, m.Region),
			"Add an instance to it for the upgrade, and remove that afterwards.")
		if certain {
			finding.Severity, finding.Summary = api.Blocker, strings.Replace(finding.Summary, "may refuse", "refuses", 1)
		}
		return api.Findings{finding}
	case m.Role != database.Secondary && !hasWriter && m.Idle():
		return api.Findings{api.Block(api.NoWriter, m.ID,
			fmt.Sprintf("The cluster %s has no writer instance, and RDS needs a healthy one to upgrade it.", m.ID),
			"Add an instance to the cluster, and wait until it is available.")}
	}
	return nil
}

func replicationFindings(m database.Member) api.Findings {
	if slices.Contains([]string{"", "replicating", "connected"}, m.Replication) {
		return nil
	}
	finding := api.Warn(api.ReplicationUnhealthy, m.ID,
		fmt.Sprintf("The replication of %s in %s is in the state %q.", m.ID, m.Region, m.Replication),
		"Repair it, or delete the replica, before the upgrade: an upgrade does not repair replication.")
	if m.ReplicationEnded() {
		finding.Severity = api.Blocker
	}
	return api.Findings{finding}
}

// QueueBlockers reports what an immediate change to the member would set off.
func QueueBlockers(m database.Member, p Plan) api.Findings {
	var findings api.Findings
	for _, n := range m.Nodes() {
		findings.Add(queueFindings(n, p).Blockers()...)
	}
	return findings
}

func queueFindings(n database.Node, p Plan) api.Findings {
	var findings api.Findings
	if changes := othersChanges(n, p); len(changes) > 0 {
		findings.Add(api.Block(api.QueuedChange, n.ID,
			fmt.Sprintf("%s has changes queued for its maintenance window, which an immediate upgrade would apply too, or conflict with: %s.", n.ID, strings.Join(changes, ", ")),
			"Have their owner apply or withdraw them, or wait for the maintenance window.", changes...))
	}
	if n.Ready() && onRoute(n.PendingVersion, p) {
		findings.Add(api.Note(api.TargetPending, n.ID,
			fmt.Sprintf("%s is already pending on %s, either queued or about to start.", n.PendingVersion, n.ID),
			"No action is needed: a run watches it for 10 minutes, and applies it if it has not started."))
	}
	return findings
}

// rebootFindings warns of changes to the user's own parameter groups that wait for a reboot.
func rebootFindings(m database.Member) api.Findings {
	var findings api.Findings
	for _, a := range m.Attachments() {
		if !Replaceable(a.Group) && slices.ContainsFunc(OutOfSync(m, a), func(n database.Node) bool { return n.ParameterStatus == "pending-reboot" }) {
			findings.Add(api.Warn(api.ParametersPending, a.Node,
				fmt.Sprintf("Changes to %s wait for the next reboot of %s, and the upgrade is a reboot.", a.Group.Name, a.Node),
				"Check that those changes are wanted.", a.Group.Name))
		}
	}
	return findings
}

// othersChanges lists what waits on a node besides this upgrade. What is pending on a node that is
// being modified is not queued but under way, and is waited for like any other work.
func othersChanges(n database.Node, p Plan) []string {
	if n.Status == "modifying" || n.Status == database.Upgrading {
		return nil
	}
	changes := slices.Clone(n.Queued)
	if n.PendingVersion != "" && n.PendingVersion != n.Version && !onRoute(n.PendingVersion, p) {
		changes = append(changes, "EngineVersion "+n.PendingVersion)
	}
	return changes
}

func onRoute(v string, p Plan) bool {
	return slices.ContainsFunc(p.Hops, func(h Hop) bool { return h.To == v })
}
