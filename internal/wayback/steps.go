package wayback

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Strategy is a revert, or a keep, as the workflow's shared states see it.
type Strategy struct{}

// Inspect implements strategy.Strategy. Plan has looked inside already.
func (Strategy) Inspect(context.Context, *workflow.Workflow, *run.State) {}

// Next implements strategy.Strategy.
func (Strategy) Next(*run.State) run.Phase { return run.Reverting }

// Verdict implements strategy.Strategy.
func (Strategy) Verdict(s *run.State) run.Verdict {
	b := s.WayBack
	return run.Verdict{AtWork: b != nil && !s.Request.DryRun && len(s.Production.Plan.Steps) > 0 && (b.Revert.Status == run.WritesStopped || b.Revert.Status == run.Renaming)}
}

type runner struct {
	*workflow.Workflow
	state  *run.State
	job    *run.Job
	record *run.WayBack
}

// A turn takes a step on as far as it can without waiting. A step that ends with a blocker has failed.
type turn func(runner, context.Context, *api.Step) (done bool, err error)

var turns = map[api.Action]turn{
	api.Follow: runner.openWayBack, api.RemoveReplication: runner.keep,
	api.Compare: runner.compare, api.RestoreBackup: runner.restore, api.ReadyOldBlue: runner.readyOldBlue, api.StopWrites: runner.stopWrites,
	api.SetAside: runner.setAside, api.Release: runner.release, api.TakeName: runner.takeName, api.Open: runner.open,
}

// beforeGates are the steps that leave production and old blue as they are, and so need not wait for a window or an approval.
var beforeGates = []api.Action{api.Follow, api.RemoveReplication, api.Compare, api.RestoreBackup}

// Advance takes the way back's steps in order, until one has to be waited for.
func Advance(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j := &s.Production
	// The store has the last word: an earlier invocation may have died after it did more than the state shows.
	b, err := w.Store.WayBack(ctx, s.WayBack.Before.Ref, s.WayBack.RoleARN)
	if err != nil {
		return "", err
	} else if b == nil {
		return "", fmt.Errorf("%w record of the upgrade: it is gone", store.ErrUnreadable)
	}
	if s.Request.Revert && b.Revert.Aborted == s.Execution.Name { // stopping an execution does not stop its function
		return run.Ending, nil
	} else if s.Request.Revert {
		b = withPlan(b, s.WayBack)
	}
	s.WayBack = b
	r := runner{w, s, j, b}
	if b.Revert.Status == run.WritesStopped {
		if err := r.undoStop(ctx); err != nil {
			return r.afterError(err)
		}
	}
	if !r.committed() { // a stop counts only in the invocation that goes on to rename
		for _, step := range append(j.Steps(api.StopWrites), j.Steps(api.SetAside)...) {
			step.Status = api.StepPlanned
		}
	}
	defer r.reopenUnlessRenaming(ctx)
	for i := range j.Plan.Steps {
		step := &j.Plan.Steps[i]
		if turns[step.Action] == nil || step.Status == api.StepDone {
			continue
		}
		if phase, err := r.take(ctx, step); err != nil {
			return r.afterError(err)
		} else if phase != "" {
			return phase, nil
		}
	}
	return w.EndHop(ctx, s), nil
}

// withPlan adds to a stored record what the plan of a revert has worked out. How far the revert has come is never the state's to say.
func withPlan(stored, planned *run.WayBack) *run.WayBack {
	if stored.Revert.Status != "" {
		stored.SQL = planned.SQL
		return stored
	}
	b := *planned
	if b.Revision, b.Revert.Status, b.Revert.Aborted = stored.Revision, "", stored.Revert.Aborted; stored.To == b.To {
		b.Replication, b.Since = stored.Replication, stored.Since // the sweep may have written meanwhile
	}
	return &b
}

// reopenUnlessRenaming sees that no invocation leaves production closed, short of its rename. The
// record may not say that it is closed: a report may have opened it just before this invocation closed it.
func (r runner) reopenUnlessRenaming(ctx context.Context) {
	if !slices.ContainsFunc(r.job.Steps(api.StopWrites), func(step *api.Step) bool { return step.Status != api.StepPlanned }) {
		return
	}
	stored, err := r.Store.WayBack(ctx, r.record.Before.Ref, r.record.RoleARN)
	if err == nil && stored != nil && stored.Revert.Aside != nil && (stored.Revert.Status == "" || stored.Revert.Status == run.WritesStopped) {
		*r.record = *stored
		r.record.Revert.Status = run.WritesStopped
		_ = r.undoStop(ctx) // the next invocation, or the report, tries again
	}
}

// take returns no phase if the step is done.
func (r runner) take(ctx context.Context, step *api.Step) (run.Phase, error) {
	s, j := r.state, r.job
	if r.committed() {
		j.MarkChanged(r.Now())
		if slices.Contains([]api.Action{api.Compare, api.RestoreBackup, api.ReadyOldBlue, api.StopWrites}, step.Action) {
			step.End(api.StepDone, r.Now())
			return "", nil
		}
	} else if phase, err := r.mayBegin(ctx, step); phase != "" || err != nil {
		return phase, err
	}
	if step.Status == api.StepPlanned {
		step.Begin(api.StepRunning, r.Now())
	}
	done, err := turns[step.Action](r, ctx, step)
	if !done && err == nil {
		j.Findings.Add(s.Overdue(r.Now())...)
	}
	switch {
	case j.Findings.Blocked():
		step.End(api.StepFailed, r.Now())
		return run.Ending, nil
	case err != nil || !done:
		return s.Phase, err
	}
	step.End(api.StepDone, r.Now())
	j.StopWaiting()
	return "", nil
}

// committed reports whether the names have begun to move. From then on neither a gate nor a cancel stops the revert.
func (r runner) committed() bool {
	return r.state.Request.Revert && (r.record.Revert.Status == run.Renaming || r.record.Revert.Status == run.Reverted)
}

// mayBegin holds a step to the lock, a cancel and the gates. It returns the phase to go to instead, if there is one.
func (r runner) mayBegin(ctx context.Context, step *api.Step) (run.Phase, error) {
	s, j := r.state, r.job
	switch {
	case step.Action == api.Follow, r.record.Revert.Status == run.WritesStopped:
		return "", nil
	case s.Phase != run.Reverting && !slices.Contains(beforeGates, step.Action):
		return run.Preparing, nil
	case !step.Outage:
		if ok, err := r.MayChange(ctx, s); !ok {
			return run.Ending, err
		}
		return "", nil
	}
	if err := r.Refresh(ctx, j); err != nil {
		return "", err
	}
	clearance, err := r.BeginOutage(ctx, s, j.Database.Members, func() { j.MarkChanged(r.Now()) })
	if err == nil && clearance != run.Cleared {
		return run.Preparing, nil
	}
	return "", err
}

// undoStop opens production again, after an invocation that stopped writes and got no further.
func (r runner) undoStop(ctx context.Context) error {
	production, err := r.RDS.Node(ctx, r.record.Before.Ref)
	if err == nil {
		err = reopen(ctx, r.Workflow, r.record, production)
	}
	if err == nil {
		r.job.MarkUndone(r.Now())
		r.job.Findings.Add(api.Warn(api.RevertFailed, production.ID, "Writes on "+production.ID+" were stopped for a while, and were allowed again before any name had moved.", "Nothing."))
	}
	return err
}

// afterError waits for what may clear, and leaves the rest to the handler's edge.
func (r runner) afterError(err error) (run.Phase, error) {
	switch {
	case errors.Is(err, errNotYet), errors.Is(err, store.ErrConflict), workflow.MayClear(err):
		if r.job.WaitWhileBusy(r.job.Database.ID, rds.Explain(err), r.Now()); r.job.Findings.Blocked() {
			return run.Ending, nil
		}
		return r.state.Phase, nil
	default:
		return "", err
	}
}

// keep gives the way back up.
func (r runner) keep(ctx context.Context, _ *api.Step) (bool, error) {
	b := r.record
	production, old, err := sides(ctx, r.Workflow, b)
	switch {
	case err != nil:
		return false, err
	case !b.Replication.Exists():
	case b.SwitchedTo(primaryOf(production)):
		err = remove(ctx, r.Workflow, b, production, old)
	default:
		err = abandonGreen(ctx, r.Workflow, b)
	}
	if err != nil && !workflow.MayClear(err) {
		r.job.Findings.Add(api.Block(api.WayBackOpen, b.Before.ID, fmt.Sprintf("The replication could not be removed: %.500s.", rds.Explain(err)),
			"Check that the database is available and accepts the login, and try again."))
	}
	return err == nil, err
}
