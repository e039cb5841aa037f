package local

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
	"github.com/stepup-rds/stepup/statemachine"
)

var fleetMachine = sync.OnceValues(func() (*asl.Machine, error) {
	placeholders := map[string]string{"Partition": "aws", "UpgradeMachine": "upgrade"}
	for name := range (rollout.Workflow{}).Handlers() {
		placeholders[name] = name
	}
	return asl.Parse(statemachine.Fleet, placeholders)
})

// A FleetRunner executes the fleet's workflow.
type FleetRunner struct {
	// Children runs each database's execution, and lends its clock and its store.
	Children Runner
	// Handlers are by their placeholders in the definition.
	Handlers map[string]handlers.Handler
	Workflow rollout.Workflow
	// Attend, if set, shows a child execution as running until leave is called.
	Attend func(executionID string) (leave func(), err error)
	// Observe, if set, is told of each state that the fleet enters, from several goroutines.
	Observe func(asl.Transition)
}

// NewFleetRunner wires the fleet's workflow around one database's.
func NewFleetRunner(children Runner, w *workflow.Workflow) FleetRunner {
	fleets := rollout.Workflow{Workflow: w}
	return FleetRunner{Children: children, Handlers: fleets.Handlers(), Workflow: fleets}
}

// A FleetEnding is a fleet's closed execution with its whole result.
type FleetEnding struct {
	asl.Ending
	Result fleet.Result
}

// Run carries out one execution. One that is aborted through ctx, or that Step Functions itself would
// fail, is still judged, from what it has recorded.
func (r FleetRunner) Run(ctx context.Context, name string, input []byte) (FleetEnding, error) {
	m, err := fleetMachine()
	if err != nil {
		return FleetEnding{}, err
	}
	ending, err := m.Run(ctx, asl.Execution{
		ID: ExecutionID(name), Name: name, Input: input, Clock: r.Children.Clock, Observe: r.Observe, Child: r.child,
		Invoke: func(ctx context.Context, function string, payload []byte) ([]byte, error) {
			return r.Handlers[function](ctx, payload)
		},
	})
	closure := run.Closure{ExecutionARN: ExecutionID(name), Name: name, Status: "FAILED", Error: ending.Error, Cause: ending.Cause}
	if err != nil {
		closure.Status = "ABORTED"
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err := r.Workflow.ReportAbort(ctx, closure); err != nil {
		return FleetEnding{Ending: ending}, err
	}
	run, entries, err := (&rollout.View{Store: r.Children.Store, Name: name}).Look(ctx)
	if err != nil {
		return FleetEnding{Ending: ending}, err
	}
	return FleetEnding{ending, run.Result(entries)}, nil
}

func (r FleetRunner) child(ctx context.Context, _, name string, input []byte) (asl.Ending, error) {
	if r.Attend != nil {
		leave, err := r.Attend(ExecutionID(name))
		if err != nil {
			return asl.Ending{Error: "Unattended", Cause: err.Error()}, nil //nolint:nilerr // it fails this child, and must not abort the others
		}
		defer leave()
	}
	ending, _ := r.Children.Run(ctx, name, input) // the fleet finds a child's result, or its lack, for itself
	return ending.Ending, ctx.Err()
}

// NewFleetName returns an execution name that tells a person which fleet it is, and that no other run has.
func NewFleetName(file fleet.File, now time.Time) string {
	return NewName(api.Request{Database: file.Title(), TargetVersion: file.TargetVersion}, now)
}

// Fleet returns a runner of fleets in this world.
func (w *World) Fleet() FleetRunner { return NewFleetRunner(w.Runner, w.Workflow) }

// ExecuteFleet runs the fleet's workflow once more in this world, under the next execution name.
func (w *World) ExecuteFleet(ctx context.Context, input []byte) (FleetEnding, error) {
	w.runs++
	return w.Fleet().Run(ctx, fmt.Sprintf("simulated-%d", w.runs), input)
}
