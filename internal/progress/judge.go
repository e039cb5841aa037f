package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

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

// Judge returns the outcome of a run that has stopped, and adds the findings that its ending calls for.
func Judge(s *run.State) api.Outcome {
	if s.Completed {
		target := s.Plan.To
		if len(s.Plan.Hops) == 0 { // only groups were owed
			target = s.Plan.From
		}
		s.Findings.Add(Verify(s.Database.Members, target)...)
		noteAnalysis(s)
	}
	if !s.Findings.Blocked() {
		switch {
		case len(s.Plan.Steps) == 0:
			return api.Unchanged
		case s.Request.DryRun:
			return api.Planned
		case s.Completed:
			return api.Upgraded
		}
	}
	noteFailover(s)
	owing := noteSettings(s)
	switch {
	case unknown(s), owing, s.Changed() && !asBegun(s):
		return api.Unfinished
	case s.Findings.Has(api.CancelledByPerson):
		return api.Cancelled
	case s.Changed():
		return api.Failed
	default:
		return api.Refused
	}
}

// unknown reports whether RDS may still be at work: a step is in flight, or a handler that sends
// changes has died, perhaps after sending one.
func unknown(s *run.State) bool {
	sending := s.Next == run.ToSecondary || s.Next == run.ToPrimary
	underWay := slices.ContainsFunc(s.Steps(api.UpgradeMember), func(step *api.Step) bool {
		m := s.Member(step) // the state that a crash leaves may be older than this reading
		// Once a hop may send, a dead invocation's call could be what keeps a member busy.
		unexplained := s.Prepared && (!m.Idle() || step.Watch.Refusal != "")
		return step.Status == api.StepPlanned && (unexplained || m.Upgrading() || m.Awaits(step.To) || m.Version == step.To)
	})
	switching := slices.ContainsFunc(s.Steps(api.SwitchOver), func(step *api.Step) bool {
		return step.Status.InFlight() || s.Crash != nil && s.Green != nil && s.Green.AtGates && s.PausedAt.IsZero()
	})
	return InFlight(s) || switching || s.Crash != nil && (sending || underWay || s.Next == run.ToSettings)
}

// asBegun reports whether an upgrade failed and left every member healthy on the first version.
func asBegun(s *run.State) bool {
	failed := slices.ContainsFunc(s.Plan.Steps, func(step api.Step) bool {
		return step.Action != api.RestoreSettings && step.Status == api.StepFailed
	})
	return failed && !slices.ContainsFunc(s.Database.Members, func(m database.Member) bool {
		// A member that was ahead of the whole route is no part of it.
		inPlan := slices.ContainsFunc(s.Plan.Steps, func(step api.Step) bool { return step.Member.ARN == m.ARN })
		ahead := !inPlan && m.At(s.Plan.To) && m.Version != s.Plan.To
		return m.Version != s.Plan.From && !ahead && m.At(s.Plan.Hops[0].To) || m.Broken() || m.Upgrading() || inPlan && m.ReplicationEnded()
	})
}

// noteAnalysis warns of an ANALYZE that did not finish, however it ended. The upgrade itself stands.
func noteAnalysis(s *run.State) {
	for _, step := range s.Steps(api.Analyze) {
		if step.Status != api.StepDone {
			step.Status = api.StepFailed
			s.Findings.Add(api.Warn(api.AnalyzeIncomplete, step.Member.ID,
				"ANALYZE did not finish, so queries may be slow: "+cmp.Or(s.Analysis.Trouble, "it ran out of time, or was stopped")+".",
				"Run it now:\nstepup finish --dsn DSN"))
		}
	}
}

func noteFailover(s *run.State) {
	db := s.Database
	if db.Kind != database.KindGlobal || !slices.ContainsFunc(db.Members, func(m database.Member) bool { return m.Version != db.Primary().Version }) {
		return
	}
	s.Findings.Add(api.Warn(api.FailoverUnavailable, db.ID,
		"The regions are on different versions, so managed switchover and failover are unavailable: "+Standing(db)+".",
		"Finish the upgrade soon, by clearing the blockers and running the same request again."))
}

// noteSettings reports the groups that a major has taken off their nodes and nothing has put back.
func noteSettings(s *run.State) (owing bool) {
	if !s.Changed() || s.Completed || s.Green != nil && s.Aside == nil {
		return false
	}
	for _, m := range plan.Kept(s.Database, s.Plan) {
		var missing []string
		for _, a := range Owed(s, m) {
			kept := a
			kept.Group.Name = a.Source
			upgraded := s.Hop == 0 || m.At(s.CurrentHop().To)
			if upgraded && !plan.InEffect(m, a) {
				missing = append(missing, a.Group.Name)
			} else if !upgraded && a.Source != "" && !plan.Attached(m, kept) && !m.Upgrading() {
				missing = append(missing, a.Source)
			}
		}
		if missing = slices.Compact(missing); len(missing) > 0 {
			owing = true
			s.Findings.Add(api.Block(api.SettingsOwed, m.ID,
				fmt.Sprintf("Your settings are not in effect on %s in %s: it needs %s.", m.ID, m.Region, strings.Join(missing, ", ")),
				"Run the same request again, or attach the groups and reboot.", missing...))
		}
	}
	return owing
}

// Standing says which version each member is on.
func Standing(db database.Database) string {
	places := make([]string, len(db.Members))
	for i, m := range db.Members {
		places[i] = m.ID + " is on " + m.Lowest()
		if n, unready := m.Unready(); unready {
			places[i] += " (" + n.Status + ")"
		}
	}
	return strings.Join(places, ", ")
}
