package speed

import (
	"os/exec"
	"slices"
	"testing"
	"time"
)

// BenchmarkDemo times the first command that a new user runs. A busy machine adds to the wall time,
// so the minimum and the processor's time are reported beside the median.
func BenchmarkDemo(b *testing.B) {
	program := build(b, b.TempDir(), "cmd/stepup")
	var wall, cpu []time.Duration
	for b.Loop() {
		command, start := exec.CommandContext(b.Context(), program, "demo"), time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		wall, cpu = append(wall, time.Since(start)), append(cpu, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	}
	b.ReportMetric(slices.Min(wall).Seconds()*1e3, "min-ms")
	b.ReportMetric(median(cpu).Seconds()*1e3, "cpu-ms")
	hold(b, median(wall).Seconds()*1e3, 2000, "median-ms")
}
