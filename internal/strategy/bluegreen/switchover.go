package bluegreen

import (
	"cmp"
	"context"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/wayback"
)

func (w deployer) switchOver(ctx context.Context, d database.Deployment, green database.Database) (run.Phase, error) {
	s, j := w.state, w.blue
	if checkBlue(ctx, w.Workflow, s); j.Findings.Blocked() { // days may have passed since the plan
		return run.Ending, nil
	}
	if err := wayback.BeforeSwitchover(ctx, w.Workflow, s, d.ID, green.Primary()); err != nil || j.Findings.Blocked() {
		return run.Ending, err
	}
	if err := w.Refresh(ctx, j); err != nil {
		return "", err
	}
	var refusal error
	clearance, err := w.BeginOutage(ctx, s, j.Kept(), func() {
		sent := w.Now()
		if err := w.RDS.SwitchOver(ctx, d.Region, d.ID, s.Request.SwitchoverTimeout()); err != nil && rds.Classify(err) != rds.Unanswered {
			refusal = err
			return
		}
		s.Green.RefusedSince = time.Time{}
		w.beginSwitchover(api.StepRequested, sent)
	})
	switch {
	case err != nil:
		return "", err
	case clearance != run.Cleared:
		s.Green.RefusedSince = time.Time{} // a wait at a gate is no refusal
		return run.Preparing, nil
	case refusal == nil:
		return run.SwitchingOver, nil
	}
	s.Green.RefusedSince = cmp.Or(s.Green.RefusedSince, w.Now())
	blockers, spent := onRefusal(s, d, refusal, w.Now())
	if blockers == nil {
		return "", refusal
	}
	if j.Findings.Add(blockers...); spent {
		buildStep(s).End(api.StepFailed, w.Now())
	}
	return run.Ending, nil
}

func (w deployer) beginSwitchover(status api.StepStatus, now time.Time) {
	w.state.Green.Switchovers++
	switchoverStep(w.state).Begin(status, now)
	w.blue.MarkChanged(now)
}

// watchSwitchover follows a switchover by its deployment alone, since the databases are being renamed.
func (w deployer) watchSwitchover(ctx context.Context, d database.Deployment) (run.Phase, error) {
	s, j, step, now := w.state, w.blue, switchoverStep(w.state), w.Now()
	if !step.Status.InFlight() { // an earlier invocation or run has asked for it
		w.beginSwitchover(api.StepRunning, now)
	}
	completed := d.Status == switchedOver || !step.FinishedAt.IsZero()
	if !completed && gone(d) { // someone has deleted it, so only the database can tell
		if err := w.Refresh(ctx, j); err != nil {
			return "", err
		}
		completed = j.Database.Primary().At(j.Plan.To)
	}
	if completed {
		step.FinishedAt = cmp.Or(step.FinishedAt, now)
		return w.verifySwitchover(ctx, d)
	}
	if d.Status == switchingOver {
		step.Status, step.Watch.IdleSince = api.StepRunning, now
	}
	switch decided := onSwitchover(s, d, now); decided.action {
	case retrySwitchover:
		step.Status, s.Green.Steady, j.Waiting = api.StepPlanned, 0, decided.why
		j.MarkUndone(now)
		return run.BuildingGreen, nil
	case stop:
		j.Findings.Add(decided.blocker)
		step.End(api.StepFailed, now)
		j.MarkUndone(now)
	default:
	}
	return run.SwitchingOver, nil
}

// verifySwitchover reads the new database under the old name, until it is at rest on the target.
func (w deployer) verifySwitchover(ctx context.Context, d database.Deployment) (run.Phase, error) {
	s, j, step := w.state, w.blue, switchoverStep(w.state)
	if s.ForgetCreated(s.Green.Deployment); !gone(d) {
		s.NoteCreated(createdDeployment(d.Region, d.ID, false))
	}
	renaming := w.Now().Sub(step.FinishedAt) < 10*time.Minute
	if err := w.Refresh(ctx, j); err != nil && renaming && rds.Classify(err) == rds.NotFound {
		return run.SwitchingOver, nil
	} else if err != nil {
		return "", err
	}
	if _, what, busy := j.Database.BusyWith(j.Database.Members); busy || renaming && len(run.Verify(j.Database.Members, j.Plan.To)) > 0 {
		j.Waiting = what
		return run.SwitchingOver, nil
	}
	if resumed, err := w.resumeJobs(ctx); !resumed {
		return run.SwitchingOver, err
	}
	step.Status, s.Cleanup = api.StepDone, ""
	if build := buildStep(s); build.Status != api.StepDone {
		build.End(api.StepDone, step.StartedAt)
	}
	j.Findings.Add(leftBehind(j.Database, d)...)
	if j.Hop = len(j.Plan.Hops); len(j.Steps(api.Follow)) > 0 {
		return run.OpeningWayBack, nil
	}
	return w.EndHop(ctx, s), nil
}
