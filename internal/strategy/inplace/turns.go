package inplace

import (
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// underway reports whether RDS may be at the step's upgrade already, whoever asked for it. A
// pending target is watched only once: after that it is known to be queued, and is applied.
func underway(j *run.Job, step *api.Step) bool {
	m := j.Member(step)
	switch {
	case step.Status != api.StepPlanned || step.Call == "" && leader(j) != nil:
		return false
	case version.Compare(m.Version, step.To) > 0 && !j.Changed(): // the plan has been overtaken
		return false
	case step.Call == "", version.Compare(m.Version, step.To) >= 0, m.Upgrading() && m.Awaits(step.To):
		return true
	case step.Watch.Watched:
		return false
	}
	company := slices.ContainsFunc(along(j, step), func(other *api.Step) bool {
		return j.Member(other).Upgrading() || j.Member(other).Awaits(step.To)
	})
	return m.Upgrading() || m.Awaits(step.To) || company
}

// launch puts a step in flight, and with it those that RDS takes along.
func launch(j *run.Job, step *api.Step, status api.StepStatus, now time.Time) {
	for _, each := range append(along(j, step), step) {
		each.Begin(status, now)
		if earliest := now.Add(-run.Skew); status != api.StepWatching && earliest.After(each.Watch.After) {
			each.Watch.After = earliest
		}
	}
	if status == api.StepRequested {
		j.MarkChanged(now)
		j.StopWaiting()
	}
}

// headless reports whether the step takes a cluster without instances while nothing is busy. A
// refusal for the cluster's state is then about that, and will not clear.
func headless(j *run.Job, step *api.Step) bool {
	return !j.InFlight() && !j.Database.Busy() && slices.ContainsFunc(append(along(j, step), step), func(each *api.Step) bool {
		m := j.Member(each)
		return m.Role == database.Secondary && len(m.Instances) == 0 && m.Idle()
	})
}

// halted reports whether nothing more may be started. What is in flight is still watched to its end.
func halted(j *run.Job) bool {
	return j.Findings.Blocked() || slices.ContainsFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool {
		return step.Status == api.StepFailed && (!step.Expendable || step.First)
	})
}

// due reports whether it is the step's turn: a secondary's once its own replicas are done, the
// primary's once all secondaries are.
func due(j *run.Job, step *api.Step) bool {
	if j.Status != run.Prepared || step.Status != api.StepPlanned || step.Call == "" || halted(j) {
		return false
	}
	// RDS has said that it takes one at a time, or the request has.
	if j.InFlight() && (step.Watch.Refusal != "" || j.OneAtATime) {
		return false
	}
	return !slices.ContainsFunc(j.Steps(api.UpgradeMember), func(other *api.Step) bool {
		return other.First && other.Status != api.StepDone && (!step.First || replicates(j.Database, other.Member.ARN, step.Member.ARN))
	})
}

func replicates(db database.Database, replica, source string) bool {
	m, ok := db.Member(replica)
	return ok && (m.Source == source || replicates(db, m.Source, source))
}

// next returns the phase that follows from the middle of a hop.
func next(j *run.Job) run.Phase {
	for _, step := range j.Steps(api.UpgradeMember) {
		switch {
		case !due(j, step):
		case step.First:
			return run.StartingSecondaries
		default:
			return run.StartingPrimary
		}
	}
	_, _, busy := j.Database.BusyWith(j.Kept())
	switch {
	case j.InFlight():
		return run.Upgrading
	case halted(j):
		return run.ReadingLogs
	case j.Status != run.Prepared:
		return run.Preparing
	case busy: // a hop ends on one reading in which every member is at rest
		return run.Upgrading
	default:
		return run.ReadingLogs
	}
}

// recall takes up the claims that the state knows nothing of. An invocation that died, or that runs
// beside this one, has made them, so their calls are watched like any that went unanswered.
func recall(s *run.State, claims []run.Claim, now time.Time) {
	j := s.Job()
	for _, claim := range unknownClaims(s, claims) {
		s.Claimed = claim.Number
		for _, step := range j.Steps(api.UpgradeMember) {
			if step.Member.ARN != claim.Member || step.Status != api.StepPlanned {
				continue
			}
			if step.Watch.Watched { // it may die every time
				j.HoldBack(step.Member.ID, "the function that sends the upgrade of "+step.Member.ID+" does not return", now)
			}
			launch(j, step, api.StepUncertain, claim.At)
		}
	}
}

func unknownClaims(s *run.State, claims []run.Claim) []run.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c run.Claim) bool { return c.Number <= s.Claimed })
}
