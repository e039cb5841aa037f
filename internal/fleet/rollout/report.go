package rollout

import (
	"context"
	"encoding/json"

	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/steps"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

const (
	// outputLimit leaves room in a state's 256 KiB for the cause beside the result.
	outputLimit = 200 << 10
	// causeLimit is the most that a Fail state's cause may hold.
	causeLimit = 32768
)

// An Ending is what the last handler gives the definition: the result, and how to end with it.
type Ending struct {
	Succeeded bool         `json:"succeeded"`
	Result    fleet.Result `json:"result"`
	// Cause is the result as JSON, cut to fit a Fail state. It is empty after a success.
	Cause string `json:"cause"`
}

// ReportFleet is the last handler. It judges the fleet, and gives the definition the result to end with.
func (w Workflow) ReportFleet(ctx context.Context, s State) (Ending, error) {
	run, err := w.Store.Fleet(ctx, s.Execution.Name)
	if err != nil {
		return Ending{}, err
	} else if run == nil { // it never got as far as the store
		run = &fleet.Run{Execution: s.Execution, StartedAt: w.Now()}
	}
	if s.Crash != nil {
		run.Crash(*s.Crash)
	}
	result, err := w.conclude(ctx, run)
	ending := Ending{Succeeded: result.Outcome.Succeeded(), Result: result.Abridge(outputLimit)}
	if err == nil && !ending.Succeeded {
		var cause []byte
		cause, err = json.Marshal(result.Abridge(causeLimit))
		ending.Cause = string(cause)
	}
	return ending, err
}

// ReportAbort reports an execution that closed without reaching ReportFleet: stopping one runs no
// Catch. One that did report is left alone.
func (w Workflow) ReportAbort(ctx context.Context, closure steps.Closure) error {
	run, err := w.Store.Fleet(ctx, closure.Name)
	if err != nil || run != nil && !run.FinishedAt.IsZero() {
		return err
	}
	_, err = w.ReportFleet(ctx, State{
		Execution: upgrade.Execution{ID: closure.ExecutionARN, Name: closure.Name}, Crash: upgrade.CrashOf(closure.Status, closure.Error, closure.Cause),
	})
	return err
}

func (w Workflow) conclude(ctx context.Context, run *fleet.Run) (fleet.Result, error) {
	name := run.Execution.Name
	entries, err := w.Store.Entries(ctx, name, 0, run.Size())
	if err != nil {
		return fleet.Result{}, err
	}
	// A child whose lane was lost, or stopped, may have reported all the same.
	for _, slot := range run.Lanes {
		if e := &entries[slot.Entry]; slot.Busy && !e.Ended() {
			child, err := w.Store.Run(ctx, run.ChildName(slot, *e))
			if child.Result != nil {
				*e, err = w.Store.RecordEntry(ctx, name, slot.Entry, *child.Result)
			}
			if err != nil {
				return fleet.Result{}, err
			}
		}
	}
	run.FinishedAt = w.Now()
	result := run.Result(entries)
	if err := w.Store.SaveFleet(ctx, run); err != nil {
		return result, err
	}
	if (result.Outcome == upgrade.Upgraded || result.Outcome == upgrade.Unchanged) && run.Wave > 0 {
		w.Errand(ctx, "forget the pins", func(ctx context.Context) error { return w.Store.Remember(ctx, run.Key, fleet.Memory{}) })
	}
	w.Errand(ctx, "release the lock", func(ctx context.Context) error { return w.Store.Release(ctx, leaseName(run), run.Execution) })
	w.Errand(ctx, "list the result", func(ctx context.Context) error { return w.Store.ListFleet(ctx, result) })
	if w.Tell != nil {
		w.Errand(ctx, "tell of the ending", func(ctx context.Context) error { return w.Tell(ctx, result) })
	}
	w.Log.InfoContext(ctx, "fleet ended", "execution", name, "outcome", result.Outcome, "summary", result.Summary)
	return result, nil
}
