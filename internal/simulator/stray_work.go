package simulator

import (
	"cmp"
	"slices"
	"strings"
)

// Work is something that a database does by itself, and that comes with its data to a copy or a green.
type Work string

// The kinds of work.
const (
	Subscription       Work = "subscription"
	OutsideReplication Work = "outside-replication"
	CronJob            Work = "pg_cron"
	ScheduledEvent     Work = "event"
	// AgentJob stands for the schedulers of Oracle, SQL Server and Db2.
	AgentJob Work = "agent-job"
)

// StrayWork is production's work that a copy or a green has done too.
type StrayWork struct {
	Database string
	Work     Work
}

// StrayWork returns all that copies and greens have done of production's work.
func (r *RDS) StrayWork() []StrayWork {
	defer r.lock()()
	return slices.Clone(r.strayWork)
}

// noteStrayWork looks at every copy and green whose server has started.
func (r *RDS) noteStrayWork() {
	for _, work := range r.scenario.Work {
		for _, db := range r.databases {
			started := db.origin != nil && db.cluster == nil && !db.promoted && !db.doomed && db.status != statusCreating && len(db.instances()) > 0
			if stray := (StrayWork{db.id, work}); started && !slices.Contains(r.strayWork, stray) && r.does(db, work) {
				r.strayWork = append(r.strayWork, stray)
			}
		}
	}
}

func (r *RDS) does(db *database, work Work) bool {
	if d := db.greenIn; d != nil {
		// A physical standby starts no worker, and a deployment refuses a blue that replicates from outside.
		standby := db != d.green() || db.engine == postgres && (!d.logical || db.version == d.blue().version)
		if work != ScheduledEvent && (work != CronJob || standby) {
			return false
		}
	} else if !slices.ContainsFunc(db.access.SecurityGroups, func(id string) bool { return !slices.Contains(r.scenario.ClosedSecurityGroups, id) }) {
		return false
	}
	values := r.parametersOf(db)
	off := func(value string) bool { return slices.Contains([]string{"0", "off"}, strings.ToLower(value)) }
	switch work {
	case Subscription:
		return isPostgres(db.engine) && values["max_logical_replication_workers"] != "0"
	case CronJob:
		return strings.Contains(values["shared_preload_libraries"], "pg_cron") && !off(values["cron.launch_active_jobs"])
	case ScheduledEvent:
		unset := pick(db.engine == mariadb || below(r.versionOf(db).Major, "8.0"), "OFF", "ON")
		return slices.Contains(anyMySQL, db.engine) && !off(cmp.Or(values["event_scheduler"], unset))
	default:
		return true
	}
}
