package soak

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// Step Functions' limits.
const (
	maxPayload = 256 << 10
	maxCause   = 32768
	maxHistory = 25000
)

// shortfall says how the database falls short of the goal; nothing if it is there and healthy.
func (r *Record) shortfall(t Truth, except ...string) string {
	if len(t.Databases) == 0 {
		return "it has read nothing"
	}
	for _, db := range t.nodes(except...) {
		switch {
		case below(db.Version, r.Case.Goal) || majorOf(db.Engine, db.Version) != majorOf(db.Engine, r.Case.Goal):
			return fmt.Sprintf("%s is on %s, not %s", db.ID, db.Version, r.Case.Goal)
		case db.Status != "available":
			return db.ID + " is " + db.Status
		case db.Replication == "terminated":
			return db.ID + " has stopped replicating"
		case db.Pending.Version != "" && !below(r.Case.Goal, db.Pending.Version):
			return db.ID + " has " + db.Pending.Version + " pending"
		}
	}
	return ""
}

// checkSuccess holds upgraded, unchanged and planned to the truth.
func checkSuccess(r *Record, e *Execution, complain complaint) {
	planOnly := e.Request.DryRun || e.Request.Rehearse == api.Only
	switch outcome := e.Outcome(); {
	case !outcome.Succeeded():
	case r.Case.Want == api.Refused, outcome == api.Planned && !planOnly, outcome == api.Upgraded && planOnly:
		complain("ended %s, and the request should end %s", outcome, r.Case.Want)
	case outcome == api.Upgraded:
		// What others do after the last reading cannot be known, so the truth at that reading will do.
		if lack := r.shortfall(e.After); lack != "" && r.shortfall(e.Seen) != "" {
			complain("ended upgraded, but %s", lack)
		}
	case outcome == api.Unchanged:
		for _, db := range e.After.nodes(e.Request.AbandonReplicas...) {
			if below(db.Version, r.Case.Goal) {
				complain("ended unchanged, but %s is %s on %s", db.ID, db.Status, db.Version)
			}
		}
		if slices.ContainsFunc(r.writesBy(e), Write.modifiesMember) {
			complain("ended unchanged, but it modified a member")
		}
	}
}

// checkFailure holds the other outcomes to the design's table.
func checkFailure(r *Record, e *Execution, complain complaint) {
	modified := slices.ContainsFunc(r.writesBy(e), func(w Write) bool {
		// An unanswered call whose upgrade RDS has dropped unstarted is like one that never arrived.
		dropped := len(w.Launched) > 0 && e.After.Upgrades[w.Launched[0]].Outcome == simulator.NeverStarted
		return w.modifiesMember() && (w.surelyHeard() || !dropped)
	})
	switch e.Outcome() {
	case api.Refused:
		if modified {
			complain("ended refused, but it modified a member")
		}
	case api.Cancelled:
		if !e.Stopped && !e.met(Cancel) && !slices.Contains(e.Answers, Reject) {
			complain("ended cancelled, but nobody stopped it")
		}
		if left := r.leftBehind(e); modified && left != "" && r.shortfall(e.After) != "" {
			complain("ended cancelled, but %s", left)
		}
	case api.Failed:
		// An upgrade that failed just before the start may still show as pending, or its events may be late.
		if !slices.ContainsFunc(e.After.Upgrades, miscarried) && !e.greenMiscarried() {
			complain("ended failed, but no upgrade has failed")
		}
		if left := r.leftBehind(e); left != "" {
			complain("ended failed, but %s", left)
		}
	case api.Unfinished:
		checkUnfinished(r, e, complain)
	default:
	}
}

// leftBehind says how an execution has left a member other than it began; nothing if it has not.
func (r *Record) leftBehind(e *Execution) string {
	for _, w := range r.writesBy(e) {
		for _, i := range w.Launched {
			if u := e.After.Upgrades[i]; running(u) || u.Outcome == simulator.Succeeded || u.Outcome == simulator.ReplicaBroken {
				return fmt.Sprintf("its upgrade of %s to %s is: %s", u.Resource, u.To, u.Outcome)
			}
		}
	}
	return ""
}

func checkUnfinished(r *Record, e *Execution, complain complaint) {
	if e.lostSightOfAChange() {
		return
	}
	uniform := !slices.ContainsFunc(e.After.nodes(), func(db simulator.DatabaseState) bool {
		return db.Version != r.First.nodes()[0].Version || db.Status != "available" || db.Replication == "terminated"
	})
	switch {
	case e.After.atWork():
	case r.shortfall(e.After) == "" && len(r.lostSettings(e.After)) == 0:
		complain("ended unfinished, but the job is done (faults: %q)", e.Struck)
	case uniform:
		complain("ended unfinished, but every member is as it began (faults: %q)", e.Struck)
	}
}

// checkStatus holds the execution's own status, and the stored result, to its outcome.
func checkStatus(_ *Record, e *Execution, complain complaint) {
	for _, crash := range e.Crashes {
		complain("crashed: %s", crash)
	}
	switch {
	case e.Result == nil:
		if len(e.Struck) == 0 || e.Ending.Succeeded {
			complain("ended without a result: %s %s", e.Ending.Error, e.Ending.Cause)
		}
	case e.CouldRelease && e.Stored != e.Outcome():
		complain("ended %s, but the store has %q", e.Outcome(), e.Stored)
	case e.Stopped || slices.Contains(e.States, "Unreported"): // the status is not the definition's to choose
	case e.Ending.Succeeded != slices.Contains([]api.Outcome{api.Upgraded, api.Unchanged, api.Planned}, e.Outcome()):
		complain("ended %s, but the execution's success is %t", e.Outcome(), e.Ending.Succeeded)
	}
}

// checkExplanation demands the cause that RDS left in a log, and a blocker for any other failure.
func checkExplanation(r *Record, e *Execution, complain complaint) {
	if e.Result == nil || e.Outcome().Succeeded() {
		return
	}
	if !e.Result.Findings.Blocked() {
		complain("ended %s without a blocker", e.Outcome())
	}
	for _, f := range r.Case.Scenario.Faults.Upgrades {
		own := slices.ContainsFunc(r.writesBy(e), func(w Write) bool {
			return slices.ContainsFunc(w.Launched, func(i int) bool {
				return e.After.Upgrades[i].Resource == f.Database && e.After.Upgrades[i].Outcome == simulator.RolledBack
			})
		})
		if db, _ := e.After.database(f.Database); own && !e.After.headless(db) && slices.Contains(f.Logs, precheckLog) && !e.couldNotReadLogs() && !e.Result.Findings.Has(precheckCause) {
			complain("does not name %s, which is in the log of %s (faults: %q)", precheckCause, f.Database, e.Struck)
		}
	}
}

func checkLimits(_ *Record, e *Execution, complain complaint) {
	if e.LargestPayload > maxPayload || len(e.Ending.Cause) > maxCause || e.Ending.Events >= maxHistory || strings.HasPrefix(e.Ending.Error, "States.") {
		complain("had a payload of %d bytes, a cause of %d and %d events, and ended %q", e.LargestPayload, len(e.Ending.Cause), e.Ending.Events, e.Ending.Error)
	}
}

// checkRerun demands that the request ends as it should once the faults have stopped.
func checkRerun(r *Record, complain complaint) {
	e, want := r.Executions[len(r.Executions)-1], r.Case.Want
	done := e.Outcome() == api.Unchanged && want != api.Refused // checkSuccess has tested the claim
	if abandoned := e.Request.AbandonReplicas; len(abandoned) > 0 && want == api.Upgraded {
		// There is no success until a person has replaced the replica, so the rest has to be done.
		done = r.shortfall(e.After, abandoned...) == "" && len(r.lostSettings(e.After)) == 0
	}
	if r.obstacle() == "" && e.Outcome() != want && !done {
		complain("%s ended %s, and should end %s: %s", e.Name, e.Outcome(), want, e.summary())
	}
}

// obstacle says what, if anything, only a person can clear.
func (r *Record) obstacle() string {
	// No call upgrades such a replica by itself: it has to be made anew.
	if slices.ContainsFunc(r.Last.Upgrades, func(u simulator.Upgrade) bool {
		replica, _ := r.Last.database(u.Resource)
		return replica.Source != "" && u.Via == replica.Source && miscarried(u)
	}) {
		return "RDS failed to take a replica along"
	}
	// RDS fails an Aurora minor while a green is behind, and may keep it pending.
	if slices.ContainsFunc(r.Case.Scenario.Happenings, func(h simulator.Happening) bool {
		db, _ := r.Last.database(h.Database)
		return h.AutoMinor != "" && h.AutoMinor != r.Case.Goal && db.Pending.Version == h.AutoMinor && r.Case.Request.Strategy == api.BlueGreen &&
			slices.ContainsFunc(r.Last.Upgrades, func(u simulator.Upgrade) bool { return u.Resource == db.ID && u.To == h.AutoMinor && miscarried(u) })
	}) {
		return "someone else's minor has failed, and is still pending"
	}
	return r.Case.Obstacle
}

func (e *Execution) summary() string {
	if e.Result == nil {
		return e.Ending.Cause
	}
	return e.Result.Summary
}
