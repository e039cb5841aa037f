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

func median(durations []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(durations))[len(durations)/2]
}
