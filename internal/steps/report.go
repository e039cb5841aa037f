package steps

import (
	"context"
	"encoding/json"

	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/upgrade"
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
	ending := upgrade.Ending{Succeeded: result.Outcome.Succeeded(), Result: result}
	if !ending.Succeeded {
		ending.Cause = result.Abridge(causeLimit)
	}
	w.Log.InfoContext(ctx, "run ended", "execution", s.Execution.Name, "database", result.Database, "outcome", result.Outcome, "summary", result.Summary)
	return json.Marshal(ending)
}

func (w *Workflow) conclude(ctx context.Context, s *upgrade.State) upgrade.Result {
	// A completed run has just read every member at rest. Any other that got past its plan may be out of date.
	if !s.Completed && (s.Prepared || s.Changed()) {
		if err := w.refresh(ctx, s); err != nil {
			s.Findings.Add(skipped(s.Database.ID, "where the members stand now, so they are shown as last read", err))
		}
	}
	result := progress.Conclude(s, w.Now())
	if s.Snapshot != "" && result.Outcome != upgrade.Upgraded && result.Outcome != upgrade.Unfinished {
		if err := w.RDS.Tag(ctx, s.Database.Region, s.Snapshot, map[string]string{plan.EndedTag: string(result.Outcome)}); err != nil {
			w.Log.WarnContext(ctx, "could not mark the snapshot as spent", "snapshot", s.Snapshot, "error", err)
		}
	}
	return result
}

// Plan makes a request's plan outside any execution. The error is the caller's own trouble in
// reaching AWS, and says nothing about the upgrade.
func (w *Workflow) Plan(ctx context.Context, request upgrade.Request) (upgrade.Result, error) {
	request.DryRun = true
	s := &upgrade.State{Request: request}
	if _, err := w.ValidateTargetVersion(ctx, s); err != nil {
		return upgrade.Result{}, err
	}
	return progress.Conclude(s, w.Now()), nil
}
