package speed

import (
	"net/http"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// distant answers as slowly as a region far away.
type distant struct{ *simulator.RDS }

func (d distant) Do(req *http.Request) (*http.Response, error) {
	time.Sleep(100 * time.Millisecond)
	return d.RDS.Do(req)
}

// BenchmarkWrongTarget runs in real time, because calls made side by side share their 100 ms.
func BenchmarkWrongTarget(b *testing.B) {
	for _, c := range []struct{ name, scenario, target string }{
		{"cluster", "silent-rollback", "14.77"},
		{"three-regions", "global-minor", "15.55"},
	} {
		b.Run(c.name, func(b *testing.B) {
			scenario := builtIn(c.scenario)
			world, request := must(local.NewWorld(scenario)), amend(scenario, "targetVersion", c.target)
			world.Workflow.RDS = rdsclient.New(local.SimulatedConfig(scenario, distant{world.RDS}))
			var worst time.Duration
			for b.Loop() {
				start := time.Now()
				execute(b, world, request, upgrade.Refused)
				worst = max(worst, time.Since(start))
			}
			b.ReportMetric(worst.Seconds(), "worst-s")
			b.ReportMetric(float64(len(world.RDS.Calls()))/float64(b.N), "calls/op")
		})
	}
}
