package steps

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// switchoverAttempts is how many switchovers may time out. Each stops writes for as long as it lasts.
const switchoverAttempts = 3

// recoveryTime is how long a deployment whose switchover has failed may take to accept another.
const recoveryTime = 10 * time.Minute

func (w *Workflow) switchOver(ctx context.Context, s *run.State, d plan.Deployment) error {
	sent := w.Now()
	err := w.RDS.SwitchOver(ctx, d.Region, s.Green.Deployment, s.Request.SwitchoverTimeout())
	if err != nil && rds.Classify(err) != rds.Unanswered {
		s.Green.AtGates = false // whatever the wait, the gates are asked again after it
		return w.turnedAway(s, d, err)
	}
	s.Green.RefusedSince = time.Time{}
	s.Green.Switchovers++
	s.Steps(api.SwitchOver)[0].Begin(api.StepRequested, sent)
	s.MarkChanged(sent)
	return nil
}

// turnedAway limits how long RDS may refuse a switchover for which all looks ready. A deployment
// that stays failed is of no use to a later run either, so it goes.
func (w *Workflow) turnedAway(s *run.State, d plan.Deployment, err error) error {
	s.Green.RefusedSince = cmp.Or(s.Green.RefusedSince, w.Now())
	waited, fix := w.Now().Sub(s.Green.RefusedSince), "Clear the cause that RDS names, and run the request again."
	switch spent := d.Status == "SWITCHOVER_FAILED" && rds.Classify(err) == rds.Busy; {
	case spent && waited >= recoveryTime:
		fix = "End long transactions on blue, or allow a longer maxOutage, and run the request again: it builds a new green."
		progress.FailGreen(s, api.BuildGreen, w.Now())
	case !mayClear(err) || waited < max(s.Request.Patience(), recoveryTime):
		return err
	}
	s.Findings.Add(api.Block(api.SwitchoverFailed, s.Database.ID, "RDS does not accept the switchover, and blue is serving as before: "+rds.Explain(err)+".", fix))
	return nil
}

// watchSwitchover follows a switchover by its deployment alone, since the databases are being renamed.
func (w *Workflow) watchSwitchover(ctx context.Context, s *run.State, d plan.Deployment) (run.Stage, error) {
	step, now := s.Steps(api.SwitchOver)[0], w.Now()
	if !step.Status.InFlight() { // an earlier invocation or run has asked for it
		s.Green.Switchovers++
		step.Begin(api.StepRunning, now)
		s.MarkChanged(now)
	}
	completed := d.Status == "SWITCHOVER_COMPLETED" || !step.FinishedAt.IsZero()
	if !completed && (d.ID == "" || d.Status == "DELETING") { // someone has deleted it, so only the database can tell
		if err := w.refresh(ctx, s); err != nil {
			return "", err
		}
		completed = s.Database.Primary().At(s.Plan.To)
	}
	switch {
	case completed:
		step.FinishedAt = cmp.Or(step.FinishedAt, now)
		return w.verifySwitchover(ctx, s, d)
	case d.Status == "SWITCHOVER_IN_PROGRESS":
		step.Status, step.Watch.IdleSince = api.StepRunning, now
	// One that has timed out is undone, and may read as it did before it began.
	case now.Sub(step.Watch.IdleSince) < time.Minute, step.Status == api.StepRequested && now.Sub(step.StartedAt) < s.Request.SwitchoverTimeout():
	case s.Green.Switchovers < switchoverAttempts:
		step.Status, s.Green.Steady, s.Green.AtGates, s.ChangedAt, s.Paused = api.StepPlanned, 0, false, time.Time{}, now.Sub(s.StartedAt)
		s.Waiting = "the switchover timed out, and blue is serving; trying again"
	default:
		s.Findings.Add(api.Block(api.SwitchoverFailed, s.Database.ID,
			fmt.Sprintf("RDS undid the switchover %d times, and blue is serving as before. %s", switchoverAttempts, d.Details),
			"End long transactions on blue, or allow a longer maxOutage, and run the request again: it adopts this green."))
		progress.FailGreen(s, api.SwitchOver, now)
	}
	return run.ToWait, nil
}

// verifySwitchover reads the new database under the old name, until it is at rest on the target.
func (w *Workflow) verifySwitchover(ctx context.Context, s *run.State, d plan.Deployment) (run.Stage, error) {
	step := s.Steps(api.SwitchOver)[0]
	if forgetCreated(s, s.Green.Deployment); d.ID != "" && d.Status != "DELETING" {
		noteCreated(s, plan.CreatedDeployment(d.Region, d.ID, false))
	}

	renaming := w.Now().Sub(step.FinishedAt) < 10*time.Minute
	if err := w.refresh(ctx, s); err != nil && renaming && rds.Classify(err) == rds.NotFound {
		return run.ToWait, nil
	} else if err != nil {
		return "", err
	}
	if _, what, busy := progress.Busy(s.Database, s.Database.Members); busy || renaming && len(progress.Verify(s.Database.Members, s.Plan.To)) > 0 {
		s.Waiting = what
		return run.ToWait, nil
	}
	step.Status, s.Tidy = api.StepDone, ""
	if build := s.Steps(api.BuildGreen)[0]; build.Status != api.StepDone {
		build.End(api.StepDone, step.StartedAt)
	}
	s.Findings.Add(plan.LeftBehind(s.Database, d)...)
	s.Hop = len(s.Plan.Hops)
	return w.endHop(ctx, s), nil
}
