package run

import (
	"cmp"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
)

// BeginTrial has the workflow upgrade a copy or green by a plan of its own, and returns the first phase of that.
func (s *State) BeginTrial(db database.Database, p plan.Plan, now time.Time) Phase {
	s.Production.StopWaiting()
	s.Trial = new(newJob(api.Request{Secondaries: s.Request.Secondaries}, now))
	s.Trial.Adopt(db, p)
	return Preparing
}

// EndTrial returns the workflow to production, which is as it began whatever befell the trial. It
// returns the trial's findings, which have a blocker unless it reached the target, and its hops' times.
func (s *State) EndTrial(now time.Time) (api.Findings, []api.Timing) {
	trial := s.Trial
	trial.Findings.Add(s.crashFindings()...)
	trial.Findings.Add(trial.audit()...)
	s.Trial, s.Crash, s.Phase = nil, nil, Ending
	s.Production.restartDeadline(now)
	return trial.Findings, trial.Timings()
}

// Interrupted reports whether a job was ended from outside, which says nothing of its upgrade.
func Interrupted(findings api.Findings) bool {
	return findings.Has(api.CancelledByPerson) || findings.Has(api.Locked) || findings.Has(api.StepCrashed)
}

// Timings measures each hop that the primary has finished.
func (j *Job) Timings() []api.Timing {
	var timings []api.Timing
	for i, hop := range j.Plan.Hops {
		var took, down time.Duration
		finished := false
		for _, step := range j.Plan.Steps {
			if step.Hop != i+1 || step.Member.ARN != j.Database.Primary().ARN || !step.Outage || step.Status != api.StepDone {
				continue
			}
			finished = true
			took += step.FinishedAt.Sub(step.StartedAt)
			down += step.FinishedAt.Sub(cmp.Or(step.UpgradingAt, step.StartedAt))
		}
		if finished {
			timings = append(timings, api.Timing{From: hop.From, To: hop.To, Seconds: int(took.Seconds()), OutageSeconds: int(down.Seconds())})
		}
	}
	return timings
}

// OutageSeconds adds up the outages of some hops.
func OutageSeconds(hops []api.Timing) (total int) {
	for _, hop := range hops {
		total += hop.OutageSeconds
	}
	return total
}
