package speed

import (
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// build compiles packages of this module for this machine, and returns the folder of the programs.
func build(b *testing.B, environment []string, args ...string) string {
	b.Helper()
	dir := b.TempDir()
	command := exec.CommandContext(b.Context(), "go", append([]string{"build", "-buildvcs=false", "-o", dir}, args...)...)
	command.Dir, command.Env = "../..", append(os.Environ(), environment...)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return dir
}

// timings are the runs of one program. A busy machine adds to the wall time, so the minimum and the
// processor's time are reported beside the median.
type timings struct{ wall, cpu []time.Duration }

func (t *timings) add(wall time.Duration, process *os.ProcessState) {
	t.wall, t.cpu = append(t.wall, wall), append(t.cpu, process.UserTime()+process.SystemTime())
}

func (t *timings) report(b *testing.B) {
	b.Helper()
	b.ReportMetric(slices.Min(t.wall).Seconds()*1e3, "min-ms")
	b.ReportMetric(median(t.wall).Seconds()*1e3, "median-ms")
	b.ReportMetric(median(t.cpu).Seconds()*1e3, "cpu-ms")
}

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}
