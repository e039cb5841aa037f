package bluegreen

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// An action is the next thing to do about a deployment.
type action int

const (
	wait action = iota
	create
	// replace removes an earlier run's green that no longer fits blue. A new one follows.
	replace
	// diagnose ends the run on a green that has failed, and stop on the decision's blocker.
	diagnose
	stop
	examineGreen
	upgradeGreen
	measureLag
	watchSwitchover
	retrySwitchover
)

// A decision is an action with its reason.
type decision struct {
	action
	why     string
	blocker api.Finding
}

// The statuses of a deployment that matter here.
const (
	available        = "AVAILABLE"
	deleting         = "DELETING"
	switchingOver    = "SWITCHOVER_IN_PROGRESS"
	switchedOver     = "SWITCHOVER_COMPLETED"
	switchoverFailed = "SWITCHOVER_FAILED"
)

// gone reports whether there is no deployment of the run's name, or soon will be none.
func gone(d database.Deployment) bool { return d.ID == "" || d.Status == deleting }

// onDeployment decides by the deployment of the run's name, before the run has taken note of it.
func onDeployment(s *run.State, d database.Deployment) decision {
	db, known := s.Production.Database, s.Green.Deployment != ""
	switch {
	case !known && d.Status == switchedOver: // Prepare has just found the database short of the target
		return decision{action: stop, blocker: api.Block(api.BlueGreenPrerequisite, db.ID, "The completed deployment "+d.ID+" has the name that this one needs.",
			"Delete it, which leaves its databases alone: "+createdDeployment(d.Region, d.ID, false).Remove)}
	case switchoverStep(s).Status.InFlight() || d.Switched():
		return decision{action: watchSwitchover}
	case known && gone(d):
		return decision{action: stop, blocker: api.Block(api.GreenFailed, db.ID, "Someone has deleted the blue/green deployment.", "Run the request again to make a new one.")}
	case d.ID == "":
		return decision{action: create}
	case d.Status == deleting: // an earlier run's, whose name this one needs
	case d.Name != "" && d.Name != deploymentName(db, s.Production.Plan): // it was made for another target
		return decision{action: replace}
	case d.Region != db.Region: // its primary is where blue's was before a failover
		return decision{action: replace}
	case d.Status == "INVALID_CONFIGURATION", d.Status == "PROVISIONING_FAILED", d.Upgrade == "FAILED":
		return decision{action: diagnose, why: fmt.Sprintf("The blue/green deployment is %s: %s", d.Status, cmp.Or(d.Details, "green's upgrade failed"))}
	case d.Status == available, d.Status == switchoverFailed:
		return decision{action: examineGreen}
	}
	return decision{action: wait, why: "the blue/green deployment is " + d.Status}
}

// onGreen decides by the green of an available deployment.
func onGreen(s *run.State, green database.Database) decision {
	j, finished := &s.Production, s.Green.Finished
	if _, what, busy := green.BusyWith(green.Members); busy || len(green.Members) == 0 {
		return decision{action: wait, why: what}
	}
	reached := j.Plan.From
	if hop, taken := greenHop(j.Database, j.Plan); finished {
		reached = j.Plan.To
	} else if taken {
		reached = hop.To
	}
	degraded := slices.ContainsFunc(green.Members, database.Member.Degraded)
	switch m := green.Primary(); {
	case degraded && !finished && !s.Green.Requested:
		return decision{action: replace}
	case degraded:
		return decision{action: diagnose, why: "Green's replication is degraded, which DDL or a write to a large object on blue causes, so it cannot be switched to"}
	// A failed upgrade leaves green on blue's version. On any other, it was made from an older blue.
	case !finished && !m.At(reached) && m.Version != j.Plan.From && m.Version != j.Database.Primary().Version:
		return decision{action: replace}
	case len(run.Verify(green.Members, reached)) > 0:
		return decision{action: diagnose, why: fmt.Sprintf("Green should be replicating on %s, and %s", reached, green.Standing())}
	case slices.ContainsFunc(green.Members, database.Member.Initializing):
		return decision{action: wait, why: "green's storage is initializing"}
	case !finished:
		return decision{action: upgradeGreen}
	}
	return decision{action: measureLag}
}

// switchoverAttempts is how many switchovers may time out. Each stops writes for as long as it lasts.
const switchoverAttempts = 3

// onSwitchover decides about a switchover that has been asked for and has not completed.
func onSwitchover(s *run.State, d database.Deployment, now time.Time) decision {
	switch step := switchoverStep(s); {
	// One that has timed out is undone, and may read as it did before it began.
	case d.Status == switchingOver, now.Sub(step.Watch.IdleSince) < time.Minute,
		step.Status == api.StepRequested && now.Sub(step.StartedAt) < s.Request.SwitchoverTimeout():
		return decision{action: wait}
	case s.Green.Switchovers < switchoverAttempts:
		return decision{action: retrySwitchover, why: "the switchover timed out, and blue is serving; trying again"}
	}
	return decision{action: stop, blocker: api.Block(api.SwitchoverFailed, s.Production.Database.ID,
		fmt.Sprintf("RDS undid the switchover %d times, and blue is serving as before. %s", switchoverAttempts, d.Details),
		"End long transactions on blue, or allow a longer maxOutage, and run the request again: it reuses this green.")}
}

// recoveryTime is how long a deployment whose switchover has failed may take to accept another.
const recoveryTime = 10 * time.Minute

// onRefusal limits how long RDS may refuse a switchover for which all looks ready. A deployment
// that stays failed is of no use to a later run either, so it is spent.
func onRefusal(s *run.State, d database.Deployment, err error, now time.Time) (blockers api.Findings, spent bool) {
	waited, fix := now.Sub(s.Green.RefusedSince), "Clear the cause that RDS names, and run the request again."
	switch spent = d.Status == switchoverFailed && rds.Classify(err) == rds.Busy && waited >= recoveryTime; {
	case spent:
		fix = "End long transactions on blue, or allow a longer maxOutage, and run the request again: it builds a new green."
	case !workflow.MayClear(err) || waited < max(s.Request.Patience(), recoveryTime):
		return nil, false
	}
	if !rds.FromRDS(err) {
		return api.Findings{workflow.Trouble(s.Production.Database.ID, err)}, spent
	}
	return api.Findings{api.Block(api.SwitchoverFailed, s.Production.Database.ID,
		"RDS does not accept the switchover, and blue is serving as before: "+rds.Explain(err)+".", fix)}, spent
}
