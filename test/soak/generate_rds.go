package soak

import (
	"fmt"
	"reflect"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// switchValues has the settings of each switch that is not a boolean, besides its default.
var switchValues = map[string][]any{
	// The design allows a minute between the clocks.
	"ClockSkew":           {-55 * time.Second, -5 * time.Second, 55 * time.Second},
	"PageSize":            {2, 7},
	"ThrottlingCode":      {"ThrottlingException"},
	"DeprecatedTargets":   {"always", "never"},
	"InProgressCode":      {"InvalidDBInstanceState"},
	"UpgradingStatus":     {"a-new-status"},
	"GlobalMinor":         {"refused-2024", "refused-2025", "refused-2026"},
	"MySQLGlobalMinors":   {"all", "none"},
	"CrossRegionReplicas": {"upgraded", "refused"},
	"NewGroupDelay":       {4 * time.Minute},
	"EventDelay":          {20 * time.Second, 3 * time.Minute},
	"AfterTimeout":        {"failed-retryable", "failed"},
	"GreenLooksReadyFor":  {12 * time.Second},
	"RenamingLingers":     {2 * time.Minute},
}

// rareSwitches end a run early or make it dear, and so are set less often than the rest.
var rareSwitches = map[string]bool{"SnapshotsFail": true, "PageSize": true, "EmptyPages": true}

// behaviour goes by reflection, so that a new boolean switch of the simulator is tried without a change here.
func (d *draft) behaviour() {
	for field, value := range reflect.ValueOf(&d.Scenario.Behaviour).Elem().Fields() {
		percent, choices := 25, switchValues[field.Name]
		if rareSwitches[field.Name] {
			percent = 4
		}
		if value.Kind() == reflect.Bool {
			choices = []any{true}
		}
		if len(choices) > 0 && d.chance(percent) {
			choice := oneOf(d, choices...)
			value.Set(reflect.ValueOf(choice).Convert(field.Type))
			d.trait(switchTrait(field.Name, choice))
		}
	}
}

func switchTrait(name string, value any) string { return fmt.Sprintf("switch: %s %v", name, value) }

func (d *draft) timing() {
	d.Scenario.Timing = simulator.Timing{
		StartLag: new(d.seconds(0, 0, 3, 8, 8, 45, 400)), InstanceLag: new(d.seconds(0, 0, 4, 20)),
		Minor: d.seconds(4, 12, 12, 30, 300), Major: d.seconds(8, 15, 15, 60, 2400),
		Snapshot: d.seconds(3, 3, 8, 120), Reboot: d.seconds(4, 20), Modify: d.seconds(4, 20),
	}
	d.Punctual = d.sometimes(2, "run: every wait on time")
}

const failureReason = "Upgrade prechecks failed."

// precheckLog is how PostgreSQL's precheck tells of precheckCause.
var precheckLog = simulator.LogFile{Name: "error/pg_upgrade_precheck.log", Text: `------------------------------------------------------------------
Upgrade could not be run on {date}
------------------------------------------------------------------
The instance could not be upgraded from {from}.R1 to {to}.R1 because of following reasons. Please take appropriate action on databases that have usages incompatible with requested major engine version upgrade and try again.
- The instance could not be upgraded because it has one or more logical replication slots. Please drop all logical replication slots and try again.

----------------------- END OF LOG ----------------------
`}

const precheckCause api.Code = "logical-replication-slots"

func (d *draft) upgradeFaults() {
	if !d.chance(25) {
		return
	}
	members := d.members()
	f := simulator.UpgradeFault{Database: oneOf(d, members...), Count: 1}
	switch roll := d.IntN(100); {
	case roll < 65:
		f.Outcome, f.Hidden, f.After = simulator.RolledBack, d.chance(40), d.seconds(2, 12, 90)
		if d.chance(60) {
			f.Reason = failureReason
		}
		if d.engine.parameter == postgres.parameter && d.chance(60) {
			f.Logs = []simulator.LogFile{precheckLog}
		}
	case roll < 80:
		f.Outcome = simulator.NeverStarted
	case roll < 96 && len(d.instances) > 1:
		f.Outcome, f.Database, d.Obstacle = simulator.ReplicaBroken, oneOf(d, members[1:]...), "a replica breaks"
	case roll < 96:
		return
	default:
		f.Outcome, d.Obstacle = simulator.Running, "an upgrade never ends"
	}
	d.Scenario.Faults.Upgrades = append(d.Scenario.Faults.Upgrades, f)
}

// moment returns a happening with only its time: soon after the start, or after one of a run's writes.
func (d *draft) moment() simulator.Happening {
	calls := []string{"", "CreateDBSnapshot", "ModifyDBInstance"}
	if len(d.clusters) > 0 {
		calls = []string{"", "CreateDBClusterSnapshot", "ModifyDBCluster"}
	}
	if d.global() && d.major() {
		calls = append(calls, "ModifyGlobalCluster")
	}
	return simulator.Happening{OnCall: oneOf(d, calls...), After: d.seconds(1, 4, 9, 17, 40)}
}

// happenings lets others act on the database in the middle of the run.
func (d *draft) happenings() {
	if !d.chance(25) {
		return
	}
	h := d.moment()
	h.Database = oneOf(d, d.members()...)
	switch roll := d.IntN(100); {
	case roll < 15 && d.global() && !d.clusters[1].Headless:
		h.Database, h.Failover = d.clusters[1].ID, true
	case roll < 30 && len(d.clusters) > 0 && len(d.clusters[0].Instances) > 1:
		h.Database, h.Failover = d.clusters[0].Instances[1].ID, true
	case roll < 55 && d.Want == api.Upgraded:
		// RDS keeps to its own order, so the minor goes to a member that nothing follows.
		h.Database, h.AutoMinor = d.members()[len(d.members())-1], d.engine.ladder[oneOf(d, d.from+1, 2)]
	case roll < 80:
		h.Queue.BackupRetention = new(21)
	default:
		// The simulator would let a status end an upgrade's own, so this one comes before any.
		h.OnCall, h.After = "", d.seconds(1, 2)
		h.Status, h.For = oneOf(d, "backing-up", "a-new-status"), d.seconds(10, 200)
		if d.Request.Snapshot != nil || *d.Scenario.Timing.StartLag == 0 {
			return
		}
	}
	d.Scenario.Happenings = append(d.Scenario.Happenings, h)
}
