package steps

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// causeLimit is the most that a Fail state's cause may hold.
const causeLimit = 32768

// Report is the last handler. It judges the run, and gives the definition the result to end with.
func (w *Workflow) Report(ctx context.Context, payload []byte) ([]byte, error) {
	s, err := decodeState(payload)
	if err != nil {
		return nil, err
	}
	result := w.conclude(ctx, s)
	ending := api.Ending{Succeeded: result.Outcome.Succeeded(), Result: result}
	if !ending.Succeeded {
		ending.Cause = result.Abridge(causeLimit)
	}
	return json.Marshal(ending)
}

func (w *Workflow) conclude(ctx context.Context, s *run.State) api.Result {
	w = w.For(s.Request)
	progress.Return(s, w.Now())
	// A completed run has just read every member at rest. Any other that got past its plan may be out of date.
	if !s.Completed && (s.Prepared || s.Changed() || s.Crash != nil && len(s.Database.Members) > 0) {
		if err := w.refresh(ctx, s); err != nil {
			s.Findings.Add(skipped(s.Database.ID, "where the members stand now, so they are shown as last read", err))
		}
	}
	s.StartedAt = cmp.Or(s.StartedAt, w.Now())
	result := progress.Conclude(s, w.Now())
	// A snapshot stays in force while its upgrade is half done, whichever run did the half.
	resumable := result.Outcome == api.Unfinished || s.Crash != nil || plan.Progressed(s.Database, s.Plan, s.SnapshotVersion)
	if s.Snapshot != "" && result.Outcome != api.Upgraded && !resumable {
		w.BestEffort(ctx, "mark the snapshot as spent", func(ctx context.Context) error {
			return w.RDS.Tag(ctx, s.Database.Region, s.Snapshot, map[string]string{plan.EndedTag: string(result.Outcome)})
		})
	}
	w.BestEffort(ctx, "keep the result", func(ctx context.Context) error { return w.Store.SaveResult(ctx, result) })
	w.BestEffort(ctx, "release the lock", func(ctx context.Context) error { return w.release(ctx, s) })
	w.BestEffort(ctx, "tell of the ending", func(ctx context.Context) error { return w.Notifier.Ended(ctx, result) })
	w.Log.InfoContext(ctx, "run ended", "execution", s.Execution.Name, "database", result.Database, "outcome", result.Outcome, "summary", result.Summary)
	return result
}

// A Closure is what Step Functions says of an execution that has closed: the detail of its status change event.
type Closure struct {
	ExecutionARN string `json:"executionArn"`
	Name         string `json:"name"`
	Status       string `json:"status"`
	Input        string `json:"input"`
	Error        string `json:"error"`
	Cause        string `json:"cause"`
}

// ReportAbort reports an execution that closed without reaching Report, from its last recorded
// state: stopping an execution runs no Catch. One that did report is left alone.
func (w *Workflow) ReportAbort(ctx context.Context, closure Closure) error {
	var reported api.Result
	if json.Unmarshal([]byte(closure.Cause), &reported) == nil && reported.Outcome != "" {
		return nil
	}
	stored, err := w.Store.Run(ctx, closure.Name)
	if err != nil || stored.Result != nil {
		return err
	}
	s := cmp.Or(stored.State, &run.State{Execution: run.Execution{ID: closure.ExecutionARN, Name: closure.Name}, Input: []byte(closure.Input)})
	s.Crash = run.CrashOf(closure.Status, closure.Error, closure.Cause)
	w.conclude(ctx, s)
	return nil
}

// Plan makes a request's plan outside any execution. The error is the caller's own trouble in
// reaching AWS, and says nothing about the upgrade.
func (w *Workflow) Plan(ctx context.Context, request api.Request) (api.Result, error) {
	request.DryRun = true
	s := &run.State{Request: request}
	if next, err := w.For(request).ValidateTargetVersion(ctx, s); err != nil {
		return api.Result{}, err
	} else if next == run.ToInspect {
		w.lookInside(ctx, s)
	}
	return progress.Conclude(s, w.Now()), nil
}
