package acceptance

import (
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// The tests in this file retell upgrades that went wrong in public reports. Each is named after
// what went wrong there.

func TestReportsOnGroups(t *testing.T) {
	carries := func(call int, fields map[string]bool) func(*testing.T, execution) {
		return func(t *testing.T, r execution) {
			for field, want := range fields {
				if got := r.upgradeCalls()[call].Params.Has(field); got != want {
					t.Errorf("call %d has %s: %v, want %v", call, field, got, want)
				}
			}
		}
	}
	tell(t, map[string]story{
		"the instance group is left out of a major": {
			account: cluster("instanceParameterGroup: own"), request: to("16.8", major), sent: list("ModifyDBCluster app 16.8"),
			then: carries(0, map[string]bool{"DBInstanceParameterGroupName": true}),
		},
		"the cluster group is left out of a major": {
			account: tunedAurora, request: to("16.8", major), sent: list("ModifyDBCluster app 16.8"),
			then: carries(0, map[string]bool{"DBClusterParameterGroupName": true, "DBInstanceParameterGroupName": true, "AllowMajorVersionUpgrade": true}),
		},
		"an instance group is sent with a minor": {
			account: tunedAurora + "catalogue: {exclusive: true, versions: [{engine: aurora-postgresql, version: '15.10', targets: ['15.12']}, " +
				"{engine: aurora-postgresql, version: '15.12', targets: ['16.8']}]}",
			request: to("16.8", major), sent: list("ModifyDBCluster app 15.12", "ModifyDBCluster app 16.8"),
			then: carries(0, map[string]bool{"DBInstanceParameterGroupName": false, "AllowMajorVersionUpgrade": false}),
		},
		"a new group is sent alone while the major is queued": {
			account: instance("parameterGroup: own, pending: {version: '16.8'}"), request: to("16.8", major), sent: list("ModifyDBInstance app 16.8"),
			then: carries(0, map[string]bool{"DBParameterGroupName": true}),
		},
		"swapping the option group in the same call is not enough": {
			account: mysql("optionGroup: old") + "optionGroups: [{name: old, options: [{name: MEMCACHED}]}, {name: clean, engine: mysql, major: '8.4'}]",
			request: to("8.4.7", major, "optionGroup: clean"), outcome: api.Refused, findings: list("blocker option-unsupported MEMCACHED"), then: wroteNothing,
		},
		"an old group cannot be deleted afterwards": {
			account: mysql("optionGroup: old"), request: to("8.4.7", major), sent: list("ModifyDBInstance app 8.4.7"),
			then: func(t *testing.T, r execution) { equal(t, r.group("us-east-1", "old").Major, "8.0") },
		},
	})
}

func TestReportsOnVersions(t *testing.T) {
	const auroraMySQL = "clusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.04.0}]\n"
	tell(t, map[string]story{
		"a major is sent without consent":              {account: aurora, request: to("16.8"), outcome: api.Refused, findings: list("blocker major-not-allowed"), then: wroteNothing},
		"15.5 is taken for an upgrade of 15.10":        {account: aurora, request: to("15.5"), outcome: api.Unchanged, findings: list("warning already-past-target")},
		"a downgrade is left for RDS's text to reveal": {account: mysql(""), request: to("5.7"), outcome: api.Refused, findings: list("blocker downgrade")},
		"an automatic minor overtakes the plan": {
			account: postgres + "happenings: [{database: app, onCall: CreateDBSnapshot, after: 2m, autoMinor: '15.14'}]", request: to("15.12"),
			outcome: api.Unchanged, findings: list("warning already-past-target"),
		},
		"a failure is answered with a downgrade": {
			account: instance("replicas: [{id: copy}]") + "faults: {upgrades: [{database: app}]}", request: to("15.12"),
			outcome: api.Unfinished, sent: list("ModifyDBInstance copy 15.12", "ModifyDBInstance app 15.12"),
			then: func(t *testing.T, r execution) {
				contains(t, r.Summary, "app is on 15.10", "copy is on 15.12")
				equal(t, r.Restore.Snapshot, r.ownSnapshots()[0].ID)
			},
		},
		"a higher major is not a listed target": {account: aurora, request: to("16.4", major), outcome: api.Refused, findings: list("blocker no-route 16.6 16.8")},
		"the route needs a minor on the way": {
			account: `catalogue: {exclusive: true, versions: [{engine: postgres, version: "9.6.22", targets: ["9.6.23"]}, {engine: postgres, version: "9.6.23", targets: ["12.8"]}]}
instances: [{id: app, engine: postgres, version: "9.6.22"}]`,
			request: to("12.8", major), sent: list("ModifyDBInstance app 9.6.23", "ModifyDBInstance app 12.8"),
		},
		"the catalogue hides a deprecated source": {
			account: "clusters: [{id: app, engine: aurora-postgresql, version: '15.4'}]", request: to("15.12"),
			findings: list("info source-version-deprecated"), sent: list("ModifyDBCluster app 15.12"),
		},
		"the catalogue lists a version twice": {
			account: auroraMySQL + "catalogue: {versions: [{engine: aurora-mysql, version: 8.0.mysql_aurora.3.10.0, listedTwice: true}]}",
			request: to("3.10.0"), sent: list("ModifyDBCluster app 8.0.mysql_aurora.3.10.0"),
		},
		"an unknown minor is taken for a major": {
			account: postgres, request: to("15.99"), outcome: api.Refused, findings: list("blocker unknown-version"),
			then: func(t *testing.T, r execution) { equal(t, r.Findings.Has(api.MajorNotAllowed), false) },
		},
		"a leading zero is lost":               {account: auroraMySQL, request: to("3.8.0"), sent: list("ModifyDBCluster app 8.0.mysql_aurora.3.08.0")},
		"8.0 differs from Aurora's long name":  {account: auroraMySQL, request: to("8.0"), outcome: api.Unchanged},
		"a bare major sets off an extra minor": {account: postgres, request: to("15"), outcome: api.Unchanged},
	})
}

func TestReportsOnCapacity(t *testing.T) {
	tell(t, map[string]story{
		"a class is missing on a hop in the middle": {
			account: "instances: [{id: app, engine: mysql, version: '5.7.44'}]\n" +
				"catalogue: {versions: [{engine: mysql, version: '8.0.46', classes: [db.m6g.large]}]}",
			request: to("8.4.7", major), outcome: api.Refused, findings: list("blocker instance-class-unsupported 8.0.46 db.m6g.large"),
		},
		"the class does not exist on the target": {
			account: "clusters: [{id: app, engine: aurora-mysql, version: 5.7.mysql_aurora.2.12.5, class: db.t2.small, instances: [{}, {}]}]",
			request: to("3", major), outcome: api.Refused,
			findings: list("blocker instance-class-unsupported app-1 db.t3.medium", "blocker instance-class-unsupported app-2"),
		},
		"a serverless upgrade hangs": {
			account: cluster("serverlessV2: {min: 0.5, max: 1}") + "faults: {upgrades: [{outcome: running}]}", request: to("15.12"),
			outcome: api.Unfinished, findings: list("warning low-serverless-capacity", "blocker deadline-passed"),
			sent: list("ModifyDBCluster app 15.12"), then: lasting(36*time.Hour, 37*time.Hour),
		},
		"Serverless v1 has a route of its own": {account: cluster("serverlessV1: true"), request: to("16", major), outcome: api.Refused, findings: list("blocker unsupported-database v1")},
		"storage runs out six hours in": {
			account: instance("freeStorage: 2") + "faults: {upgrades: [{after: 6h}]}", request: to("17.6", major),
			outcome: api.Failed, findings: list("warning low-free-storage 2.0"), sent: list("ModifyDBInstance app 17.6"), then: lasting(6*time.Hour, 7*time.Hour),
		},
	})
}

func TestReportsOnOrder(t *testing.T) {
	memberByMember := list("ModifyDBCluster eu 15.12", "ModifyDBCluster west 15.12", "ModifyDBCluster east 15.12")
	tell(t, map[string]story{
		"the primary goes before its replica": {
			account: instance("replicas: [{id: copy}]"), request: to("15.12"),
			sent: list("ModifyDBInstance copy 15.12", "ModifyDBInstance app 15.12"), then: inOrder("copy", "app"),
		},
		"a PostgreSQL major is sent to a replica": {account: instance("replicas: [{id: copy}]"), request: to("16.8", major), sent: list("ModifyDBInstance app 16.8")},
		"a PostgreSQL major breaks a replica": {
			account: instance("replicas: [{id: copy}]") + "faults: {upgrades: [{outcome: replica-broken}]}", request: to("16.8", major),
			outcome: api.Unfinished, findings: list("blocker replica-broken copy incompatible-restore"), sent: list("ModifyDBInstance app 16.8"),
			then: func(_ *testing.T, r execution) {
				r.run(to("16.8", major)).want(api.Refused, "blocker replica-broken copy")
			},
		},
		"members are taken in the order listed": {
			account: global + "behaviour: {writerListedFirst: true}", request: to("15.12"), sent: memberByMember, then: inOrder("west", "east"),
		},
		"a reworded refusal is retried for hours": {
			account: global + "behaviour: {globalMinor: refused-2025}", request: to("15.12", "strategy: managed"),
			outcome: api.Refused, findings: list("blocker rds-refused strategy"), sent: list("ModifyGlobalCluster app 15.12 InvalidParameterValue"),
		},
		"a major is sent to one region": {
			account: global, request: to("16.8", major, "database: east"), outcome: api.Refused, findings: list("blocker database-is-member global-cluster:app"),
		},
		"a listed MySQL minor is refused on a global database": {
			account: "globalClusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.04.0, members: [{}, {id: eu, region: eu-west-1}, {region: us-west-2}]}]",
			request: to("3.10.0"), outcome: api.Refused, findings: list("warning global-minor-may-be-refused", "blocker global-minor-refused secondary"),
			sent: list("ModifyDBCluster eu 8.0.mysql_aurora.3.10.0 InvalidParameterValue"),
		},
		"a parameter stops a global major": {
			account: strings.Replace(tunedGlobal, "shared_preload_libraries: pgaudit", "rds.global_db_rpo: '60'", 1), request: to("16.8", major),
			outcome: api.Refused, findings: list("blocker global-rpo-set east", "blocker global-rpo-set eu-west-1"), then: wroteNothing,
		},
		"a version is sent to an Aurora instance": {
			account: aurora, request: to("15.12", "database: app-1"), outcome: api.Refused, findings: list("blocker database-is-member cluster:app"),
		},
	})
}

func TestReportsOnWaiting(t *testing.T) {
	tell(t, map[string]story{
		"the cluster is still available after the call": {
			account: aurora + "timing: {startLag: 9m, instanceLag: 3m}", request: to("15.12"), sent: list("ModifyDBCluster app 15.12"),
		},
		"a failure falls between two polls": {
			account: postgres + "faults: {upgrades: [{hidden: true, reason: 'Upgrade prechecks failed.'}]}", request: to("16.8", major),
			outcome: api.Failed, sent: list("ModifyDBInstance app 16.8"), then: lasting(0, 6*time.Minute),
		},
		"the instance is stopped": {
			account: instance("status: stopped"), request: to("15.12"), outcome: api.Refused, findings: list("blocker member-unavailable start-db-instance"), then: lasting(0, 0),
		},
		"the cluster has no writer":  {account: cluster("noWriter: true"), request: to("15.12"), outcome: api.Refused, findings: list("blocker no-writer")},
		"the writer is merely busy":  {account: cluster("instances: [{status: rebooting, busyFor: 3m}]"), request: to("15.12"), sent: list("ModifyDBCluster app 15.12")},
		"a transient state is fatal": {account: cluster("status: backing-up, busyFor: 20m"), request: to("15.12"), sent: list("ModifyDBCluster app 15.12")},
		"a status is not known":      {account: instance("status: configuring-something-new, busyFor: 5m"), request: to("15.12"), sent: list("ModifyDBInstance app 15.12")},
		"storage is being optimised": {account: instance("status: storage-optimization"), request: to("15.12"), sent: list("ModifyDBInstance app 15.12")},
		"a replica's storage is full": {
			account: instance("replicas: [{id: copy, status: storage-full}]"), request: to("15.12"), outcome: api.Refused, findings: list("blocker member-unavailable copy storage-full"),
		},
		"the upgrade never starts": {
			account: aurora + "faults: {upgrades: [{outcome: never-started}]}", request: to("15.12"),
			outcome: api.Failed, findings: list("blocker upgrade-not-started"), sent: list("ModifyDBCluster app 15.12"), then: lasting(10*time.Minute, 15*time.Minute),
		},
		"polls are throttled": {
			account: aurora + "faults: {calls: [{kind: throttle, action: DescribeDBClusters, skip: 40, count: 200}]}", request: to("15.12"), sent: list("ModifyDBCluster app 15.12"),
		},
	})
}

func TestReportsOnCauses(t *testing.T) {
	tell(t, map[string]story{
		"slots fail the precheck in silence": {
			account: instance("parameterGroup: own") + "parameterGroups: [{name: own, parameters: {rds.logical_replication: '1'}}]\n" +
				failsWith("error/pg_upgrade_precheck.log", slotsLog),
			request: to("16.8", major), outcome: api.Failed, sent: list("ModifyDBInstance app 16.8"),
			findings: list("warning logical-replication-on", "blocker logical-replication-slots"),
		},
		"pending maintenance is blamed for a rollback": {
			account: instance("maintenance: [{action: system-update}]") +
				"faults: {upgrades: [{reason: 'Postgres cluster is in a state where pg_upgrade can not be completed successfully.'}]}",
			request: to("16.8", major), outcome: api.Failed, sent: list("ModifyDBInstance app 16.8"),
			findings: list("warning pending-maintenance system-update", "blocker unspecified-pg-upgrade-failure"),
		},
		"the reason is not in the precheck log": {
			account: postgres + failsWith("error/tables_using_reg.txt.{timestamp}", "In database: shop\n  public.jobs.handler\n"),
			request: to("16.8", major), outcome: api.Failed, findings: list("blocker reg-data-types public.jobs.handler"), sent: list("ModifyDBInstance app 16.8"),
		},
		"statistics are missing afterwards": {
			account: aurora, request: to("16.8", major), sent: list("ModifyDBCluster app 16.8"),
			then: func(t *testing.T, r execution) {
				contains(t, strings.Join(r.HandBack.ToDo, " "), "ANALYZE", "ALTER EXTENSION")
			},
		},
		"Aurora only warns of a routine that will break": {
			account: `clusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.04.0}]
faults:
  upgrades:
    - outcome: succeeded
      logs:
        - name: upgrade-prechecks.log
          text: |
            {"serverVersion": "8.0.28", "targetVersion": "8.4.7", "checksPerformed": [{"id": "routineSyntaxCheck", "status": "OK",
              "detectedProblems": [{"level": "Warning", "dbObject": "shop.lag", "description": "unexpected SLAVE"}]}], "errorCount": 0, "warningCount": 1}`,
			request: to("8.4", major), findings: list("warning routine-syntax shop.lag"), sent: list("ModifyDBCluster app 8.4.mysql_aurora.8.4.7"),
		},
	})
}
