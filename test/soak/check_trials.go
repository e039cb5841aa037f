package soak

import (
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// checkAccounts demands that a result lists each copy or green that its execution made and left, and that the last sweep leaves no copy.
func checkAccounts(r *Record, complain complaint) {
	for _, w := range r.Writes {
		e := w.By
		// A stopped execution is reported from an older state, which is what the sweep is for.
		if !w.accepted() || e.Result == nil || e.Stopped || w.Unheard {
			continue
		}
		name := w.Params.Get("DBClusterIdentifier") + w.Params.Get("TargetDBInstanceIdentifier") + w.Params.Get("DBInstanceIdentifier")
		left := false
		switch {
		case strings.HasPrefix(w.Action, "Restore"):
			left = slices.ContainsFunc(e.After.Trials, func(db simulator.DatabaseState) bool { return db.ID == name && db.Status != "deleting" })
		case w.Action == "CreateBlueGreenDeployment" && len(e.After.Deployments) > 0:
			d := e.After.Deployments[0]
			name, left = d.ID, d.Status != "DELETING" && !r.overlapped(e)
		}
		if left && !slices.ContainsFunc(e.Result.Created, func(c api.Created) bool { return c.Name == name }) {
			complain("%s left %s, and its result does not say so", e.Name, name)
		}
	}
	if slices.ContainsFunc(r.Last.TrialUpgrades, running) { // RDS deletes nothing that it is upgrading
		return
	}
	for _, db := range r.Last.Trials {
		if db.CreatedBy != "CreateBlueGreenDeployment" || len(r.Last.Deployments) == 0 {
			complain("%s is left after the sweep", db.ID)
		}
	}
	for _, s := range r.Last.CopySnapshots {
		complain("the snapshot %s is left after the sweep", s.ID)
	}
}

// checkIsolation forbids a copy or a green to do any of production's work.
func checkIsolation(r *Record, complain complaint) {
	for _, stray := range r.Last.StrayWork {
		complain("%s ran production's %s", stray.Database, stray.Work)
	}
}

// checkDeletions forbids deleting anything but a copy or green of our own making, or what RDS took of one.
func checkDeletions(r *Record, complain complaint) {
	for _, d := range r.Last.Deletions {
		if d.Promoted || d.CreatedBy == "" && d.CopyOf == "" || d.Kind == simulator.KindSnapshot && !isOfCopy(d.ID) {
			complain("%s deleted %s", d.Action, d.ID)
		}
	}
	for _, w := range r.Writes {
		if strings.HasPrefix(w.Action, "Remove") || strings.HasPrefix(w.Action, "Delete") && !w.forTrial() {
			complain("%s sent %s", w.By.Name, w)
		}
	}
}

// checkSwitchover holds the one outage of a blue/green upgrade to the gates, the lock and the target.
func checkSwitchover(r *Record, w Write, complain complaint) {
	if w.Action != "SwitchoverBlueGreenDeployment" || !w.accepted() {
		return
	}
	switch {
	case w.Cancelled:
		complain("follows a cancel")
	case w.By.Request.Approval && !w.Approved:
		complain("has no approval")
	case w.By.Request.Window == window && !inWindow(w.Before.At):
		complain("is at %s, outside its window", w.Before.At.Format(time.TimeOnly))
	case r.alarmed(w.Before.At) && !w.Stale:
		complain("is during an alarm")
	case !slices.Equal(w.Holders, []string{w.By.Name}) && !w.By.met(AbortInFlight):
		complain("was sent while the lock was with %q", w.Holders)
	}
	for _, db := range w.Before.Trials {
		if db.CreatedBy == "CreateBlueGreenDeployment" && db.Status != "deleting" && below(db.Version, r.Case.Goal) {
			complain("promotes %s, which is on %s", db.ID, db.Version)
		}
	}
}

func (w Write) forTrial() bool {
	return isOfCopy(w.Params.Encode()) || strings.Contains(w.Action, "BlueGreen")
}

// greenMiscarried reports whether RDS failed a green or undid a switchover by the end of an execution.
func (e *Execution) greenMiscarried() bool {
	return e.Request.Strategy == api.BlueGreen && (e.After.SwitchoversUndone > 0 || slices.ContainsFunc(e.After.TrialUpgrades, miscarried))
}
