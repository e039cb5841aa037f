package simulator

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// errLogicalSlots fails RDS's own precheck. pg_upgrade would drop the slots without a word.
var errLogicalSlots = errors.New("The instance could not be upgraded because it has one or more logical replication slots. " + //nolint:staticcheck // RDS's own words
	"Please drop all logical replication slots and try again.")

const precheckLog = `------------------------------------------------------------------
Upgrade could not be run on {date}
------------------------------------------------------------------
The instance could not be upgraded from {from}.R1 to {to}.R1 because of following reasons. Please take appropriate action on databases that have usages incompatible with requested major engine version upgrade and try again.
- `

// precheck looks for what RDS refuses before any downtime. From 17, pg_upgrade judges the slots itself.
func (r *RDS) precheck(a *attempt) *job {
	m := a.db.machine
	if m == nil || a.fault.Outcome != Succeeded || !a.record.Major || !isPostgres(a.db.engine) || !below(a.db.version, "17") {
		return nil
	}
	checked := r.work(m, func(ctx context.Context) error {
		if slots, _ := m.LogicalSlots(ctx); slots > 0 { // a server that does not answer fails the upgrade itself
			return errLogicalSlots
		}
		return nil
	})
	checked.then(func() {
		if err := checked.failure(); err != nil {
			a.takes, a.fault = hiddenRollbackTakes, UpgradeFault{
				Outcome: RolledBack, Hidden: true, Reason: "PreUpgrade checks failed: " + err.Error(),
				Logs: []LogFile{{Name: "error/pg_upgrade_precheck.log", Text: precheckLog + err.Error() + "\n\n----------------------- END OF LOG ----------------------\n"}},
			}
			a.verdict.end(err)
		}
	})
	return checked
}

// upgradeServer does to a live database's server what the attempt is fated to do. Where that is
// success, the engine has the last word, and gives it as the attempt's verdict.
func (r *RDS) upgradeServer(a *attempt) *job {
	m := a.db.machine
	switch {
	case m == nil || !a.takesDown():
		return nil
	case a.fault.Outcome == Running:
		return r.work(m, m.Stop)
	case a.fault.Outcome != Succeeded:
		return r.restart(a.db)
	}
	var outcome server.Outcome
	var upgraded *job
	if a.record.Major {
		to, err := r.installation(a.db.engine, a.to.name())
		parameters := r.parametersIn(r.groupAfter(a, a.db, a.groups.own), a.groups.members)
		upgraded = r.work(m, func(ctx context.Context) error {
			if err != nil {
				return err
			}
			outcome = m.Upgrade(ctx, to, parameters)
			return outcome.Err
		})
	} else {
		upgraded = r.restart(a.db)
	}
	upgraded.then(func() {
		a.fault.Logs = slices.Concat(a.fault.Logs, underRDSNames(a.db.engine, outcome))
		if err := upgraded.failure(); err != nil {
			a.fault.Reason = failureReason(a.db.engine, outcome, err)
		}
		a.verdict.end(upgraded.failure())
	})
	return upgraded
}

// takesDown reports whether the attempt stops the database, which a failed precheck does not.
func (a *attempt) takesDown() bool { return !a.fault.Hidden || a.fault.Outcome == Succeeded }

// failureReason names no cause where the engine has left logs, as RDS's events do not.
func failureReason(engine string, outcome server.Outcome, err error) string {
	switch {
	case len(outcome.Logs) == 0:
		return err.Error()
	case isPostgres(engine):
		return "Postgres cluster is in a state where pg_upgrade can not be completed successfully"
	default:
		return "The server did not start on the new version, and the upgrade was rolled back."
	}
}

func underRDSNames(engine string, outcome server.Outcome) (files []LogFile) {
	for _, name := range slices.Sorted(maps.Keys(outcome.Logs)) {
		files = append(files, LogFile{Name: "error/" + name + pick(isPostgres(engine), ".{timestamp}", ""), Text: outcome.Logs[name]})
		if engine == mysql && outcome.Err != nil {
			files = append(files, LogFile{Name: "upgradeFailure.log", Text: outcome.Logs[name]})
		}
	}
	return files
}
