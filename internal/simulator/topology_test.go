package simulator_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
)

const oneGlobal = `
globalClusters:
  - id: g
    engine: aurora-postgresql
    version: '15.10'
    members: [{id: p, parameterGroup: mine}, {id: s, region: us-west-2, instanceParameterGroup: mine}]
`

func TestGlobalMinorGoesSecondariesFirst(t *testing.T) {
	w := newWorld(t, oneGlobal+"behaviour: {globalMinor: refused-2024, oneMemberAtATime: true}")
	g := w.global("g")
	equal(t, *g.GlobalClusterArn, "arn:aws:rds::123456789012:global-cluster:g")
	equal(t, *g.GlobalClusterMembers[0].IsWriter, false)
	equal(t, g.GlobalClusterMembers[1].Readers, []string{"arn:aws:rds:us-west-2:123456789012:cluster:s"})

	w.refused(w.upgradeGlobal("p", "16.8"), "GlobalClusterNotFoundFault", "")
	w.refused(w.upgradeGlobal("g", "15.12"), badValue, "only supports Major Version Upgrades")
	w.refused(w.upgradeCluster("p", "15.12"), badValue, "upgrade global replicas first")
	w.refused(w.upgradeCluster("p", "16.8"), combination, "single member of a global cluster")
	w.accepted(w.in(west).upgradeCluster("s", "15.12"))
	w.refused(w.upgradeCluster("p", "15.12"), "InvalidGlobalClusterStateFault", "is upgrading")
	w.wait(time.Hour)
	w.accepted(w.upgradeCluster("p", "15.12"))
	w.wait(time.Hour)
	w.want("g", "15.12 available")
	equal(t, w.truth("p").ParameterGroup, "mine")
}

func TestGlobalMajorResetsGroupsWhichNeedARebootToComeBack(t *testing.T) {
	w := newWorld(t, oneGlobal+"clusterParameterGroups: [{name: next, family: aurora-postgresql16}]")
	w.refused(w.in(west).upgradeGlobal("g", "16.8"), "GlobalClusterNotFoundFault", "")
	w.accepted(w.upgradeGlobal("g", "16.8"))
	w.want("g", "15.10 available")
	w.wait(time.Minute)
	w.want("g", "15.10 upgrading")
	w.wait(time.Hour)
	w.want("s-1", "16.8 available")
	equal(t, w.truth("p").ParameterGroup, "default.aurora-postgresql16")
	equal(t, w.truth("s-1").ParameterGroup, "default.aurora-postgresql16")

	status := func() string { return *w.cluster("p").DBClusterMembers[0].DBClusterParameterGroupStatus }
	must(w.ModifyDBCluster(t.Context(), &rds.ModifyDBClusterInput{DBClusterIdentifier: new("p"), DBClusterParameterGroupName: new("next")}))
	equal(t, status(), "applying")
	w.wait(time.Minute)
	equal(t, status(), "pending-reboot")
	must(w.RebootDBInstance(t.Context(), &rds.RebootDBInstanceInput{DBInstanceIdentifier: new("p-1")}))
	w.want("p-1", "16.8 rebooting")
	w.wait(time.Minute)
	equal(t, status(), "in-sync")
}

func TestOneMembersFailureRollsBackTheGlobalCall(t *testing.T) {
	w := newWorld(t, oneGlobal+"faults: {upgrades: [{database: s}]}")
	w.accepted(w.upgradeGlobal("g", "15.12"))
	w.wait(time.Hour)
	w.want("p", "15.10 available")
	w.want("s", "15.10 available")
}

func TestRecoveryPointBlocksAGlobalMajor(t *testing.T) {
	w := newWorld(t, oneGlobal+"clusterParameterGroups: [{name: mine, parameters: {rds.global_db_rpo: '60'}}]")
	w.refused(w.upgradeGlobal("g", "16.8"), combination, "rds.global_db_rpo")
}

func TestMySQLGlobalMinors(t *testing.T) {
	const series = "8.0.mysql_aurora.3."
	w := newWorld(t, `
globalClusters:
  - id: g
    engine: aurora-mysql
    version: 8.0.mysql_aurora.3.04.0
    members: [{id: p, region: us-west-2}, {id: s}, {id: bare, region: eu-west-1, headless: true}]`)
	w.refused(w.in(west).upgradeGlobal("g", series+"04.4"), badValue, "for this database engine")
	w.refused(w.upgradeCluster("s", series+"10.0"), badValue, "In-place minor version upgrade")
	w.refused(w.in("eu-west-1").upgradeCluster("bare", series+"04.4"), "InvalidDBClusterStateFault", "")
	w.accepted(w.upgradeCluster("s", series+"04.4"))
}

func TestPostgresMajorTakesItsReplicasAlong(t *testing.T) {
	w := newWorld(t, `
instances: [{id: app, engine: postgres, version: '15.10', replicas: [{id: near}, {id: weak}, {id: far, region: us-west-2}]}]
faults: {upgrades: [{database: weak, outcome: replica-broken}]}`)
	equal(t, w.instance("app").ReadReplicaDBInstanceIdentifiers, []string{"near", "weak", "arn:aws:rds:us-west-2:123456789012:db:far"})
	w.accepted(w.upgradeInstance("app", "16.8"))
	w.wait(time.Hour)
	w.want("near", "16.8 available")
	w.want("weak", "15.10 incompatible-restore")
	w.want("far", "15.10 available")
	equal(t, *w.in(west).instance("far").StatusInfos[0].Status, "terminated")
}

func TestCommercialEnginesOrderTheirOwnReplicas(t *testing.T) {
	for _, c := range []struct{ engine, from, to, first, second string }{
		{"oracle-ee", "12.1.0.2.v8", "19.0.0.0.ru-2025-10.rur-2025-10.r1", "app", "far"},
		{"sqlserver-se", "15.00.4236.7.v1", "16.00.4185.3.v1", "far", "app"},
	} {
		w := newWorld(t, "instances: [{id: app, engine: "+c.engine+", version: "+c.from+", replicas: [{id: far, region: us-west-2}]}]")
		w.refused(w.in(west).upgradeInstance("far", c.to), combination, "source")
		w.accepted(w.upgradeInstance("app", c.to))
		w.wait(20 * time.Minute)
		w.want(c.first, c.to+" available")
		w.want(c.second, c.from+" upgrading")
		w.wait(20 * time.Minute)
		w.want(c.second, c.to+" available")
	}
}

func TestMultiAZClusterMajorEndsItsReplicas(t *testing.T) {
	w := newWorld(t, "clusters: [{id: app, engine: postgres, version: '15.10', readReplicas: [{id: r}]}]")
	equal(t, len(w.cluster("app").DBClusterMembers), 3)
	equal(t, *w.instance("r").ReadReplicaSourceDBClusterIdentifier, "app")
	w.refused(w.upgradeCluster("app", "15.12"), "DBUpgradeDependencyFailure", "")
	w.accepted(w.upgradeCluster("app", "16.8"))
	w.wait(time.Hour)
	w.want("app-3", "16.8 available")
	equal(t, w.truth("r").Replication, "terminated")
}
