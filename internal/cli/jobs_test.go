package cli_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// jobs are a script's commands in the background. Unlike testscript's own, their output can be read
// while they run, in NAME.out and NAME.err, and their exit codes can be checked.
type jobs struct {
	env     []string
	started map[string]*job
}

type job struct {
	command *exec.Cmd
	ended   chan struct{}
	err     error
}

// patience only keeps a broken test from hanging.
const patience = 2 * time.Minute

// start NAME ARG... runs stepup in the background.
func start(ts *testscript.TestScript, args []string) {
	all := ts.Value(jobsKey).(*jobs)
	ctx, stop := context.WithTimeout(context.Background(), patience)
	j := &job{command: exec.CommandContext(ctx, "stepup", args[1:]...), ended: make(chan struct{})}
	create := func(suffix string) *os.File {
		file, err := os.Create(ts.MkAbs(args[0] + suffix))
		ts.Check(err)
		ts.Defer(func() { _ = file.Close() })
		return file
	}
	j.command.Dir, j.command.Env, j.command.Stdout, j.command.Stderr = ts.MkAbs("."), all.env, create(".out"), create(".err")
	ts.Defer(stop)
	ts.Check(j.command.Start())
	go func() { j.err = j.command.Wait(); close(j.ended) }()
	ts.Defer(func() { stop(); <-j.ended })
	all.started[args[0]] = j
}

func jobNamed(ts *testscript.TestScript, name string) *job {
	return ts.Value(jobsKey).(*jobs).started[name]
}

// await FILE PATTERN waits until a file holds the pattern.
func await(ts *testscript.TestScript, args []string) {
	pattern := regexp.MustCompile(args[1])
	if !eventually(func() bool { return pattern.MatchString(ts.ReadFile(args[0])) }) {
		ts.Fatalf("%s never came in:\n%s", args[1], ts.ReadFile(args[0]))
	}
}

func eventually(holds func() bool) bool {
	for until := time.Now().Add(patience); time.Now().Before(until); time.Sleep(10 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// signal NAME INT|KILL signals a job.
func sendSignal(ts *testscript.TestScript, args []string) {
	ts.Check(jobNamed(ts, args[0]).command.Process.Signal(map[string]os.Signal{"INT": os.Interrupt, "KILL": os.Kill}[args[1]]))
}

// finish NAME CODE waits for a job, checks its exit code, and makes its output the script's.
func finish(ts *testscript.TestScript, args []string) {
	j := jobNamed(ts, args[0])
	<-j.ended
	fmt.Fprint(ts.Stdout(), ts.ReadFile(args[0]+".out"))
	fmt.Fprint(ts.Stderr(), ts.ReadFile(args[0]+".err"))
	checkExit(ts, j.err, args[1])
}
