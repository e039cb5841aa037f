package speed

import (
	"os/exec"
	"testing"
	"time"
)

// BenchmarkDemo times the first command that a new user runs.
func BenchmarkDemo(b *testing.B) {
	program := build(b, b.TempDir(), "cmd/stepup")
	var runs timings
	for b.Loop() {
		command, start := exec.CommandContext(b.Context(), program, "demo"), time.Now()
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		runs.add(time.Since(start), command.ProcessState)
	}
	runs.report(b)
	hold(b, median(runs.wall).Seconds(), 2, "median-s")
}
