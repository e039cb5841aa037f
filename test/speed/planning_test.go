package speed

import (
	"net/http"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// distant answers as slowly as a region far away.
type distant struct{ *simulator.RDS }

func (d distant) Do(req *http.Request) (*http.Response, error) {
	time.Sleep(100 * time.Millisecond)
	return d.RDS.Do(req)
}

// BenchmarkPlanning runs in real time, because calls made side by side share their 100 ms.
func BenchmarkPlanning(b *testing.B) {
	wide := builtIn("global-major")
	global := &wide.GlobalClusters[0]
	for _, region := range []string{"sa-east-1", "ap-south-1", "ap-northeast-1"} {
		member := global.Members[1]
		member.ID, member.Region, member.Instances = "", region, nil
		global.Members = append(global.Members, member)
	}
	for _, c := range []struct {
		name     string
		scenario simulator.Scenario
		field    string
		value    any
		want     api.Outcome
	}{
		{"wrong-target/cluster", builtIn("silent-rollback"), "targetVersion", "14.77", api.Refused},
		{"wrong-target/three-regions", builtIn("global-minor"), "targetVersion", "15.55", api.Refused},
		{"major/five-regions", wide, "dryRun", true, api.Planned},
	} {
		b.Run(c.name, func(b *testing.B) {
			world, request := must(local.NewWorld(c.scenario)), amend(c.scenario, c.field, c.value)
			world.Workflow.RDS = rds.New(local.SimulatedConfig(c.scenario, distant{world.RDS}))
			var worst time.Duration
			for b.Loop() {
				start := time.Now()
				execute(b, world, request, c.want)
				worst = max(worst, time.Since(start))
			}
			hold(b, worst.Seconds(), 3, "worst-s")
			b.ReportMetric(float64(len(world.RDS.Calls()))/float64(b.N), "calls/op")
		})
	}
}
