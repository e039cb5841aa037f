// Package rollout holds the handlers of the fleet's workflow. They read and write; package fleet decides.
//
// An execution carries little more than its name. Its databases and their outcomes are in the
// store, so that the size of a fleet weighs on no payload.
package rollout

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// A Workflow is the handlers with what they depend on, which is what one database's do.
type Workflow struct {
	*workflow.Workflow
	// Tell, if set, is given each fleet's ending.
	Tell func(context.Context, fleet.Result) error
}

// Handlers returns the handlers by their placeholders in the definition.
func (w Workflow) Handlers() map[string]handlers.Handler {
	return map[string]handlers.Handler{
		"PlanFleet":    Handler(w.PlanFleet),
		"StartWave":    Handler(w.StartWave),
		"NextDatabase": Handler(w.NextDatabase),
		"CheckWave":    Handler(w.CheckWave),
		"ReportFleet":  Handler(w.ReportFleet),
	}
}

// The stages that a handler can send a fleet to, besides run.ToWait and run.ToReport.
const (
	toWave     run.Stage = "wave"
	toLanes    run.Stage = "lanes"
	toDatabase run.Stage = "database"
)

// State is what the handlers outside the Map take and return.
type State struct {
	Execution run.Execution `json:"execution"`
	// Input is the execution's input, until its databases have been selected.
	Input       json.RawMessage `json:"input,omitempty"`
	Next        run.Stage       `json:"next"`
	WaitSeconds int             `json:"waitSeconds"`
	// Planned counts the entries that planning has got past.
	Planned int `json:"planned,omitempty"`
	// Wave is the current wave, counted from 1.
	Wave int `json:"wave,omitempty"`
	// Lanes is the Map's items, and then its result.
	Lanes []Lane `json:"lanes,omitempty"`
	// Crash is set by the definition when a handler has failed for good.
	Crash *run.Crash `json:"crash,omitempty"`
}

// Handler is the edge of every handler.
func Handler[In, Out any](handle func(context.Context, In) (Out, error)) handlers.Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		var in In
		var out Out
		err := json.Unmarshal(payload, &in)
		if err == nil {
			out, err = handle(ctx, in)
		}
		if err != nil {
			return nil, workflow.Named(err)
		}
		return json.Marshal(out)
	}
}

// load returns an execution's run, stopped if someone has cancelled it.
func (w Workflow) load(ctx context.Context, name string) (*fleet.Run, error) {
	state, err := w.Store.Fleet(ctx, name)
	if err != nil {
		return nil, err
	} else if state == nil {
		return nil, fmt.Errorf("the store has no fleet %s", name)
	}
	by, err := w.Store.CancelledBy(ctx, name)
	if by != "" {
		state.Cancel(by)
	}
	return state, err
}

// save records the run, and sends the execution on to next unless it has stopped.
func (w Workflow) save(ctx context.Context, state *fleet.Run, s State, next run.Stage) (State, error) {
	if s.Next = next; state.Stopped() {
		s.Next = run.ToReport
	}
	w.Log.InfoContext(ctx, "step done", "execution", s.Execution.Name, "wave", state.Wave, "next", s.Next)
	return s, w.Store.SaveFleet(ctx, state)
}

// leaseLasts matters only where the holder's execution cannot be asked after. A database's own lease is the last word.
const leaseLasts = 24 * time.Hour

// hold takes or renews the lease on the fleet, so that two runs of one file do not double its pace.
// If another run has it, it adds the blocker.
func (w Workflow) hold(ctx context.Context, state *fleet.Run) error {
	lease := store.Lease{Database: leaseName(state), Owner: state.Execution, Since: state.StartedAt, Until: w.Now().Add(leaseLasts)}
	if scheduled := state.File.ScheduledTime; !scheduled.IsZero() {
		lease.Delivery = store.Delivery{Time: scheduled, Execution: state.Execution.Name}
	}
	err := w.Store.Hold(ctx, lease)
	if held, ok := errors.AsType[store.HeldError](err); ok {
		state.Findings.Add(api.Block(api.Locked, state.File.Title(), fmt.Sprintf("Another run is in progress on this fleet: %v.", held),
			fmt.Sprintf("Follow it with 'stepup watch %s', or stop it with 'stepup cancel %[1]s'.", plan.ShellWord(held.Holder.Owner.Name)), held.Holder.Owner.Name))
		return nil
	}
	if duplicate, ok := errors.AsType[store.DuplicateError](err); ok {
		state.Findings.Add(api.Block(api.DuplicateDelivery, state.File.Title(), fmt.Sprintf("The schedule has delivered this fleet twice: %v.", duplicate),
			"Nothing.", duplicate.First.Execution))
		return nil
	}
	if errors.Is(err, store.ErrUnreadable) {
		state.Findings.Add(workflow.Trouble(state.File.Title(), err))
		return nil
	}
	return err
}

func leaseName(state *fleet.Run) string { return "fleet " + state.Key }
