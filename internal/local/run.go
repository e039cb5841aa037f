// Package local runs the shipped definition and handlers in this process, against AWS or the simulator.
package local

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/inside"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/steps"
	"github.com/stepup-rds/stepup/statemachine"
)

var machine = sync.OnceValues(func() (*asl.Machine, error) {
	placeholders := map[string]string{"Partition": "aws"}
	for name := range new(steps.Workflow).Handlers() {
		placeholders[name] = name
	}
	return asl.Parse(statemachine.Upgrade, placeholders)
})

// A Runner executes the upgrade workflow.
type Runner struct {
	// Handlers are by their placeholders in the definition.
	Handlers map[string]steps.Handler
	Clock    asl.Clock
	// Store is where the answer to a request for approval turns up.
	Store *store.Store
	// Observe, if set, is told of each state entered.
	Observe func(asl.Transition)
}

// An Ending is a closed execution with its result.
type Ending struct {
	asl.Ending
	Result api.Result
}

// Run carries out one execution. One that is aborted through ctx, or that Step Functions itself would
// fail, is still judged, from the last state that it reached.
func (r Runner) Run(ctx context.Context, name string, input []byte) (Ending, error) {
	m, err := machine()
	if err != nil {
		return Ending{}, err
	}
	var state, reported []byte
	ending, err := m.Run(ctx, asl.Execution{
		ID: ExecutionID(name), Name: name, Input: input, Clock: r.Clock, Observe: r.Observe, Await: r.await,
		Invoke: func(ctx context.Context, function string, payload []byte) ([]byte, error) {
			output, err := r.Handlers[function](ctx, payload)
			switch {
			case function == "RequestApproval": // neither takes nor gives a state
			case err != nil:
				state = payload
			case function == "Report":
				reported = output
			default:
				state = output
			}
			return output, err
		},
	})
	if reported == nil {
		crash := run.Crash{Error: ending.Error, Cause: ending.Cause}
		if err != nil {
			crash = run.Crash{Error: run.Aborted}
		}
		if reported, err = r.reportCrash(ctx, state, crash); err != nil {
			return Ending{Ending: ending}, err
		}
	}
	var report api.Ending
	err = json.Unmarshal(reported, &report)
	return Ending{Ending: ending, Result: report.Result}, err
}

// ExecutionID returns the ID of the local execution with a name.
func ExecutionID(name string) string { return "local:" + name }

// await looks in the store for the answer to a task token.
func (r Runner) await(ctx context.Context, token string, timeout time.Duration) ([]byte, error) {
	for until := r.Clock.Now().Add(timeout); r.Clock.Now().Before(until); {
		if decision, answered, err := r.Store.Decision(ctx, token); err == nil && answered {
			return json.Marshal(decision)
		}
		if err := r.Clock.Sleep(ctx, 2*time.Second); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (r Runner) reportCrash(ctx context.Context, state []byte, crash run.Crash) ([]byte, error) {
	var s run.State
	if err := json.Unmarshal(state, &s); err != nil {
		return nil, fmt.Errorf("the execution ended before its first step: %s %s", crash.Error, crash.Cause)
	}
	s.Crash = &crash
	payload, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	return r.Handlers["Report"](ctx, payload)
}

// NewName returns an execution name that tells a person which run it is, and that no other run has.
func NewName(request api.Request, now time.Time) string {
	return fmt.Sprintf("%s-%s-%.6s", request.Label(), now.UTC().Format("20060102-150405"), rand.Text())
}

// NewRunner wires a workflow that tells nobody and logs nothing: whoever runs it is watching.
func NewRunner(rds *rds.Client, table store.Table, clock asl.Clock) (Runner, *steps.Workflow) {
	workflow := &steps.Workflow{
		RDS: rds, Inspector: inside.Inspector{Config: rds.Config()}, Store: &store.Store{Table: table, Now: clock.Now}, Notifier: nobody{}, Now: clock.Now, Log: slog.New(slog.DiscardHandler),
	}
	return Runner{Handlers: workflow.Handlers(), Clock: clock, Store: workflow.Store}, workflow
}

type nobody struct{}

func (nobody) Ended(context.Context, api.Result) error                     { return nil }
func (nobody) ApprovalWanted(context.Context, api.Result, time.Time) error { return nil }
