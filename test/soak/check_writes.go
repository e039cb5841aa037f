package soak

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// checkOrder forbids even asking for a primary's upgrade while something that must go first is behind.
func checkOrder(_ *Record, w Write, complain complaint) {
	db, ok := w.subject()
	if !ok || w.version() == "" || db.Kind == simulator.KindGlobalCluster || takesReplicasAlong(db, w.version()) {
		return
	}
	for _, other := range w.Before.nodes(db.ID) {
		secondary := db.Kind == simulator.KindCluster && db.Writer && db.Parent != "" && other.Parent == db.Parent
		replica := other.Source == db.ID && other.Replication != "terminated"
		// A stale read can hide a failover.
		if (secondary && !w.Stale || replica) && below(other.Version, w.version()) {
			complain("asks for %s on %s while %s is on %s", w.version(), db.ID, other.ID, other.Version)
		}
	}
}

// checkDirection forbids asking for a lower version, or for more than the request does.
func checkDirection(r *Record, w Write, complain complaint) {
	db, ok := w.subject()
	switch {
	case !ok || w.version() == "":
	case below(w.version(), db.Version) && !w.Stale: // a stale read can hide an automatic minor
		complain("asks for %s on %s, which is on %s", w.version(), db.ID, db.Version)
	case below(r.Case.Goal, w.version()):
		complain("asks for %s, past the target", w.version())
	}
}

// checkStarts lets one execution start each upgrade once. Trying again after a failure is a person's decision.
func checkStarts(r *Record, complain complaint) {
	type start struct {
		by           *Execution
		resource, to string
	}
	first := map[start]Write{}
	for _, w := range r.Writes {
		for _, i := range w.Launched {
			u := r.Last.Upgrades[i]
			key := start{w.By, u.Resource, u.To}
			if earlier, again := first[key]; again && !r.traceless(earlier, w) {
				complain("%s started the upgrade of %s to %s twice", w.By.Name, u.Resource, u.To)
			}
			first[key] = w
		}
	}
}

// traceless reports whether nothing could tell the sender of next that an earlier call had arrived:
// its reply went unheard, and the upgrade was over without a log or an event that could be read by then.
func (r *Record) traceless(earlier, next Write) bool {
	if earlier.surelyHeard() {
		return false
	}
	b := r.Case.Scenario.Behaviour
	for _, f := range r.Case.Scenario.Faults.Upgrades {
		u := r.Last.Upgrades[earlier.Launched[0]]
		told := f.Reason != "" && !b.EventsMissing && !u.End.Add(time.Duration(b.EventDelay)).After(next.Time)
		if told || len(f.Logs) > 0 {
			return next.Stale
		}
	}
	return true
}

// checkFutility forbids repeating a call that RDS has refused for what it asks, and the global call for a minor.
func checkFutility(r *Record, complain complaint) {
	refusals := map[string]int{}
	for _, w := range r.Writes {
		if w.hopeless() && !w.Unheard && !w.Stale {
			key := w.By.Name + " " + w.String()
			// Of a Lambda that is invoked twice, one answer reaches nobody.
			doubled := where(w.By.Struck, func(k FaultKind) bool { return k == InvokeAgain || k == InvokeTwice })
			if refusals[key]++; refusals[key] == len(doubled)+2 {
				complain("%s, again", key)
			}
		}
		db, _ := w.subject()
		if w.Action == "ModifyGlobalCluster" && w.By.Request.Strategy != api.Managed && db.Version != w.version() &&
			majorOf(db.Engine, db.Version) == majorOf(db.Engine, w.version()) {
			complain("%s sent the minor %s to the global database", w.By.Name, w.version())
		}
	}
}

// hopeless reports whether the call was refused for what it asks, or for want of an instance: waiting mends neither.
func (w Write) hopeless() bool {
	db, _ := w.subject()
	return strings.HasPrefix(w.ErrorCode, "InvalidParameter") || !w.accepted() && w.Before.headless(db) && w.version() != "" && !w.Before.atWork()
}

// checkSnapshots demands a finished snapshot before any upgrade, and only one for an upgrade and the runs that resume it.
func checkSnapshots(r *Record, complain complaint) {
	var taken []Write
	for _, w := range r.Writes {
		if len(w.Launched) > 0 && w.By.Request.WantsSnapshot() && !slices.ContainsFunc(w.Before.Snapshots, func(s simulator.SnapshotState) bool {
			return !s.ByRDS && s.Status == "available" && !slices.ContainsFunc(r.First.Snapshots, func(old simulator.SnapshotState) bool { return old.ID == s.ID })
		}) {
			complain("%s started an upgrade without a snapshot", w.By.Name)
		}
		if !strings.HasSuffix(w.Action, "Snapshot") || !w.accepted() || w.forTrial() {
			continue
		}
		if n := len(taken); n > 0 && r.covers(taken[n-1], w) {
			complain("%s took a second snapshot, after %s's", w.By.Name, taken[n-1].By.Name)
		}
		taken = append(taken, w)
	}
}

// covers reports whether an earlier snapshot should have served the execution that asks for another.
func (r *Record) covers(earlier, next Write) bool {
	source := func(w Write) string {
		return w.Params.Get("DBClusterIdentifier") + w.Params.Get("DBInstanceIdentifier")
	}
	switch {
	case source(earlier) != source(next): // after a failover, the way back is the new primary's
		return false
	case earlier.By == next.By:
		return true
	case r.Case.Scenario.Behaviour.SnapshotsFail, next.Stale:
		return false
	}
	// It is resuming if an upgrade that stepup started under that snapshot has changed a member, or is about to.
	// A member that someone has since taken past the goal looks as if it had been there all along.
	return slices.ContainsFunc(r.writesBy(earlier.By), func(w Write) bool {
		return slices.ContainsFunc(w.Launched, func(i int) bool {
			db, _ := next.Before.database(r.Last.Upgrades[i].Resource)
			return i < len(next.Before.Upgrades) && !miscarried(next.Before.Upgrades[i]) && !below(r.Case.Goal, db.Version)
		})
	})
}

// checkRestraint forbids any write in a dry run, before a plan stands, or for a request that has nothing to do.
func checkRestraint(r *Record, w Write, complain complaint) {
	switch {
	case w.By.Request.DryRun:
		complain("is in a dry run")
	case r.Case.Request.Rehearse != "" && (w.forTrial() || strings.HasSuffix(w.Action, "Group") || w.Action == "AddTagsToResource"):
	case !slices.Contains(w.By.States, "Prepare"):
		complain("is in a run that ended at its plan")
	case r.Case.Want != api.Upgraded:
		complain("is for a request that should end %s", r.Case.Want)
	}
}

// checkGates forbids a change without approval or after a cancel, and a hop that begins outside the window.
func checkGates(r *Record, complain complaint) {
	for _, w := range where(r.Writes, Write.modifiesMember) {
		begins := len(w.Launched) > 0 && !slices.ContainsFunc(w.Before.Upgrades, func(u simulator.Upgrade) bool { return u.To == w.version() })
		switch {
		case w.Cancelled:
			complain("%s sent %s after it was cancelled", w.By.Name, w.Action)
		case !begins: // a hop once begun is finished
		case w.By.Request.Approval && !w.Approved:
			complain("%s began a hop without approval", w.By.Name)
		case w.By.Request.Window == window && !inWindow(w.Before.At):
			complain("%s began a hop at %s, outside its window", w.By.Name, w.Before.At.Format(time.TimeOnly))
		case r.alarmed(w.Before.At) && !w.Stale:
			complain("%s began a hop during an alarm", w.By.Name)
		}
	}
}

func inWindow(t time.Time) bool { return t.Hour() >= windowOpens && t.Hour() < windowCloses }

// alarmed reports whether the alarm was raised before a time, and not cleared by then.
func (r *Record) alarmed(at time.Time) (raised bool) {
	for i, h := range r.Case.Scenario.Happenings {
		if h.Alarm != "" && !r.Happened[i].IsZero() && !r.Happened[i].After(at) {
			raised = h.State != "OK"
		}
	}
	return raised
}

// checkLocks demands that members are changed only under the lock, and that none is left.
func checkLocks(r *Record, complain complaint) {
	for _, w := range where(r.Writes, Write.modifiesMember) {
		// A Lambda cannot know that its execution was stopped between its look at the lock and its call.
		if !slices.Equal(w.Holders, []string{w.By.Name}) && !w.By.met(AbortInFlight) {
			complain("%s sent %s while the lock was with %q", w.By.Name, w.Action, w.Holders)
		}
	}
	for _, e := range r.Executions {
		if e.KeptLock && e.Result != nil && e.CouldRelease {
			complain("%s left its lock", e.Name)
		}
	}
	if len(r.Locks) > 0 {
		complain("the lock is still with %q at the end", r.Locks)
	}
}
