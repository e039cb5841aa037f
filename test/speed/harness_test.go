package speed

import (
	"context"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
)

// taskTime is what an invocation is taken to last on Lambda, as in docs/cost.md.
const taskTime = 300 * time.Millisecond

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func builtIn(name string) simulator.Scenario {
	return must(simulator.Parse(must(scenarios.Read(name))))
}

// amend returns the scenario's request with one field set.
func amend(scenario simulator.Scenario, field string, value any) []byte {
	var request map[string]any
	if err := json.Unmarshal(scenario.Request, &request); err != nil {
		panic(err)
	}
	request[field] = value
	return must(json.Marshal(request))
}

// A trial is a finished execution on a virtual clock.
type trial struct {
	local.Ending
	rds         *simulator.RDS
	end         time.Time
	invocations int
}

// try runs the scenario's request, with each invocation lasting perTask of simulated time.
func try(b *testing.B, scenario simulator.Scenario, perTask time.Duration, want api.Outcome) trial {
	b.Helper()
	world, invocations := must(local.NewWorld(scenario)), 0
	for name, handler := range world.Handlers {
		world.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
			invocations++
			defer func() { _ = world.Clock.Sleep(ctx, perTask) }()
			return handler(ctx, payload)
		}
	}
	ending := execute(b, world, scenario.Request, want)
	return trial{Ending: ending, rds: world.RDS, end: world.Clock.Now(), invocations: invocations}
}

func execute(b *testing.B, world *local.World, request []byte, want api.Outcome) local.Ending {
	b.Helper()
	ending := must(world.Execute(b.Context(), request))
	if ending.Result.Outcome != want {
		b.Fatalf("the run ended %s, want %s: %s %v", ending.Result.Outcome, want, ending.Result.Summary, ending.Result.Findings)
	}
	return ending
}

// toJustMiss returns how much longer an upgrade must take to end a moment after the poll that saw it
// end. That is its worst place on the polling grid: a whole wait passes before the next look.
func (t trial) toJustMiss(u simulator.Upgrade) simulator.Duration {
	calls := t.rds.Calls()
	poll := calls[slices.IndexFunc(calls, func(call simulator.Call) bool { return !call.Time.Before(u.End) })]
	return simulator.Duration(poll.Time.Sub(u.End) + time.Millisecond)
}

// hold reports a figure, and fails the benchmark if it is over its bar.
func hold(b *testing.B, figure, bar float64, unit string) {
	b.Helper()
	b.ReportMetric(figure, unit)
	if figure > bar {
		b.Errorf("%.4g %s is over the bar of %g", figure, unit, bar)
	}
}
