package acceptance

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

func TestPreflightReportsEverythingAtOnce(t *testing.T) {
	tell(t, map[string]story{
		"an instance": {
			account: `instances:
  - id: app
    engine: postgres
    version: "12.20"
    class: db.m4.large
    parameterGroup: own
    applyStatus: pending-reboot
    backupRetention: 0
    freeStorage: 3
    integrations: [warehouse]
    pending: {storage: 200, password: true}
    maintenance: [{action: os-upgrade}]
    replicas:
      - {id: full, status: storage-full}
      - {id: adrift, replication: error}
      - {id: far, region: us-west-2}
parameterGroups: [{name: own, parameters: {rds.logical_replication: "1", wal_keep_segments: "32", password_encryption: "on"}}]
quotas: {ManualSnapshots: {used: 100}, DBParameterGroups: {max: 1}}
catalogue: {lifecycles: [{engine: postgres, major: "15", standardEnd: "2026-06-30T00:00:00Z"}]}`,
			request: to("15"), outcome: api.Refused, then: wroteNothing,
			findings: list(
				"blocker major-not-allowed", "blocker instance-class-unsupported db.m5.large", "blocker queued-change AllocatedStorage MasterUserPassword",
				"blocker member-unavailable full", "blocker replication-unhealthy adrift", "blocker replica-would-end far",
				"blocker parameter-unsupported wal_keep_segments", "blocker parameter-unsupported password_encryption", "blocker zero-etl-integration warehouse",
				"blocker quota-reached ManualSnapshots", "blocker quota-reached DBParameterGroups",
				"warning pending-maintenance os-upgrade", "warning logical-replication-on", "warning low-free-storage", "warning backups-off",
				"warning end-of-support 2026-06-30", "warning default-changed rds.force_ssl", "warning parameters-pending-reboot"),
		},
		"a global database": {
			account: `globalClusters:
  - id: app
    engine: aurora-mysql
    version: 5.7.mysql_aurora.2.12.5
    failover: switching-over
    members:
      - {id: east, noWriter: true, parameterGroup: own, applyStatus: pending-reboot}
      - {id: eu, region: eu-west-1, headless: true, replication: pending-resync}
      - {id: west, region: us-west-2, instances: [{pending: {class: db.r6g.large}}]}
      - {id: tokyo, region: ap-northeast-1, status: stopped}
clusterParameterGroups: [{name: own, parameters: {lower_case_table_names: "1"}}]
quotas: {ManualClusterSnapshots: {used: 100}}`,
			request: to("3", major), outcome: api.Refused, then: wroteNothing,
			findings: list(
				"blocker switchover-in-progress", "blocker no-writer east", "blocker lower-case-table-names", "blocker queued-change west-1 DBInstanceClass",
				"blocker member-unavailable tokyo start-db-cluster", "blocker quota-reached ManualClusterSnapshots",
				"warning headless-secondary eu", "warning replication-unhealthy pending-resync", "warning parameters-pending-reboot own"),
		},
	})
}

func TestPreflight(t *testing.T) {
	tell(t, map[string]story{
		"a sound database has only the note that nobody looked inside": {
			account: postgres, request: to("16.8", major, dryRun), outcome: api.Planned, then: func(t *testing.T, r execution) {
				equal(t, len(r.Findings), 1)
				equal(t, r.Findings[0].Code, api.InsideUnchecked)
			},
		},
		"warnings stop nothing": {
			account: instance("backupRetention: 0, maintenance: [{action: system-update}]"), request: to("15.12"),
			findings: list("warning backups-off", "warning pending-maintenance"), sent: list("ModifyDBInstance app 15.12"),
		},
		"the target lacks a feature in use": {
			account: cluster("uses: [local-write-forwarding]") + "catalogue: {versions: [{engine: aurora-postgresql, version: '16.8', lacks: [local-write-forwarding]}]}",
			request: to("16.8", major), outcome: api.Refused, findings: list("blocker feature-unsupported forwarding"),
		},
		"a headless secondary stops a MySQL minor": {
			account: "globalClusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.04.0, members: [{}, {region: eu-west-1, headless: true}]}]",
			request: to("3.04.4"), outcome: api.Refused, findings: list("blocker headless-secondary"),
		},
		"another version is queued": {
			account: cluster("pending: {version: '15.14'}"), request: to("15.12"), outcome: api.Refused, findings: list("blocker queued-change 15.14"),
		},
		"no class is listed for the target": {
			account: aurora + "catalogue: {versions: [{engine: aurora-postgresql, version: '15.12', classes: []}]}",
			request: to("15.12", dryRun), outcome: api.Planned, findings: list("warning check-skipped classes"),
		},
	})
}

func TestACheckThatCannotRunIsAWarning(t *testing.T) {
	stories := map[string]story{}
	for _, action := range list(
		"DescribeAccountAttributes", "DescribePendingMaintenanceActions", "DescribeIntegrations", "DescribeOrderableDBInstanceOptions",
		"DescribeDBMajorEngineVersions", "DescribeEngineDefaultParameters", "DescribeDBParameterGroups", "DescribeGlobalClusters", "GetMetricStatistics",
	) {
		stories[action] = story{
			account: postgres + "faults: {calls: [{kind: access-denied, action: " + action + "}, {kind: access-denied, action: DescribeDBParameters}]}",
			request: to("16.8", major), findings: list("warning check-skipped " + action), sent: list("ModifyDBInstance app 16.8"),
		}
	}
	tell(t, stories)
}

func TestTheDatabaseIsCheckedAgainBeforeEachChange(t *testing.T) {
	secondaries := list("ModifyDBCluster eu 15.12", "ModifyDBCluster west 15.12")
	tell(t, map[string]story{
		"a change is queued during the snapshot": {
			account: postgres + "happenings: [{database: app, onCall: CreateDBSnapshot, queue: {class: db.m5.xlarge}}]", request: to("15.12"),
			outcome: api.Refused, findings: list("blocker queued-change"),
		},
		"a change is queued on the primary during the secondaries": {
			account: global + "happenings: [{database: east, onCall: ModifyDBCluster, after: 1m, queue: {backupRetention: 1}}]", request: to("15.12"),
			outcome: api.Unfinished, findings: list("blocker queued-change east"), sent: secondaries,
		},
		"the primary moves during the secondaries": {
			account: global + "happenings: [{database: eu, onCall: ModifyDBCluster, after: 1m, failover: true}]", request: to("15.12"),
			outcome: api.Unfinished, findings: list("blocker plan-moved topology"), sent: secondaries,
		},
		"the primary moves during the snapshot": {
			account: global + "happenings: [{database: eu, onCall: CreateDBClusterSnapshot, failover: true}]", request: to("15.12"),
			sent: list("ModifyDBCluster east 15.12", "ModifyDBCluster west 15.12", "ModifyDBCluster eu 15.12"),
		},
	})
}
