// Package progress decides how a run goes on: what a reading of the database means for each step,
// what may start, and how the run has ended. It is pure: it updates the state that it is given.
package progress

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/run"
)

const (
	// Skew is how far RDS's clock may be from ours.
	Skew = time.Minute

	// startLag is how long "available on the old version" may mean "not started yet".
	startLag = 10 * time.Minute
	// slowStart replaces startLag where RDS has said that it began and still holds the target
	// (online prechecks have taken 38 minutes), and for replicas that it upgrades afterwards.
	slowStart = time.Hour
	// replyLag is how long a call without an answer may take to show as an instance's pending version.
	// A cluster may never show one, and has startLag.
	replyLag = 2 * time.Minute
	// midHopPatience is the least that a busy member is waited for after the first change: half a hop
	// is worse than a late one.
	midHopPatience = 2 * time.Hour

	shortestWait = 5 * time.Second
	// closeWatch is how long the shortest wait is kept while secondaries take turns, since each turn
	// can begin a whole wait late. It adds at most 50 rounds.
	closeWatch = 20 * time.Minute
)

// WaitSeconds is 5 seconds, or 1% of the time since the first change: quick to notice a short
// upgrade's end, and 659 rounds in 36 hours, well inside an execution's history. At a gate it is the gate's.
func WaitSeconds(s *run.State, now time.Time) int {
	wait := max(shortestWait, worked(s, now)/100)
	switch {
	case s.Next == run.ToApproval:
		wait = s.Request.ApprovalWait()
	case !s.PausedAt.IsZero(): // for a window: wake when it opens, and now and then to see a cancel
		wait = min(max(30*time.Second, now.Sub(s.PausedAt)/20), 30*time.Minute)
		if s.OpensAt.After(now) {
			wait = min(wait, s.OpensAt.Sub(now)+time.Second)
		}
	case worked(s, now) < closeWatch && inTurns(s):
		wait = shortestWait
	}
	return int(wait / time.Second)
}

// inTurns reports whether a secondary of this hop began only after another had ended.
func inTurns(s *run.State) bool {
	secondaries := slices.DeleteFunc(s.Steps(api.UpgradeMember), func(step *api.Step) bool { return !step.First })
	return slices.ContainsFunc(secondaries, func(earlier *api.Step) bool {
		return earlier.Status == api.StepDone && slices.ContainsFunc(secondaries, func(later *api.Step) bool {
			return later != earlier && !later.StartedAt.Before(earlier.FinishedAt)
		})
	})
}

// worked is the time since the first change, or else since the start, less the waits at gates.
func worked(s *run.State, now time.Time) time.Duration {
	return cmp.Or(s.PausedAt, now).Sub(cmp.Or(s.ChangedAt, s.StartedAt)) - s.Paused
}

// Overdue reports whether the run has passed its deadline, and if so adds the blocker.
func Overdue(s *run.State, now time.Time) bool {
	limit := s.Request.WatchFor()
	if !s.Changed() {
		limit = api.DefaultDeadline + s.Request.Patience()
	}
	if worked(s, now) < limit {
		return false
	}
	s.Findings.Add(api.Block(api.DeadlinePassed, s.Database.ID,
		fmt.Sprintf("The work is not done after %s, and stepup has stopped watching. That does not stop RDS, nor mean that it failed.", datafile.Duration(limit)),
		"Read the database's events, and ask AWS Support if nothing moves. The same request takes up the watch again."))
	return true
}

// MayStayBlind reports whether a run that cannot read the database should go on trying.
func MayStayBlind(s *run.State, now time.Time) bool { return now.Sub(s.ReadAt) < midHopPatience }

// Patient notes what the run is waiting for, and reports whether it may go on waiting.
func Patient(s *run.State, what string, now time.Time) bool {
	s.Waiting, s.WaitingSince = what, cmp.Or(s.WaitingSince, now)
	patience := s.Request.Patience()
	if s.Changed() {
		patience = max(patience, midHopPatience)
	} else if len(s.Created) > 0 { // our own snapshot keeps a database busy for a little after it is done
		patience = max(patience, startLag)
	}
	return now.Sub(s.WaitingSince) < patience
}

// Await is Patient about a busy database, and adds the blocker when patience runs out.
func Await(s *run.State, resource, what string, now time.Time) bool {
	if Patient(s, what, now) {
		return true
	}
	fix := "Run it again when the database is idle, or allow a longer startWithin."
	if s.Changed() {
		fix = "Run the same request again when the database is idle: it carries on from here."
	}
	s.Findings.Add(api.Block(api.DatabaseBusy, resource,
		fmt.Sprintf("Gave up after waiting %s: %s.", now.Sub(s.WaitingSince).Round(time.Second), what), fix))
	return false
}

// Proceed notes that a wait is over.
func Proceed(s *run.State) { s.Waiting, s.WaitingSince = "", time.Time{} }

// Busy names the first thing that keeps the members from taking a change, if anything does.
func Busy(db database.Database, members []database.Member) (resource, what string, busy bool) {
	for _, m := range members {
		if n, unready := m.Unready(); unready && !n.Stuck() {
			return n.ID, n.ID + " is " + n.Status, true
		}
	}
	return db.ID, db.ID + " is " + db.Status, db.Busy()
}
