package steps

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// An attempt is the record that one try at an upgrade has left on a member: its events and log files.
type attempt struct {
	host      database.Ref
	events    []database.Event
	files     []rds.LogFile
	diagnosis diagnose.Diagnosis
	// logsRead counts the files that the diagnosis has taken in.
	logsRead int
	// err is the first reason for which some of the record could not be read.
	err error
}

// list fetches a member's events, and the names of its logs, from after a time.
func (w *Workflow) list(ctx context.Context, m database.Member, after time.Time) *attempt {
	a := &attempt{}
	sources := []database.Ref{m.Ref}
	if host, ok := m.LogHost(); ok {
		a.host, sources = host, slices.Compact(append(sources, host))
		a.files, a.err = w.RDS.LogFiles(ctx, host, after)
	}
	for _, source := range sources {
		events, err := w.RDS.Events(ctx, source, after)
		a.events, a.err = append(a.events, events...), cmp.Or(a.err, err)
	}
	slices.SortStableFunc(a.events, func(x, y database.Event) int { return x.Time.Compare(y.Time) })
	return a
}

// readAttempt diagnoses what a member's events and upgrade logs say after a time.
func (w *Workflow) readAttempt(ctx context.Context, m database.Member, after time.Time) *attempt {
	a := w.list(ctx, m, after)
	a.diagnosis.ReadEvents(a.events)
	w.download(ctx, a, diagnose.IsUpgradeLog)
	return a
}

func (w *Workflow) download(ctx context.Context, a *attempt, wanted func(name string) bool) {
	ctx, cancel := share(ctx, 0.5) // a huge log must leave room to report what it has said so far
	defer cancel()
	for _, file := range a.files {
		if !wanted(file.Name) {
			continue
		}
		switch err := a.diagnosis.ReadLog(file.Name, w.RDS.OpenLog(ctx, a.host, file.Name)); {
		case err == nil:
			a.logsRead++
		case !diagnose.Declined(err):
			a.err = cmp.Or(a.err, err)
		}
	}
}

// evidence says whether a step's attempt has begun or failed. What cannot be read says nothing.
func (w *Workflow) evidence(ctx context.Context, s *run.State, step *api.Step) progress.Evidence {
	a := w.readAttempt(ctx, s.Member(step), step.Watch.After)
	return progress.Evidence{Began: slices.ContainsFunc(a.events, diagnose.IsStart), Failed: a.diagnosis.Failed()}
}

// markAttempt sets where a step's attempt begins, by RDS's own clock: after the last event and log
// of any earlier one. A rerun can follow a failure more closely than the two clocks agree.
func (w *Workflow) markAttempt(ctx context.Context, s *run.State, step *api.Step) {
	m, now := s.Member(step), w.Now()
	after := now.Add(-progress.Skew)
	if m.Upgrading() {
		if last := lastAttempt(w.list(ctx, m, now.Add(-api.DefaultDeadline))); last.running {
			step.Watch.After = last.after
			return
		}
	}
	a := w.list(ctx, m, after)
	for _, e := range a.events {
		if diagnose.IsFailure(e) || diagnose.IsSuccess(e) || diagnose.IsStart(e) {
			after = later(after, e.Time)
		}
	}
	for _, file := range a.files {
		if diagnose.IsUpgradeLog(file.Name) {
			after = later(after, file.Written)
		}
	}
	step.Watch.After = after
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
