package run

import (
	"cmp"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/datafile"
)

const (
	// Skew is how far RDS's clock may be from ours.
	Skew = time.Minute
	// StartLag is how long RDS may show nothing of a change that it has accepted.
	StartLag = 10 * time.Minute
	// StatusLag is how long a group that was just attached or changed may still be shown as in sync.
	StatusLag = time.Minute
	// MidHopPatience is the least that a busy member is waited for after the first change: half a hop
	// is worse than a late one.
	MidHopPatience = 2 * time.Hour
	// FullReadingEvery is the longest that a waiting run goes without reading every member.
	FullReadingEvery = 5 * time.Minute
	// RemovalPatience is how long a run tries to remove a copy or green before it leaves that to a person or the sweep.
	RemovalPatience = 2 * time.Hour
)

// WaitFor notes what the job is waiting for, and since when it has been waiting.
func (j *Job) WaitFor(what string, now time.Time) {
	j.Waiting, j.WaitingSince = what, cmp.Or(j.WaitingSince, now)
}

// StopWaiting notes that a wait is over.
func (j *Job) StopWaiting() { j.Waiting, j.WaitingSince = "", time.Time{} }

// OutOfPatience reports whether the job has waited for as long as it may.
func (j *Job) OutOfPatience(now time.Time) bool {
	patience := j.Patience
	if j.Changed() {
		patience = max(patience, MidHopPatience)
	}
	return !j.WaitingSince.IsZero() && now.Sub(j.WaitingSince) >= patience
}

// WaitWhileBusy is WaitFor about a busy database, and stops the job once its patience has run out.
func (j *Job) WaitWhileBusy(resource, what string, now time.Time) {
	if j.WaitFor(what, now); !j.OutOfPatience(now) {
		return
	}
	fix := "Run it again when the database is idle, or allow a longer startWithin."
	if j.Changed() {
		fix = "Run the same request again when the database is idle: it carries on from here."
	}
	j.Findings.Add(api.Block(api.DatabaseBusy, resource,
		fmt.Sprintf("Gave up after waiting %s: %s.", now.Sub(j.WaitingSince).Round(time.Second), what), fix))
}

// HoldBack is WaitWhileBusy for a member whose turn has come. While a sibling is upgrading, that is expected and has no limit.
func (j *Job) HoldBack(resource, what string, now time.Time) {
	if !j.InFlight() {
		j.WaitWhileBusy(resource, what, now)
	}
}

// Overdue returns a blocker if the current job has passed its deadline, or the execution's history is nearly full.
func (s *State) Overdue(now time.Time) api.Findings {
	j, limit := s.Job(), s.Request.WatchFor()
	if !j.Changed() {
		limit = api.DefaultDeadline + j.Patience
	}
	var summary string
	switch {
	case cmp.Or(s.Gates.PausedAt, now).Sub(j.Since)-j.Paused >= limit:
		summary = fmt.Sprintf("The work is not done after %s, and stepup has stopped watching. That does not stop RDS, nor mean that it failed.", datafile.Duration(limit))
	case s.Pace.Events >= mostEvents:
		summary = "The execution's history is nearly full, and stepup has stopped watching. That does not stop RDS, nor mean that it failed."
	default:
		return nil
	}
	return api.Findings{api.Block(api.DeadlinePassed, j.Database.ID, summary,
		"Read the database's events, and ask AWS Support if nothing moves. Run the same request again to resume monitoring.")}
}
