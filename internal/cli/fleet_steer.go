package cli

import (
	"context"
	"errors"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
	"github.com/stepup-rds/stepup/internal/run"
)

// isFleet reports whether an execution is a fleet's, even a deployed one that has recorded nothing yet.
func isFleet(ctx context.Context, b backend, name string) bool {
	if state, _ := b.Store().Fleet(ctx, name); state != nil {
		return true
	}
	stack, deployed := b.(*sfn.Client)
	if !deployed {
		return false
	}
	running, _ := stack.FleetRunning(ctx, name)
	return running
}

// fleetRunning asks the machine that runs fleets, where a backend has one.
func fleetRunning(ctx context.Context, b backend, name string) (bool, error) {
	if stack, deployed := b.(*sfn.Client); deployed {
		return stack.FleetRunning(ctx, name)
	}
	return b.Running(ctx, name)
}

func (a *app) followFleet(ctx context.Context, out *output, b backend, name string, plan fleet.Result) error {
	progress := a.err.FleetProgress(time.Now)
	result, err := awaitFleet(ctx, b, name, progress.Show)
	progress.Close()
	if err != nil {
		return stoppedFollowing(ctx, name, err)
	}
	return out.finishFleet(result, plan)
}

// awaitFleet follows a fleet in the store until it has ended. One that ends without a report is
// judged from what it has recorded. An error is the follower's own.
func awaitFleet(ctx context.Context, b backend, name string, show func(fleet.Result)) (fleet.Result, error) {
	// Step Functions is eventually consistent, and an aborted execution's report comes a little after it.
	const doubtsAllowed = 5
	view := rollout.View{Store: b.Store(), Name: name}
	for doubts := 0; ; {
		running, askErr := fleetRunning(ctx, b, name)
		state, entries, err := view.Look(ctx)
		if state != nil && err == nil {
			if result := state.Result(entries); state.FinishedAt.IsZero() {
				show(result)
			} else {
				return result, nil
			}
		}
		if doubts++; running && err == nil {
			doubts = 0
		}
		if doubts > doubtsAllowed {
			if err = errors.Join(err, askErr); err != nil {
				return fleet.Result{}, err
			} else if state == nil {
				return fleet.Result{}, errors.New("it has ended, and recorded nothing: its execution's error says why")
			}
			state.FinishedAt = time.Now()
			state.Crash(run.Crash{Error: "Killed", Cause: "it ended without a report"})
			return state.Result(entries), nil
		}
		if err := sfn.Pause(ctx, time.Second); err != nil {
			return fleet.Result{}, err
		}
	}
}

// cancelFleet stops a fleet from starting anything more, and asks each of its children to stop.
func (a *app) cancelFleet(ctx context.Context, out *output, b backend, name string, detach bool) error {
	if running, err := fleetRunning(ctx, b, name); err == nil && !running {
		return a.followFleet(ctx, out, b, name, fleet.Result{})
	}
	if err := a.askToStop(ctx, b, name); err != nil {
		return trouble("cannot cancel %s, so it goes on: %s", name, rds.Explain(err))
	}
	var children []string
	state, err := b.Store().Fleet(ctx, name)
	if state != nil {
		children, err = rollout.Children(ctx, b.Store(), state)
	}
	for _, child := range children {
		err = errors.Join(err, a.askToStop(ctx, b, child))
	}
	if err != nil {
		return trouble("%s starts nothing more, but the runs that it has begun may go on: %s\nCancel it again", name, rds.Explain(err))
	}
	a.err.Aside("Asked " + name + " to stop. Operations that RDS has already accepted are monitored until they end.")
	if detach {
		return out.started(name)
	}
	return a.followFleet(ctx, out, b, name, fleet.Result{})
}

// runningFleet describes a fleet that holds its lease, for the history.
func runningFleet(ctx context.Context, b backend, state *fleet.Run) api.Brief {
	brief := api.Result{
		SchemaVersion: api.SchemaVersion, Execution: state.Execution.Name, Outcome: fleet.Running,
		Database: state.File.Title(), TargetVersion: state.File.TargetVersion, PlanID: state.PlanID, StartedAt: state.StartedAt,
	}.Brief()
	if running, err := fleetRunning(ctx, b, state.Execution.Name); err == nil && !running {
		brief.Outcome, brief.Summary = api.Unfinished, "It ended without a report."
	}
	return brief
}
