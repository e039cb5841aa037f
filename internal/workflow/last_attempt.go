package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/run"
)

const (
	// EventRetention is how long RDS keeps events, less a margin for the time that a call takes.
	EventRetention = 14*24*time.Hour - time.Hour
	// trailing is how long after its end an attempt may still send events and write logs.
	trailing = 5 * time.Minute
	// unannounced is how far back an attempt without a start event is taken to reach.
	unannounced = 30 * time.Minute
)

// A span is where an attempt lies in a member's record.
type span struct {
	after   time.Time
	ended   time.Time
	running bool
}

// lastAttempt finds the last attempt in a record, whoever started it; after is zero if there is none.
// Events may be missing, so a log or an end that comes long after the last end is an attempt of its own.
func lastAttempt(a *Attempt) span {
	var last span
	ends := func(at time.Time) {
		if !last.running && at.Sub(last.ended) > trailing {
			last.after = later(last.ended.Add(trailing), at.Add(-unannounced))
		}
		last.running, last.ended = false, later(last.ended, at)
	}
	files := slices.DeleteFunc(slices.Clone(a.files), func(f rds.LogFile) bool { return !diagnose.IsUpgradeLog(f.Name) })
	slices.SortFunc(files, func(x, y rds.LogFile) int { return x.Written.Compare(y.Written) })
	for _, e := range a.events {
		// A silent rollback has no last event, only its log. A start well after that is another attempt's.
		over := slices.ContainsFunc(files, func(f rds.LogFile) bool { return f.Written.After(last.after) && e.Time.Sub(f.Written) > trailing })
		switch {
		case diagnose.IsFailure(e), diagnose.IsSuccess(e):
			ends(e.Time)
		case diagnose.IsStart(e) && (!last.running || over):
			last.after, last.running = later(last.ended, e.Time.Add(-run.Skew)), true
		}
	}
	written := map[string]time.Time{}
	for _, file := range files {
		if !last.running {
			ends(file.Written)
		}
		// An attempt writes each log once, so an older file of the same name is an older attempt's.
		stem := strings.TrimRight(file.Name, ".-0123456789")
		last.after, written[stem] = later(last.after, written[stem]), file.Written
	}
	return last
}

// DiagnoseDatabase explains the last upgrade attempt on each member of a database, or on one member.
// The findings say so if the name fits nothing, or several things; ok is false then.
func (w *Workflow) DiagnoseDatabase(ctx context.Context, subject database.Ref) (findings api.Findings, ok bool, err error) {
	found, err := w.RDS.Discover(ctx, subject)
	if err != nil || len(found.Matches) != 1 {
		return Identify(subject, found), false, err
	}
	if found.Whole != nil { // logs are a member's own, so a member will do
		if found.Database, err = w.RDS.Read(ctx, found.Matches[0]); err != nil {
			return nil, false, err
		}
	}
	attempted := false
	for _, m := range found.Database.Members {
		record := w.list(ctx, m, w.Now().Add(-EventRetention))
		if record.err != nil && len(record.events)+len(record.files) == 0 {
			return nil, false, record.err
		}
		last := lastAttempt(record)
		if last.after.IsZero() {
			continue
		}
		attempted = true
		a := w.ReadAttempt(ctx, m, last.after)
		if !a.diagnosis.Failed() {
			findings.Add(a.Warnings()...)
			continue
		}
		w.readServerLog(ctx, a)
		findings.Add(append(a.Findings(), a.Gaps()...)...)
	}
	// A deployment's events are its own, so the database's may not tell of its failure.
	deployments, _ := w.RDS.Deployments(ctx, found.Database) // they only add to what the events and logs say
	for _, d := range deployments {
		if causes := ExplainDeployment(d); d.Source == found.Database.ARN && len(causes) > 0 {
			attempted = true
			findings.Add(causes.About(found.Database.Primary().ID).Without(findings)...)
		}
	}
	if !attempted {
		findings.Add(api.Warn(api.NoUpgradeLog, subject.ID,
			fmt.Sprintf("RDS has no upgrade event and no upgrade log for %s in the last 14 days.", subject.ID),
			"Events are kept for 14 days, and PostgreSQL's logs for 3 by default. If the logs are exported, download them from CloudWatch Logs and diagnose the files."))
	}
	findings.Sort()
	return findings, true, nil
}
