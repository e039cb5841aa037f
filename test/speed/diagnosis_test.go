package speed

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// BenchmarkRollbackDiagnosis measures from a rollback's end to the ending that explains it.
func BenchmarkRollbackDiagnosis(b *testing.B) {
	const reason = "The instance could not be upgraded because it has one or more logical replication slots."
	logs := builtIn("silent-rollback").Faults.Upgrades[0].Logs
	for _, c := range []struct {
		name  string
		fault simulator.UpgradeFault
	}{
		{"log", simulator.UpgradeFault{Logs: logs}},
		{"event", simulator.UpgradeFault{Reason: reason}},
		{"log-and-never-upgrading", simulator.UpgradeFault{Logs: logs, Hidden: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				// With RDS's start lag and the move off the grid, the last ends just inside 20 minutes.
				for _, after := range []time.Duration{2 * time.Second, 4 * time.Minute, 19 * time.Minute} {
					c.fault.After = simulator.Duration(after)
					worst = max(worst, timeToDiagnose(b, c.fault))
				}
			}
			hold(b, worst.Seconds(), 15, "worst-s")
		})
	}
}

func timeToDiagnose(b *testing.B, fault simulator.UpgradeFault) time.Duration {
	b.Helper()
	scenario := builtIn("silent-rollback")
	scenario.Faults.Upgrades[0] = fault
	first := try(b, scenario, taskTime, api.Failed)
	scenario.Faults.Upgrades[0].After += first.toJustMiss(first.rds.Upgrades()[0])

	worst := try(b, scenario, taskTime, api.Failed)
	if cause := api.Code(scenario.Expect.Findings[0]); !worst.Result.Findings.Has(cause) {
		b.Fatalf("a rollback after %v is not put down to %s: %v", time.Duration(fault.After), cause, worst.Result.Findings)
	}
	return worst.end.Sub(worst.rds.Upgrades()[0].End)
}
