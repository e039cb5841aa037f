package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// A Verdict is what a strategy says of a run that has stopped.
type Verdict struct {
	// AtWork is set if RDS may still be changing production.
	AtWork bool
	// Attempted is set if RDS accepted the upgrade, whatever became of it.
	Attempted bool
	// InPlaceSeconds is what the strategy has learnt of how long an upgrade in place takes.
	InPlaceSeconds int
	Findings       api.Findings
}

// Verdict is that of the changes to production's own members. A strategy adds what else it has done.
func (s *State) Verdict() Verdict {
	j := &s.Production
	// A target that the plan found pending is no sign of a call, if the run is known to have sent production none.
	queuedByOthers := (s.Cleanup == ToRehearse || s.NothingClaimed) && j.Findings.Has(api.TargetPending)
	// The state that a crash leaves may be older than the last reading.
	underWay := slices.ContainsFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool {
		m := j.Member(step)
		// Once a hop may send, a dead invocation's call could be what keeps a member busy.
		unexplained := j.Status == Prepared && (!m.Idle() || step.Watch.Refusal != "")
		return step.Status == api.StepPlanned && (unexplained || m.Upgrading() || m.Awaits(step.To) && !queuedByOthers || m.Version == step.To)
	})
	// A handler that sends changes may have died after sending one.
	mayHaveSent := s.Phase.sendsUpgrades() || s.Phase == RestoringSettings || s.Phase == Unknown
	return Verdict{AtWork: j.InFlight() || s.Crash != nil && (mayHaveSent || underWay), Attempted: j.Changed()}
}

// outcome judges production by its findings, which are complete.
func (s *State) outcome(v Verdict) api.Outcome {
	j := &s.Production
	if !j.Findings.Blocked() {
		switch {
		case len(j.Plan.Steps) == 0:
			return api.Unchanged
		case s.Request.PlansOnly():
			return api.Planned
		case j.Status == Completed:
			return api.Upgraded
		}
	}
	switch {
	case v.AtWork, len(j.unsettled()) > 0, v.Attempted && !j.asBegun():
		return api.Unfinished
	case j.Findings.Has(api.CancelledByPerson):
		return api.Cancelled
	case v.Attempted:
		return api.Failed
	default:
		return api.Refused
	}
}

// asBegun reports whether an upgrade failed and left every member healthy on the first version.
func (j *Job) asBegun() bool {
	failed := slices.ContainsFunc(j.Plan.Steps, func(step api.Step) bool {
		return step.Action != api.RestoreSettings && step.Status == api.StepFailed
	})
	return failed && !slices.ContainsFunc(j.Database.Members, func(m database.Member) bool {
		// A member that was ahead of the whole route is no part of it.
		inPlan := slices.ContainsFunc(j.Plan.Steps, func(step api.Step) bool { return step.Member.ARN == m.ARN })
		ahead := !inPlan && m.At(j.Plan.To) && m.Version != j.Plan.To
		return m.Version != j.Plan.From && !ahead && m.At(j.Plan.Hops[0].To) || m.Broken() || m.Upgrading() || inPlan && m.ReplicationEnded()
	})
}

// audit returns the findings that a job's ending calls for.
func (j *Job) audit() api.Findings {
	var findings api.Findings
	if j.Status == Completed && len(j.Plan.Hops) == 0 { // only groups were owed
		findings = Verify(j.Database.Members, j.Plan.From)
	} else if j.Status == Completed {
		findings = Verify(j.Database.Members, j.Plan.To)
	}
	db := j.Database
	mixed := db.Kind == database.KindGlobal && slices.ContainsFunc(db.Members, func(m database.Member) bool { return m.Version != db.Primary().Version })
	if mixed && (findings.Blocked() || j.Findings.Blocked()) {
		findings.Add(api.Warn(api.FailoverUnavailable, db.ID,
			"The regions are on different versions, so managed switchover and failover are unavailable: "+db.Standing()+".",
			"Finish the upgrade soon, by clearing the blockers and running the same request again."))
	}
	return append(findings, j.unsettled()...)
}

// Verify holds members to a version: there, healthy, replicating, and with no version pending.
func Verify(members []database.Member, target string) api.Findings {
	var findings api.Findings
	for _, m := range members {
		switch {
		case m.At(target) && !m.Broken() && !m.ReplicationEnded() && !m.Awaits(target):
		case m.Role == database.Replica:
			findings.Add(plan.BrokenReplica(m))
		default:
			n, unready := m.Unready()
			if !unready {
				n = m.Node
			}
			findings.Add(api.Block(api.MemberUnavailable, m.ID,
				fmt.Sprintf("%s in %s is %s on %s, and should be available on %s.", n.ID, m.Region, n.Status, m.Lowest(), target),
				"Read its events in the RDS console and repair it; then run the same request again."))
		}
	}
	return findings
}

// unsettled returns a blocker for each member whose groups a major has taken off, and nothing has put back.
func (j *Job) unsettled() (findings api.Findings) {
	if !j.Changed() || j.Status == Completed || len(j.Steps(api.RestoreSettings)) == 0 {
		return nil
	}
	for _, m := range j.Kept() {
		var missing []string
		for _, a := range j.Owed(m) {
			kept := a
			kept.Group.Name = a.Source
			upgraded := j.Hop == 0 || m.At(j.CurrentHop().To)
			if upgraded && !plan.InEffect(m, a) {
				missing = append(missing, a.Group.Name)
			} else if !upgraded && a.Source != "" && !plan.Attached(m, kept) && !m.Upgrading() {
				missing = append(missing, a.Source)
			}
		}
		if missing = slices.Compact(missing); len(missing) > 0 {
			findings.Add(api.Block(api.SettingsOwed, m.ID,
				fmt.Sprintf("Your settings are not in effect on %s in %s: it needs %s.", m.ID, m.Region, strings.Join(missing, ", ")),
				"Run the same request again, or attach the groups and reboot.", missing...))
		}
	}
	return findings
}
