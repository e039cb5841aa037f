package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
)

// A tool is one of the two that are compared.
type tool interface {
	name() string
	// prepare does what is not timed, and returns the command that is.
	prepare(ctx context.Context, s *site, c contest) (*exec.Cmd, error)
}

// A run is one tool's attempt at one contest.
type run struct {
	contest contest
	tool    tool
	// ending is nil until the run has been measured.
	*ending
}

func (r *run) name() string { return r.contest.name + "-" + strings.ToLower(r.tool.name()) }

// An ending sets what a tool said beside what the simulator recorded.
type ending struct {
	start, end time.Time
	capped     bool
	exitCode   int
	output     []byte

	calls     []simulator.Call
	databases []simulator.DatabaseState
}

// arrived reports whether everything was available on the target when the tool ended.
func (e *ending) arrived(target string) bool {
	return !slices.ContainsFunc(e.databases, func(db simulator.DatabaseState) bool {
		return db.Version != target || db.Status != "available"
	})
}

// A referee times runs, and keeps their output.
type referee struct {
	limit time.Duration
	logs  string
}

// hold carries out a run. It calls underWay when the tool first asks for a change.
func (f *referee) hold(ctx context.Context, r *run, underWay func()) error {
	s, err := openSite(r.contest.scenario, underWay)
	if err != nil {
		return err
	}
	defer s.close()

	timed, stop := context.WithCancel(ctx)
	defer stop()
	command, err := r.tool.prepare(timed, s, r.contest)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(f.logs, r.name()+".log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	var output bytes.Buffer
	command.Stdout = io.MultiWriter(&output, log)
	command.Stderr = command.Stdout

	start := time.Now()
	limit := time.AfterFunc(f.limit, stop)
	err = command.Run()
	capped := !limit.Stop()
	if command.ProcessState == nil || ctx.Err() != nil {
		return errors.Join(err, ctx.Err())
	}
	r.ending = &ending{
		start: start, end: time.Now(), capped: capped, exitCode: command.ProcessState.ExitCode(), output: output.Bytes(),
		calls: s.rds.Calls(), databases: s.rds.Databases(),
	}
	_, err = log.Write(r.record())
	return err
}

// record is the simulator's side of the story.
func (e *ending) record() []byte {
	text := fmt.Appendf(nil, "\nExit code %d after %v. Calls:\n", e.exitCode, e.end.Sub(e.start))
	for _, call := range e.calls {
		text = fmt.Appendf(text, "%8.1fs %s %s %s\n", call.Time.Sub(e.start).Seconds(), call.Region, call.Action, call.ErrorCode)
	}
	for _, db := range e.databases {
		text = fmt.Appendf(text, "%s %s is %s on %s\n", db.Kind, db.ID, db.Status, db.Version)
	}
	return text
}
