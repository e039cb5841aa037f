package rollout

import (
	"context"
	"encoding/json"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/run"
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
	state, err := w.Store.Fleet(ctx, s.Execution.Name)
	if err != nil {
		return Ending{}, err
	} else if state == nil { // it never got as far as the store
		state = &fleet.Run{Execution: s.Execution, StartedAt: w.Now()}
	}
	if s.Crash != nil {
		state.Crash(*s.Crash)
	}
	result, err := w.conclude(ctx, state)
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
func (w Workflow) ReportAbort(ctx context.Context, closure run.Closure) error {
	state, err := w.Store.Fleet(ctx, closure.Name)
	if err != nil || state != nil && !state.FinishedAt.IsZero() {
		return err
	}
	_, err = w.ReportFleet(ctx, State{
		Execution: run.Execution{ID: closure.ExecutionARN, Name: closure.Name}, Crash: closure.Crash(),
	})
	return err
}

func (w Workflow) conclude(ctx context.Context, state *fleet.Run) (fleet.Result, error) {
	name := state.Execution.Name
	entries, err := w.Store.Entries(ctx, name, 0, state.Size())
	if err != nil {
		return fleet.Result{}, err
	}
	// A child whose lane was lost, or stopped, may have reported all the same.
	for _, slot := range state.Lanes {
		if e := &entries[slot.Entry]; slot.Busy && !e.Ended() {
			child, err := w.Store.Run(ctx, state.ChildName(slot, *e))
			if child.Result != nil {
				*e, err = w.Store.RecordEntry(ctx, name, slot.Entry, *child.Result)
			}
			if err != nil {
				return fleet.Result{}, err
			}
		}
	}
	state.FinishedAt = w.Now()
	result := state.Result(entries)
	if err := w.Store.SaveFleet(ctx, state); err != nil {
		return result, err
	}
	if (result.Outcome == api.Upgraded || result.Outcome == api.Unchanged) && state.Wave > 0 {
		w.BestEffort(ctx, "forget the pins", func(ctx context.Context) error { return w.Store.Remember(ctx, state.Key, fleet.Memory{}) })
	}
	w.BestEffort(ctx, "release the lock", func(ctx context.Context) error { return w.Store.Release(ctx, leaseName(state), state.Execution) })
	w.BestEffort(ctx, "list the result", func(ctx context.Context) error { return w.Store.ListFleet(ctx, result) })
	if w.Tell != nil {
		w.BestEffort(ctx, "send the notification of the outcome", func(ctx context.Context) error { return w.Tell(ctx, result) })
	}
	w.Log.InfoContext(ctx, "fleet ended", "execution", name, "outcome", result.Outcome, "summary", result.Summary)
	return result, nil
}
