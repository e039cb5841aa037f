package asl

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"
)

// The limits of a Standard workflow. None can be raised.
const (
	maxPayloadBytes = 262_144
	maxEvents       = 25_000
	maxErrorRunes   = 256
	maxCauseRunes   = 32_768
)

// A Clock tells the time and passes it, for Wait states and retries.
type Clock interface {
	Now() time.Time
	Sleep(context.Context, time.Duration) error
}

// An Execution is what one run needs. Its functions are called from Run's goroutine, or from those of
// a Map's iterations, and may keep the bytes that they are given but must not change them.
type Execution struct {
	ID, Name string
	// Input is any JSON value. Empty means {}.
	Input []byte
	// Invoke calls the function that a Task's FunctionName names. It must return when ctx ends:
	// that is how a Task times out, in real time whatever the Clock. Its errors and panics are
	// named as the Lambda Go runtime would name them.
	Invoke func(ctx context.Context, function string, payload []byte) ([]byte, error)
	// Await waits, on the Clock, for the output that someone sends to a task token. It returns nil
	// if none comes in time, and an error only to abort. Only a definition with such a task needs it.
	Await func(ctx context.Context, token string, timeout time.Duration) ([]byte, error)
	// Child runs an execution of the machine that a Task's StateMachineArn names, to its end. An error
	// aborts. Only a definition with such a task needs it.
	Child func(ctx context.Context, machine, name string, input []byte) (Ending, error)
	Clock Clock
	// Observe, if set, is called on entering each state.
	Observe func(Transition)
}

// A Transition is the entry into a state.
type Transition struct {
	State string
	Input []byte
}

// An Ending is how an execution closed.
type Ending struct {
	Succeeded bool
	// Output is set on success, and Error and Cause on failure.
	Output       []byte
	Error, Cause string
	// Events is the length of the history. Transitions is what AWS bills: states and retries.
	Events, Transitions int
}

// Run carries out one execution. A failed execution is an Ending, not an error: the error is only
// for an abort, through ctx or the Clock's Sleep, which like StopExecution runs no Catch.
func (m *Machine) Run(ctx context.Context, execution Execution) (Ending, error) {
	r := &run{Execution: execution, ctx: ctx, started: execution.Clock.Now(), history: new(history)}
	if r.Input = bytes.TrimSpace(r.Input); len(r.Input) == 0 {
		r.Input = []byte("{}")
	}
	if len(r.Input) > maxPayloadBytes || !json.Valid(r.Input) {
		// StartExecution would refuse it, so there is no history.
		return Ending{Error: "InvalidExecutionInput", Cause: "The input must be JSON of at most 262,144 bytes."}, nil
	}

	r.events++ // ExecutionStarted
	output, err := r.walk(m, r.Input)
	r.events++ // ExecutionSucceeded, ExecutionFailed or ExecutionAborted

	ending := Ending{Succeeded: err == nil, Output: output, Events: r.events, Transitions: r.transitions}
	if f, ok := errors.AsType[*failure](err); ok {
		ending.Error, ending.Cause = f.name, f.cause
		return ending, nil
	}
	return ending, err
}

// A run is an execution in progress, or one iteration of a Map in it.
type run struct {
	Execution
	*history
	ctx     context.Context
	started time.Time
	// token is the task token of the current attempt.
	token string
	// entered is when the current state was, and retries how often its task has been tried again.
	entered time.Time
	retries int
}

func (r *run) walk(m *Machine, data document) (document, error) {
	for name := m.startAt; name != ""; {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.record(1); err != nil { // StateEntered
			return nil, err
		}
		r.bill()
		r.entered, r.retries = r.Clock.Now(), 0
		if r.Observe != nil {
			r.Observe(Transition{State: name, Input: data})
		}
		next, output, err := m.states[name].execute(r, data)
		if err == nil {
			err = checkSize(output)
		}
		if err != nil {
			return nil, inState(name, err)
		}
		if err := r.record(1); err != nil { // StateExited
			return nil, err
		}
		name, data = next, output
	}
	return data, nil
}

// A history counts what an execution has done. The iterations of a Map share it.
type history struct {
	mu                  sync.Mutex
	events, transitions int
}

// bill counts a transition.
func (h *history) bill() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.transitions++
}

func (h *history) length() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.events
}

// record adds events to the history, whose last place is kept for the event that closes it.
func (h *history) record(events int) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.events += events; h.events >= maxEvents {
		h.events = maxEvents - 1
		return &failure{name: errorRuntime, cause: "The execution reached the maximum number of history events (25000)."}
	}
	return nil
}

// contextObject is what paths that start with $$ read.
func (r *run) contextObject() document {
	type execution struct {
		ID        string `json:"Id"`
		Name      string
		StartTime string
		Input     json.RawMessage
	}
	const layout = "2006-01-02T15:04:05.000Z"
	type state struct {
		EnteredTime string
		RetryCount  int
	}
	type task struct {
		Token string `json:",omitempty"`
	}
	return encode(struct {
		Execution execution
		State     state
		Task      task
	}{execution{r.ID, r.Name, r.started.UTC().Format(layout), r.Input}, state{r.entered.UTC().Format(layout), r.retries}, task{r.token}})
}
