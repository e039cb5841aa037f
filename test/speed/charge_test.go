package speed

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// List prices in dollars, for us-east-1 in 2026.
const (
	perTransition = 0.025 / 1e3
	perRequest    = 0.20 / 1e6
	perGBSecond   = 0.0000133334 // arm64

	functionGB = 0.25
)

// BenchmarkCharge prices a whole execution that watches for an hour. Waits only grow, so no later hour
// costs as much.
func BenchmarkCharge(b *testing.B) {
	scenario := builtIn("silent-rollback")
	scenario.Faults = simulator.Faults{}
	scenario.Timing.Major = simulator.Duration(time.Hour)

	var hour trial
	for b.Loop() {
		hour = try(b, scenario, 0, api.Upgraded) // tasks that take no time fit in the most rounds
	}
	transitions, invocations := float64(hour.Transitions), float64(hour.invocations)
	b.ReportMetric(transitions, "transitions")
	b.ReportMetric(invocations, "invocations")
	hold(b, transitions*perTransition+invocations*(perRequest+taskTime.Seconds()*functionGB*perGBSecond), 0.05, "$/hour")
}
