package simulator_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	oneCluster  = "clusters: [{id: app, engine: aurora-postgresql, version: '15.10', instances: [{}, {}], window: 'tue:11:00-tue:11:30'}]\n"
	oneInstance = "instances: [{id: app, engine: postgres, version: '15.10'}]\n"
)

func TestUpgradeStartsLateAndInstancesFinishLast(t *testing.T) {
	w := newWorld(t, oneCluster)
	w.accepted(w.upgradeCluster("APP", "15.12"))
	c := w.cluster("app")
	equal(t, []string{*c.Status, *c.EngineVersion, *c.PendingModifiedValues.EngineVersion}, []string{"available", "15.10", "15.12"})

	w.wait(45 * time.Second)
	w.want("app", "15.10 upgrading")
	w.wait(5 * time.Minute)
	w.want("app", "15.12 available")
	w.want("app-1", "15.10 upgrading")
	w.wait(20 * time.Second)
	w.want("app-1", "15.12 available")
	w.want("app-2", "15.10 upgrading")
	w.wait(time.Hour)
	w.want("app-2", "15.12 available")

	equal(t, w.cluster("app").PendingModifiedValues == nil, true)
	equal(t, w.sim.Upgrades(), []simulator.Upgrade{{
		Resource: "app", Region: east, From: "15.10", To: "15.12", Outcome: simulator.Succeeded,
		Accepted: start, Start: start.Add(45 * time.Second), End: start.Add(6*time.Minute + 25*time.Second),
	}})
}

func TestWithoutApplyImmediatelyTheUpgradeWaitsForTheWindow(t *testing.T) {
	w := newWorld(t, oneCluster)
	must(w.ModifyDBCluster(t.Context(), &rds.ModifyDBClusterInput{DBClusterIdentifier: new("app"), EngineVersion: new("15.12")}))
	w.wait(119 * time.Minute)
	w.want("app", "15.10 available")
	equal(t, len(w.sim.Upgrades()), 0)
	w.wait(10 * time.Minute)
	w.want("app", "15.12 available")
}

func TestApplyImmediatelySetsOffWhatOthersQueued(t *testing.T) {
	w := newWorld(t, "instances: [{id: app, engine: postgres, version: '15.10', pending: {class: db.m5.xlarge, password: true}}]")
	equal(t, *w.instance("app").PendingModifiedValues.MasterUserPassword, "****")
	w.accepted(w.upgradeInstance("app", "15.12"))
	equal(t, w.sim.Upgrades()[0].SetOff, []string{"DBInstanceClass", "MasterUserPassword"})
	equal(t, w.truth("app").Class, "db.m5.xlarge")
}

func TestClustersMayKeepWhatOthersQueued(t *testing.T) {
	w := newWorld(t, `
clusters: [{id: app, engine: aurora-postgresql, version: '15.10', pending: {password: true}}]
behaviour: {clustersKeepPending: true}`)
	w.accepted(w.upgradeCluster("app", "15.12"))
	w.wait(time.Hour)
	w.want("app", "15.12 available")
	equal(t, w.truth("app").Pending, simulator.Pending{Password: true})
}

func TestQueuedUpgradeIsAppliedOrCancelled(t *testing.T) {
	for _, version := range []string{"15.12", "15.10"} {
		w := newWorld(t, "instances: [{id: app, engine: postgres, version: '15.10', pending: {version: '15.12'}}]")
		w.accepted(w.upgradeInstance("app", version))
		w.wait(10 * 24 * time.Hour)
		w.want("app", version+" available")
	}
}

func TestRepeatedCall(t *testing.T) {
	w := newWorld(t, oneInstance)
	w.accepted(w.upgradeInstance("app", "15.12"))
	w.refused(w.upgradeInstance("app", "15.12"), "InvalidParameterCombination", "already in progress")
	w.wait(time.Hour)
	w.refused(w.upgradeInstance("app", "15.12"), "InvalidParameterCombination", "No modifications were requested")

	w = newWorld(t, oneInstance+"behaviour: {repeatAccepted: true}")
	w.accepted(w.upgradeInstance("app", "15.12"))
	w.accepted(w.upgradeInstance("app", "15.12"))
	w.wait(time.Hour)
	w.accepted(w.upgradeInstance("app", "15.12"))
	equal(t, len(w.sim.Upgrades()), 1)
}

func TestRollbackShowsOnlyInEventsAndTheWritersLogs(t *testing.T) {
	w := newWorld(t, oneCluster+`faults:
  upgrades:
    - {hidden: true, count: 1, reason: slots, logs: [{name: error/pg_upgrade_precheck.log, text: "{from} to {to}"}]}`)
	w.accepted(w.upgradeCluster("app", "16.8"))
	for range 60 {
		w.wait(time.Second)
		w.want("app", "15.10 available")
	}
	equal(t, w.truth("app").Pending, simulator.Pending{})

	events := must(w.DescribeEvents(t.Context(), &rds.DescribeEventsInput{SourceIdentifier: new("app"), SourceType: "db-cluster"})).Events
	last := events[len(events)-1]
	equal(t, *last.Message, "Database cluster is in a state that cannot be upgraded: slots")
	equal(t, last.EventCategories, []string{"maintenance"})

	download := func(id string) (*rds.DownloadDBLogFilePortionOutput, error) {
		return w.DownloadDBLogFilePortion(t.Context(), &rds.DownloadDBLogFilePortionInput{
			DBInstanceIdentifier: &id, LogFileName: new("error/pg_upgrade_precheck.log"),
		})
	}
	equal(t, *must(download("app-1")).LogFileData, "15.10 to 16.8")
	w.refused(errOf(download("app-2")), "DBLogFileNotFoundFault", "")

	w.accepted(w.upgradeCluster("app", "16.8"))
	w.wait(time.Hour)
	w.want("app", "16.8 available")
	equal(t, strings.HasPrefix(w.sim.Snapshots()[0].ID, "preupgrade-app-15-10-to-16-8-"), true)
}

func TestUpgradeFaults(t *testing.T) {
	for fault, want := range map[string]string{
		"{outcome: never-started}":            "15.10 available",
		"{outcome: running}":                  "15.10 upgrading",
		"{status: upgrade-failed}":            "15.10 upgrade-failed",
		"{outcome: rolled-back, after: 6h}":   "15.10 upgrading",
		"{outcome: rolled-back, target: '1'}": "15.12 available",
	} {
		t.Run(fault, func(t *testing.T) {
			w := newWorld(t, oneInstance+"faults: {upgrades: ["+fault+"]}")
			w.accepted(w.upgradeInstance("app", "15.12"))
			w.wait(time.Hour)
			w.want("app", want)
		})
	}
}

func TestRemovedOptionFailsThePrecheckEvenWithACleanGroup(t *testing.T) {
	w := newWorld(t, `
instances: [{id: app, engine: mysql, version: 8.0.40, optionGroup: cache}]
optionGroups: [{name: cache, options: [{name: MEMCACHED}]}]`)
	w.refused(w.upgradeInstance("app", "8.4.5"), "InvalidParameterCombination", "The option group cache is for mysql 8.0")
	must(w.ModifyDBInstance(t.Context(), &rds.ModifyDBInstanceInput{
		DBInstanceIdentifier: new("app"), EngineVersion: new("8.4.5"), OptionGroupName: new("default:mysql-8-4"),
		AllowMajorVersionUpgrade: new(true), ApplyImmediately: new(true),
	}))
	w.wait(time.Hour)
	w.want("app", "8.0.40 available")
	equal(t, w.truth("app").OptionGroup, "cache")
}

func TestHappenings(t *testing.T) {
	w := newWorld(t, `
clusters: [{id: app, engine: aurora-postgresql, version: '15.10', instances: [{}, {}], status: backing-up, busyFor: 1m}]
instances: [{id: other, engine: postgres, version: '15.10', upgrading: {to: '15.12'}}]
happenings:
  - {database: app-2, after: 2m, failover: true}
  - {database: app, after: 3m, autoMinor: '15.13'}
  - {database: other, onCall: DescribeDBClusters, queue: {storage: 500}}`)
	w.want("app", "15.10 backing-up")
	w.want("other", "15.10 upgrading")
	w.wait(time.Hour)
	w.want("app", "15.13 available")
	equal(t, w.truth("app-2").Writer, true)
	equal(t, w.truth("other").Pending.Storage, 0)
	w.cluster("app")
	equal(t, w.truth("other").Pending.Storage, 500)
}
