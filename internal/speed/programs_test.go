package speed

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const moduleRoot = "../.."

// build compiles a command of this module into dir, unless it is there, and returns its path. It is
// built as what ships is, but for this processor.
func build(b *testing.B, dir, source string) string {
	b.Helper()
	program := filepath.Join(dir, filepath.Base(source))
	if _, err := os.Stat(program); err == nil {
		return program
	}
	command := exec.CommandContext(b.Context(), "go", "build", "-o", program,
		"-tags", "lambda.norpc", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "./"+source)
	command.Dir, command.Env = moduleRoot, append(os.Environ(), "CGO_ENABLED=0")
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return program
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
