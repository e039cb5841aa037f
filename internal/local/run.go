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
	"github.com/stepup-rds/stepup/internal/aws/secrets"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
	"github.com/stepup-rds/stepup/statemachine"
)

var machine = sync.OnceValues(func() (*asl.Machine, error) {
	placeholders := map[string]string{"Partition": "aws"}
	for name := range handlers.All(nil) {
		placeholders[name] = name
	}
	return asl.Parse(statemachine.Upgrade, placeholders)
})

// A Runner executes the upgrade workflow.
type Runner struct {
	// Handlers are by their placeholders in the definition.
	Handlers map[string]handlers.Handler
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
		closure := run.Closure{Status: "FAILED", Error: ending.Error, Cause: ending.Cause}
		if err != nil {
			closure.Status = "ABORTED"
		}
		if reported, err = r.reportCrash(ctx, state, closure); err != nil {
			return Ending{Ending: ending}, err
		}
	}
	var report api.Ending
	if err = json.Unmarshal(reported, &report); report.Result.Abridged {
		if stored, _ := r.Store.Run(context.WithoutCancel(ctx), name); stored.Result != nil {
			report.Result = *stored.Result
		}
	}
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

func (r Runner) reportCrash(ctx context.Context, state []byte, closure run.Closure) ([]byte, error) {
	last, err := handlers.ReadTask(state)
	if err != nil {
		return nil, fmt.Errorf("the execution ended before its first step: %s %s", closure.Crash().Error, closure.Cause)
	}
	payload, err := json.Marshal(run.Recover(last.State, closure))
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
func NewRunner(client *rds.Client, table store.Table, clock asl.Clock) (Runner, *workflow.Workflow) {
	inspector := inspect.Inspector{Logins: secrets.Logins(client.Config())}
	w := &workflow.Workflow{
		RDS: client, Inspector: inspector, SQL: inspector.Run,
		Store: &store.Store{Table: table, Now: clock.Now}, Notifier: nobody{}, Now: clock.Now, Log: slog.New(slog.DiscardHandler),
	}
	return Runner{Handlers: handlers.All(w), Clock: clock, Store: w.Store}, w
}

type nobody struct{}

func (nobody) WayBackInTrouble(context.Context, api.Result) error          { return nil }
func (nobody) Ended(context.Context, api.Result) error                     { return nil }
func (nobody) ApprovalWanted(context.Context, api.Result, time.Time) error { return nil }
