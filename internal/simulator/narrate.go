package simulator

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const maintenance = "maintenance"

func (a *attempt) size() string { return pick(a.record.Major, "major", "minor") }

func (r *RDS) narrateStart(a *attempt) {
	db := a.db
	switch {
	case db.kind == KindInstance:
		r.emit(db, maintenance, "The pre-check started for the DB engine version upgrade.")
		if !a.fault.Hidden {
			r.emit(db, maintenance, "The pre-check finished for the DB engine version upgrade.")
			r.emit(db, "availability", "DB instance shutdown")
			r.emit(db, maintenance, "The downtime started for the DB instance.")
			r.emit(db, maintenance, "The engine version upgrade started.")
		}
	case db.isMultiAZCluster() || !a.record.Major:
		r.emit(db, maintenance, "Database cluster engine version upgrade started.")
	default:
		r.emit(db, maintenance, "Database cluster engine major version upgrade started. Cluster remains online.")
		r.emit(db, maintenance, "Upgrade preparation in progress: Starting online upgrade prechecks.")
		if !a.fault.Hidden {
			r.emit(db, maintenance, "Upgrade preparation in progress: Completed online upgrade prechecks.")
			r.emit(db, "", "Upgrade in progress: Cloning volume.")
		}
	}
}

func (r *RDS) narrateSuccess(a *attempt) {
	db := a.db
	if db.kind == KindCluster {
		r.emit(db, maintenance, "Database cluster engine "+pick(a.record.Major, "major ", "")+"version has been upgraded.")
	} else {
		r.emit(db, "availability", "DB instance restarted")
		r.emit(db, maintenance, "The engine version upgrade finished.")
		r.emit(db, maintenance, "The post-upgrade tasks are in progress.")
		r.emit(db, maintenance, fmt.Sprintf("Database instance engine %s version upgrade complete. Previous version: %s. New version: %s.",
			a.size(), a.record.From+pick(isPostgres(db.engine), ".R1", ""), a.record.To+pick(isPostgres(db.engine), ".R1", "")))
	}
	if a.record.Major && isPostgres(db.engine) && db.machine == nil {
		r.leaveLog(a, LogFile{Name: "error/pg_upgrade_internal.log.{timestamp}", Text: successfulPgUpgrade})
	}
	r.narrateFault(a)
}

// successfulPgUpgrade names, as passed checks, what a failed one would blame.
const successfulPgUpgrade = `Performing Consistency Checks
-----------------------------
Checking cluster versions                                   ok
Checking for prepared transactions                          ok
Checking for reg* data types in user tables                 ok
Checking for presence of required libraries                 ok

Performing Upgrade
------------------
Restoring database schemas in the new cluster               ok

Upgrade Complete
----------------
`

// narrateFailure files most failures outside the category "failure", as RDS does.
func (r *RDS) narrateFailure(a *attempt) {
	db, reason := a.db, a.fault.Reason
	switch {
	case reason == "":
	case db.kind == KindCluster:
		r.emit(db, maintenance, "Database cluster is in a state that cannot be upgraded: "+reason)
	case db.engine == mysql && !a.fault.Hidden:
		r.emit(db, "failure", "The DB instance is in a state that can't be upgraded. "+reason)
	default:
		r.emit(db, "notification", "Database instance is in a state that cannot be upgraded: "+reason)
	}
	r.narrateFault(a)
}

func (r *RDS) narrateFault(a *attempt) {
	for _, e := range a.fault.Events {
		r.report(a.db, e)
	}
	for _, file := range a.fault.Logs {
		r.leaveLog(a, file)
	}
}

// leaveLog writes a file on the instance, or on the cluster's writer.
func (r *RDS) leaveLog(a *attempt, file LogFile) {
	fill := strings.NewReplacer(
		"{from}", a.record.From, "{to}", a.record.To, "{date}", r.now.Format("Mon Jan 02 "+time.TimeOnly+" 2006"),
		"{timestamp}", strconv.FormatInt(pick(r.switches.LogNamesInSeconds, r.now.Unix(), r.now.UnixMilli()), 10),
	)
	file.Name, file.Text = fill.Replace(file.Name), fill.Replace(file.Text)
	if instances := a.db.instances(); len(instances) > 0 {
		instances[0].writeLog(file, r.now)
	}
}
