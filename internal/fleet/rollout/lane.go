package rollout

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/strategy"
)

// A Lane is the state of one iteration of the Map, which upgrades one database after another.
// That takes 13 events a database, where an iteration for each would take 22.
type Lane struct {
	Place Place     `json:"lane"`
	Next  run.Stage `json:"next,omitempty"`
	// Name and Request are those of the child execution to run.
	Name    string       `json:"name,omitempty"`
	Request *api.Request `json:"request,omitempty"`
	// Ended is set by the definition: the child's description, or what a Catch records.
	Ended *ChildEnding `json:"ended,omitempty"`
}

// A Place says where a lane stands.
type Place struct {
	Fleet  string `json:"fleet"`
	Number int    `json:"number"`
	Turn   int    `json:"turn"`
	// Entry is the one whose child execution the lane has been given.
	Entry int `json:"entry"`
}

// A ChildEnding is what Step Functions says of a child execution: its output, or why there is none.
type ChildEnding struct {
	Output *api.Result
	run.Crash
}

// NextDatabase records how a lane's last database ended, and gives it the next unless the fleet has stopped.
func (w Workflow) NextDatabase(ctx context.Context, l Lane) (Lane, error) {
	place := l.Place
	var result *api.Result
	if l.Ended != nil {
		ended, err := w.childResult(ctx, l.Name, *l.Ended)
		if err != nil {
			return l, err
		}
		result = &ended
	}
	state, err := w.advance(ctx, place, result)
	if err != nil {
		return l, err
	}
	slot := state.Lanes[place.Number]
	place.Turn, place.Entry = slot.Turn, slot.Entry
	if !slot.Busy {
		return Lane{Place: place, Next: run.ToReport}, w.callOff(ctx, state)
	}
	entries, err := w.Store.Entries(ctx, place.Fleet, slot.Entry, slot.Entry+1)
	if err != nil {
		return l, err
	}
	l = Lane{Place: place, Next: toDatabase, Name: state.ChildName(slot, entries[0]), Request: new(state.Request(entries[0]))}
	// A cancel writes its flag and then looks for children, and this does the reverse, so one sees the other.
	by, err := w.Store.CancelledBy(ctx, place.Fleet)
	if by != "" {
		err = w.Store.Cancel(ctx, l.Name, by)
	}
	return l, err
}

// advance takes a lane's turn, after its last child's result if it has had one, and returns the run as it then stands.
func (w Workflow) advance(ctx context.Context, place Place, result *api.Result) (*fleet.Run, error) {
	by, err := w.Store.CancelledBy(ctx, place.Fleet)
	if err != nil {
		return nil, err
	}
	var ended fleet.Entry
	if result != nil {
		if ended, err = w.Store.RecordEntry(ctx, place.Fleet, place.Entry, *result); err != nil {
			return nil, err
		}
	}
	return w.Store.UpdateFleet(ctx, place.Fleet, func(state *fleet.Run) {
		if by != "" {
			state.Cancel(by)
		}
		state.Advance(place.Number, place.Turn, ended, w.Now())
	})
}

// callOff cancels those children of a stopped fleet that have yet to pass a gate, or are busy with a
// copy or green. They count as running, but would take production down hours or days after the halt.
func (w Workflow) callOff(ctx context.Context, state *fleet.Run) error {
	request := state.File.RequestOf(state.Wave - 1)
	startsLate := request.Window != "" || request.Approval || request.Rehearse != "" || request.Strategy == api.BlueGreen
	if !state.Stopped() || !startsLate {
		return nil
	}
	children, err := Children(ctx, w.Store, state)
	for _, name := range children {
		child, readErr := w.Store.Run(ctx, name)
		if s := child.State; readErr == nil && child.Result == nil && (s == nil || yetToBegin(s)) {
			readErr = w.Store.Cancel(ctx, name, "The halted "+state.File.Title())
		}
		err = cmp.Or(err, readErr)
	}
	return err
}

// yetToBegin reports whether a cancel would leave production as it is. A prepared hop in place may
// have sent a call since the state was recorded, and is better finished. A switchover is all or nothing.
func yetToBegin(s *run.State) bool {
	return !s.Production.Changed() && (s.Production.Status == run.Unprepared || s.Cleanup != "")
}

// childResult finds a child's result: as its output; else in the store; else abridged, inside the
// cause of its failure. One that has none is judged from its last state.
func (w Workflow) childResult(ctx context.Context, name string, ending ChildEnding) (api.Result, error) {
	if ending.Output != nil {
		return *ending.Output, nil
	}
	child, err := w.Store.Run(ctx, name)
	if err != nil {
		return api.Result{}, err
	} else if child.Result != nil {
		return *child.Result, nil
	}
	closure := run.Closure{Error: ending.Error, Cause: ending.Cause}
	var described struct{ Status, Error, Cause string }
	if json.Unmarshal([]byte(ending.Cause), &described) == nil && described.Status != "" {
		closure = run.Closure{Status: described.Status, Error: described.Error, Cause: described.Cause}
	}
	if abridged, reported := closure.Reported(); reported {
		return abridged, nil
	} else if child.State != nil {
		return strategy.Conclude(run.Recover(child.State, closure), w.Now()), nil
	}
	unknown := api.Block(api.StepCrashed, name, fmt.Sprintf("The execution left no result (%s): %.500s", closure.Crash().Error, closure.Crash().Cause),
		"Run the same file again: it reads the live state and carries on.")
	return api.Result{Outcome: api.Unfinished, Summary: unknown.Summary, Findings: api.Findings{unknown}, Execution: name, FinishedAt: w.Now()}, nil
}
