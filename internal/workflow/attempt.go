package workflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
)

// An Attempt holds the events and log files that one upgrade attempt has left on a member.
type Attempt struct {
	member    database.Member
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
func (w *Workflow) list(ctx context.Context, m database.Member, after time.Time) *Attempt {
	a := &Attempt{member: m}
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

// ReadAttempt diagnoses what a member's events and upgrade logs say after a time.
func (w *Workflow) ReadAttempt(ctx context.Context, m database.Member, after time.Time) *Attempt {
	a := w.list(ctx, m, after)
	a.diagnosis.ReadEvents(a.events)
	w.download(ctx, a, diagnose.IsUpgradeLog)
	return a
}

func (w *Workflow) download(ctx context.Context, a *Attempt, wanted func(name string) bool) {
	ctx, cancel := Share(ctx, 0.5) // a huge log must leave room to report what it has said so far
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

// ReadFailure is ReadAttempt for one that has failed. It also reads MySQL's error log, if no upgrade log names a cause.
func (w *Workflow) ReadFailure(ctx context.Context, m database.Member, after time.Time) *Attempt {
	a := w.ReadAttempt(ctx, m, after)
	w.readServerLog(ctx, a)
	return a
}

func (w *Workflow) readServerLog(ctx context.Context, a *Attempt) {
	if version.IsMySQL(a.member.Engine) && !slices.ContainsFunc(a.diagnosis.Findings(), func(f api.Finding) bool {
		return f.Severity == api.Blocker && len(f.Objects) > 0
	}) {
		w.download(ctx, a, diagnose.IsServerLog)
	}
}

// AttemptBegins returns where a member's next attempt, or the one under way, begins, by RDS's own
// clock: after the last event and log of any earlier one.
// A rerun can follow a failure more closely than the two clocks agree.
func (w *Workflow) AttemptBegins(ctx context.Context, m database.Member) time.Time {
	now := w.Now()
	after := now.Add(-run.Skew)
	if m.Upgrading() {
		if last := lastAttempt(w.list(ctx, m, now.Add(-api.DefaultDeadline))); last.running {
			return last.after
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
	return after
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
