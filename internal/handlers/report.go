package handlers

import (
	"context"
	"encoding/json"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/strategy"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const (
	// causeLimit is the most that a Fail state's cause may hold.
	causeLimit = 32768
	// outputLimit leaves room in a state's 256 KiB for a fleet to carry the result along. The store has it whole.
	outputLimit = 240 << 10
)

// Report is the last handler. It judges the run, and gives the definition the result to end with.
func Report(w *workflow.Workflow) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		task, err := readTask(w, payload)
		if err != nil {
			return nil, err
		}
		result := report(ctx, w, task.State)
		if result.Outcome.Succeeded() {
			return json.Marshal(api.Ending{Succeeded: true, Result: result.Abridge(outputLimit)})
		}
		cause, err := json.Marshal(result.Abridge(causeLimit))
		if err != nil {
			return nil, err
		}
		return json.Marshal(api.Ending{Result: result.Abridge(outputLimit - 2*causeLimit), Cause: string(cause)})
	}
}

func report(ctx context.Context, w *workflow.Workflow, s *run.State) api.Result {
	w, j := w.For(s.Request), &s.Production
	strategy.EndTrial(s, w.Now())
	// A completed run has just read every member at rest. Any other that got past its plan may be out of date.
	stale := j.Status == run.Prepared || j.Changed() || s.Green != nil || s.Crash != nil && len(j.Database.Members) > 0
	if stale && j.Status != run.Completed {
		if err := w.Refresh(ctx, j); err != nil {
			j.Findings.Add(workflow.Skipped(j.Database.ID, "the members' current state, so they are shown as last read", err))
		}
	}
	wayback.Settle(ctx, w, s, strategy.Of(s).Verdict(s).AtWork)
	if s.Crash != nil && s.Crash.Error == run.Aborted && j.Findings.Has(api.TargetPending) {
		claims, err := w.Store.Claims(ctx, s)
		s.NothingClaimed = err == nil && len(claims) == 0
	}
	result := strategy.Conclude(s, w.Now())
	// A snapshot stays in force while its upgrade is half done, whichever run did the half.
	resumable := result.Outcome == api.Unfinished || s.Crash != nil || plan.Progressed(j.Database, j.Plan, s.Snapshot.Version)
	if s.Snapshot.ARN != "" && result.Outcome != api.Upgraded && !resumable {
		w.BestEffort(ctx, "tag the snapshot so that no later run reuses it", func(ctx context.Context) error {
			return w.RDS.Tag(ctx, j.Database.Region, s.Snapshot.ARN, map[string]string{plan.EndedTag: string(result.Outcome)})
		})
	}
	w.BestEffort(ctx, "keep the result", func(ctx context.Context) error { return w.Store.SaveResult(ctx, result) })
	w.BestEffort(ctx, "release the lock", func(ctx context.Context) error { return w.Release(ctx, s) })
	w.BestEffort(ctx, "send the notification of the outcome", func(ctx context.Context) error { return w.Notifier.Ended(ctx, result) })
	w.Log.InfoContext(ctx, "run ended", "execution", s.Execution.Name, "database", result.Database, "outcome", result.Outcome, "summary", result.Summary)
	return result
}

// ReportAbort returns the handler for an execution that closed without reaching Report. It reports
// that from its last recorded state, and leaves alone one that did report.
func ReportAbort(w *workflow.Workflow) func(context.Context, run.Closure) error {
	return func(ctx context.Context, closure run.Closure) error {
		if _, reported := closure.Reported(); reported {
			return nil
		}
		stored, err := w.Store.Run(ctx, closure.Name)
		if err == nil && stored.Result == nil {
			report(ctx, w, run.Recover(stored.State, closure))
		}
		return err
	}
}

// ResultOf returns the result of an execution that has closed. One that has none is judged from
// its recovered state alone, without asking RDS.
func ResultOf(closed store.Run) api.Result {
	if closed.Result != nil {
		return *closed.Result
	}
	return strategy.Conclude(closed.State, closed.State.Crash.At)
}
