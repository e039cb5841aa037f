package speed

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	readyBar  = 20 // ms
	memoryBar = 64 // MB
)

// BenchmarkFunctions measures the functions' real bootstraps.
func BenchmarkFunctions(b *testing.B) {
	dir := b.TempDir()
	b.Run("ready", func(b *testing.B) { benchmarkReady(b, dir) })
	for _, name := range []string{"global-minor", "global-major", "silent-rollback"} {
		b.Run("working/"+name, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				peak = max(peak, peakAtWork(b, dir, builtIn(name)))
			}
			hold(b, peak, memoryBar, "peak-MB")
		})
	}
}

// benchmarkReady starts the functions in turns, so that a slow spell of the machine weighs on all alike.
func benchmarkReady(b *testing.B, dir string) {
	b.Helper()
	const rounds = 31
	nothing := httptest.NewServer(http.NotFoundHandler())
	defer nothing.Close()
	var programs []string
	for _, source := range must(os.ReadDir(filepath.Join(moduleRoot, "functions"))) {
		programs = append(programs, build(b, dir, "functions/"+source.Name()))
	}
	starts := make([][]time.Duration, len(programs))
	for b.Loop() {
		for turn := range rounds * len(programs) {
			i := turn % len(programs)
			f := start(b, programs[i], nothing.URL, "us-east-1")
			f.stop()
			starts[i] = append(starts[i], f.startUp)
		}
	}
	medians := make([]float64, len(programs))
	for i := range programs {
		medians[i] = median(starts[i]).Seconds() * 1e3
	}
	b.ReportMetric(slices.Min(medians), "fastest-ms")
	hold(b, slices.Max(medians), readyBar, "slowest-ms")
}

// peakAtWork has the bootstraps carry out a scenario, each staying warm throughout, and returns the
// most memory that any of them held.
func peakAtWork(b *testing.B, dir string, scenario simulator.Scenario) float64 {
	b.Helper()
	scenario.Date = time.Now() // The functions read the real clock, and must not take RDS's events for old ones.
	world := must(local.NewWorld(scenario))
	aws := httptest.NewServer(services{world.RDS})
	defer aws.Close()

	warm := map[string]*function{}
	for name := range world.Handlers {
		world.Handlers[name] = func(ctx context.Context, event []byte) ([]byte, error) {
			if warm[name] == nil {
				warm[name] = start(b, build(b, dir, "functions/"+programName(name)), aws.URL, world.Workflow.RDS.Config().Region)
			}
			if name == "RestoreSettings" {
				event = backdated(event)
			}
			return warm[name].invoke(ctx, event)
		}
	}
	execute(b, world, scenario.Request, api.Outcome(scenario.Expect.Outcome))

	var peak float64
	for _, f := range warm {
		peak = max(peak, f.stop())
	}
	return peak
}

// backdated moves a state's repairs into the past by its last wait. A function times them by the real
// clock, on which that wait took no time.
func backdated(event []byte) []byte {
	task := must(handlers.ReadTask(event))
	acted := task.State.Job().Acted
	for repair, at := range acted {
		acted[repair] = at.Add(-time.Duration(task.State.Pace.WaitSeconds) * time.Second)
	}
	return must(json.Marshal(task))
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// programName turns PollStatus into poll-status.
func programName(handler string) string {
	return strings.ToLower(wordStart.ReplaceAllString(handler, "-$0"))
}

// services is the simulated RDS, and a DynamoDB table that takes every write and stays empty. Other
// services refuse, which costs a run its notifications and nothing else.
type services struct{ rds *simulator.RDS }

func (s services) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.Header.Get("X-Amz-Target"), "DynamoDB") {
		s.rds.ServeHTTP(w, r)
		return
	}
	_, _ = io.Copy(io.Discard, r.Body)
	_, _ = io.WriteString(w, "{}")
}
