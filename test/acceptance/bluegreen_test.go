package acceptance

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	blueGreen     = "strategy: blue-green"
	logicalGroups = `clusterParameterGroups: [{name: logical, family: aurora-postgresql15, parameters: {rds.logical_replication: "1"}}]
parameterGroups:
  - {name: oltp, family: aurora-postgresql15, parameters: {work_mem: "4096"}}
  - {name: reports, family: aurora-postgresql15, parameters: {work_mem: "65536"}}
`
	blueAurora = `clusters:
  - {id: app, engine: aurora-postgresql, version: "15.10", parameterGroup: logical, instanceParameterGroup: oltp,
     deletionProtection: true, instances: [{}, {parameterGroup: reports}]}
` + logicalGroups
	blueGlobal = `globalClusters:
  - id: app
    engine: aurora-postgresql
    version: "15.10"
    members:
      - {id: east, parameterGroup: logical, instanceParameterGroup: oltp, deletionProtection: true}
      - {id: eu, region: eu-west-1, parameterGroup: logical, instanceParameterGroup: reports, deletionProtection: true}
` + logicalGroups
	bluePostgres = `instances: [{id: app, engine: postgres, version: "15.10", parameterGroup: logical, replicas: [{id: read, parameterGroup: reports}]}]
parameterGroups: [{name: logical, parameters: {rds.logical_replication: "1"}}, {name: reports, parameters: {work_mem: "65536"}}]
`
	blueMySQL = "instances: [{id: app, engine: mysql, version: '8.0.40', deletionProtection: true, replicas: [{id: read}]}]\n"
)

var (
	greenMajor = to("16.8", major, blueGreen)
	greenMinor = to("8.0.44", blueGreen)
)

func (a account) accepted(action string) []simulator.Call {
	return where(a.callsOf(action), func(c simulator.Call) bool { return c.ErrorCode == "" })
}

// switched checks that one green has become production, and that old blue is there, untouched, with its commands.
func switched(t *testing.T, r execution) {
	t.Helper()
	equal(t, len(r.accepted("CreateBlueGreenDeployment")), 1)
	equal(t, r.RDS.Deletions(), nil)
	equal(t, r.copiesAndGreens(), nil)
	for _, db := range r.membersInTruth() {
		if !db.Promoted {
			t.Errorf("%s is not the former green", db.ID)
		}
		equal(t, r.truth(db.ID+"-old1").Version, r.FromVersion)
		wantFindings(t, r.Findings, "warning old-blue-kept billed "+db.ID+"-old1", "warning not-switched-over")
	}
	r.wantFree()
}

func switchedAnd(then func(*testing.T, execution)) func(*testing.T, execution) {
	return func(t *testing.T, r execution) {
		switched(t, r)
		then(t, r)
	}
}

func greenRemoved(t *testing.T, r execution) {
	t.Helper()
	r.wantNoCopyOrGreen()
	equal(t, r.RDS.Deployments(), nil)
	equal(t, where(r.Created, func(c api.Created) bool { return c.Kind == "blue-green-deployment" }), nil)
	equal(t, where(r.membersInTruth(), func(db simulator.DatabaseState) bool { return db.Version != r.FromVersion }), nil)
}

func greenKept(t *testing.T, r execution) {
	t.Helper()
	wantFindings(t, r.Findings, "warning green-kept billed "+r.RDS.Deployments()[0].ID)
	equal(t, r.RDS.Deletions(), nil)
}

func TestBlueGreen(t *testing.T) {
	tell(t, map[string]story{
		"a cluster with its settings": {
			account: blueAurora + "behaviour: {rebootAfterMajor: true, newGroupDelay: 4m}", request: greenMajor, findings: list("warning blue-must-rest DDL"),
			then: switchedAnd(func(t *testing.T, r execution) {
				r.wantSettings("app", "rds.logical_replication", "1")
				r.wantSettings("app-1", "work_mem", "4096")
				r.wantSettings("app-2", "work_mem", "65536")
				equal(t, len(r.ownSnapshots()), 1)
			}),
		},
		"a global database": {
			account: blueGlobal + "behaviour: {newGroupDelay: 4m}", request: to("16.8", major, blueGreen, "snapshot: false"),
			then: switchedAnd(func(_ *testing.T, r execution) {
				r.wantSettings("eu", "rds.logical_replication", "1")
				r.wantSettings("eu-1", "work_mem", "65536")
			}),
		},
		"a global minor": {account: blueGlobal, request: to("15.12", blueGreen), then: switched},
		"PostgreSQL with a replica": {
			account: bluePostgres + "behaviour: {greenReplicasGetDefaults: true, replicasByARN: true}", request: greenMajor,
			then: switchedAnd(func(_ *testing.T, r execution) { r.wantSettings("read", "work_mem", "65536") }),
		},
		"a PostgreSQL minor needs no logical replication": {account: postgres, request: to("15.12", blueGreen), then: switched},
		"Aurora MySQL": {
			account: `clusters: [{id: app, engine: aurora-mysql, version: 5.7.mysql_aurora.2.12.5, parameterGroup: binlog}]
clusterParameterGroups: [{name: binlog, parameters: {binlog_format: ROW}}]`,
			request: to("3.10.1", major, blueGreen), then: switched,
		},
		"several hops": {
			account: "instances: [{id: app, engine: mysql, version: '5.7.44', parameterGroup: own, replicas: [{id: read}]}]\n" +
				"parameterGroups: [{name: own, parameters: {max_connections: '500'}}]",
			request: to("8.4.7", major, blueGreen), then: switchedAnd(func(t *testing.T, r execution) {
				r.wantSettings("app", "max_connections", "500")
				equal(t, r.truth("read").ParameterGroup, "default.mysql8.4")
			}),
		},
		"a custom option group": {
			account: mysql("optionGroup: audit") + "optionGroups: [{name: audit, options: [{name: MARIADB_AUDIT_PLUGIN}]}]", request: to("8.4.7", major, blueGreen),
			then: switchedAnd(func(t *testing.T, r execution) {
				equal(t, r.callsOf("CreateBlueGreenDeployment")[0].Params.Has("TargetEngineVersion"), false)
				equal(t, r.group("us-east-1", r.truth("app").OptionGroup).Options[0].Name, "MARIADB_AUDIT_PLUGIN")
			}),
		},
		"available before it is ready": {
			account: blueMySQL + "behaviour: {greenLooksReadyFor: 100s, renamingLingers: 3m}\n" +
				"faults: {calls: [{kind: refuse, action: SwitchoverBlueGreenDeployment, code: InvalidBlueGreenDeploymentStateFault, count: 2}]}",
			request: greenMinor, then: switched,
		},
		"lost replies": {
			account: blueMySQL + lostOnce("CreateBlueGreenDeployment", "SwitchoverBlueGreenDeployment"), request: greenMinor, then: switched,
		},
		"green is far behind": {
			account: blueMySQL + "timing: {catchUp: 2h}", request: greenMinor,
			then: switchedAnd(func(t *testing.T, r execution) { equal(t, len(r.callsOf("SwitchoverBlueGreenDeployment")), 1) }),
		},
		"green is unlisted and its lag unknown": {
			account: blueMySQL + "behaviour: {greenUnlisted: true, lagUnpublished: true, greenKeepsTags: true}\n" +
				"faults: {calls: [{kind: access-denied, action: DescribeAccountAttributes}]}",
			request: greenMinor, findings: list("warning check-skipped behind"), then: switched,
		},
		"after a rehearsal": {
			account: blueAurora, request: to("16.8", major, blueGreen, rehearseFirst),
			then: func(t *testing.T, r execution) {
				equal(t, r.truth("app").Promoted, true)
				r.wantNoCopyOrGreen()
			},
		},
		"someone else's -old1 is not ours to name": {
			account: "instances: [{id: app, engine: mysql, version: '8.0.40'}, {id: app-old1, engine: mysql, version: '8.0.40'}]", request: greenMinor,
			findings: list("warning old-blue-kept app-old2"),
			then:     func(t *testing.T, r execution) { equal(t, strings.Contains(listing(r.Findings), "app-old1"), false) },
		},
	})
}

func TestBlueGreenPrerequisites(t *testing.T) {
	refusal := func(account string, request []byte, findings ...string) story {
		return story{account: account, request: request, outcome: api.Refused, findings: findings, then: wroteNothing}
	}
	const needs, excludes = "blocker blue-green-prerequisite ", "blocker blue-green-unsupported "
	tell(t, map[string]story{
		"all at once": refusal(
			instance("backupRetention: 0, access: {managedPassword: true}, integrations: [lake], replicas: [{id: far, region: eu-west-1}, {id: near, replicas: [{id: leaf}]}]"),
			greenMajor, needs+"backups", needs+"rds.logical_replication", excludes+"Secrets", excludes+"lake", excludes+"far", excludes+"leaf"),
		"no binary log": refusal("clusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.08.0}]", to("3.10.1", blueGreen), needs+"binlog_format"),
		"not in sync":   refusal(cluster("parameterGroup: logical, applyStatus: pending-reboot")+logicalGroups, greenMajor, needs+"sync"),
		"too old": refusal("clusters: [{id: app, engine: aurora-postgresql, version: '15.3'}]\n"+
			"catalogue: {versions: [{engine: aurora-postgresql, version: '15.3', targets: ['16.8']}]}", greenMajor, needs+"15.4"),
		"a minor before a PostgreSQL major": refusal(bluePostgres+"catalogue: {versions: [{engine: postgres, version: '15.10', targets: ['15.12']}]}",
			greenMajor, needs+"15.12"),
		"a Multi-AZ DB cluster": refusal("clusters: [{id: app, engine: mysql, version: '8.0.40'}]", greenMinor, excludes+"Multi-AZ"),
		"Serverless v1":         refusal(cluster("serverlessV1: true"), greenMajor),
		"SQL Server":            refusal("instances: [{id: app, engine: sqlserver-se, version: 15.00.4236.7.v1}]", to("15.00.4430.1.v1", blueGreen), excludes+"sqlserver"),
	})
}

func TestBlueGreenEndings(t *testing.T) {
	timeouts := func(n, after string) string {
		return blueMySQL + "faults: {switchoverTimeouts: " + n + "}\nbehaviour: {afterTimeout: " + after + "}"
	}
	tell(t, map[string]story{
		"green fails to upgrade": {
			account: blueAurora + slotsInTheData, request: greenMajor, outcome: api.Failed,
			findings: list("blocker logical-replication-slots", "blocker green-failed"), then: greenRemoved,
		},
		"a global green fails, under the other status": {
			account: blueGlobal + slotsInTheData + "behaviour: {provisioningFails: true}", request: greenMajor, outcome: api.Failed,
			findings: list("blocker logical-replication-slots"), then: greenRemoved,
		},
		"green fails its second hop": {
			account: twoHops + "faults: {upgrades: [{target: 8.4.7, reason: Prechecks failed.}]}", request: to("8.4.7", major, blueGreen),
			outcome: api.Failed, then: greenRemoved,
		},
		"DDL on blue": {
			account: blueAurora + "happenings: [{onCall: CreateBlueGreenDeployment, after: 40m, database: app, ddl: true}]", request: greenMajor,
			outcome: api.Failed, findings: list("blocker green-failed DDL"), then: greenRemoved,
		},
		"green cannot be removed": {
			account: blueAurora + slotsInTheData + "  calls: [{kind: access-denied, action: DeleteBlueGreenDeployment}]", request: greenMajor,
			outcome: api.Failed, findings: list("warning green-kept AccessDenied"),
		},
		"one timeout":                {account: timeouts("1", "available"), request: greenMinor, then: switched},
		"one timeout, called failed": {account: timeouts("1", "failed-retryable"), request: greenMinor, then: switched},
		"a timeout that is final": {
			account: timeouts("1", "failed"), request: greenMinor, outcome: api.Failed, findings: list("blocker switchover-failed"),
			then: func(t *testing.T, r execution) {
				lasting(0, 2*time.Hour)(t, r)
				greenRemoved(t, r)
			},
		},
		"three timeouts": {
			account: timeouts("3", "available"), request: greenMinor, outcome: api.Failed, findings: list("blocker switchover-failed"),
			then: func(t *testing.T, r execution) {
				greenKept(t, r)
				equal(t, len(r.callsOf("SwitchoverBlueGreenDeployment")), 3)
				switched(t, r.run(greenMinor).want(api.Upgraded))
			},
		},
		"a switchover that is never accepted": {
			account: blueMySQL + "faults: {calls: [{kind: refuse, action: SwitchoverBlueGreenDeployment, code: InvalidBlueGreenDeploymentStateFault}]}",
			request: greenMinor, outcome: api.Refused, findings: list("blocker switchover-failed"),
			then: func(t *testing.T, r execution) {
				lasting(0, 3*time.Hour)(t, r)
				greenKept(t, r)
			},
		},
	})
}

func TestOnlyTheSwitchoverIsGated(t *testing.T) {
	tell(t, map[string]story{
		"a window": {
			account: blueMySQL, request: to("8.0.44", blueGreen, "window: 15:00-16:00 UTC"),
			then: switchedAnd(func(t *testing.T, r execution) {
				equal(t, r.callsOf("CreateBlueGreenDeployment")[0].Time.Hour(), 9)
				equal(t, r.callsOf("SwitchoverBlueGreenDeployment")[0].Time.Hour(), 15)
			}),
		},
		"an alarm": {
			account: blueMySQL + "alarms: [{name: errors, state: ALARM}]", request: to("8.0.44", blueGreen, "alarms: [errors]"),
			outcome: api.Refused, then: greenKept,
		},
	})
}

func TestApprovalOfTheSwitchover(t *testing.T) {
	t.Parallel()
	for approved, outcome := range map[bool]api.Outcome{true: api.Upgraded, false: api.Cancelled} {
		a := open(t, parse(t, blueAurora))
		a.page(func(plan api.Result) {
			equal(t, a.RDS.Deployments()[0].Status, "AVAILABLE")
			a.answer(plan, approved)
		})
		if r := a.run(to("16.8", major, blueGreen, needApproval)).want(outcome); approved {
			switched(t, r)
		} else {
			greenRemoved(t, r)
		}
	}
}

// onceGreenIs returns a hook for runUntil that acts when the deployment first has a status.
func (a account) onceGreenIs(status string, act func()) func(execution) bool {
	done := false
	return func(execution) bool {
		if all := a.RDS.Deployments(); !done && len(all) > 0 && all[0].Status == status {
			done = true
			act()
		}
		return false
	}
}

func (a account) untilGreenIs(status string) func(execution) bool {
	return func(execution) bool { return len(a.RDS.Deployments()) > 0 && a.RDS.Deployments()[0].Status == status }
}

func TestCancelRemovesGreenUntilTheSwitchover(t *testing.T) {
	t.Parallel()
	for _, status := range list("PROVISIONING", "AVAILABLE") {
		a := open(t, parse(t, blueMySQL+"behaviour: {creatingUndeletable: true}"))
		greenRemoved(t, a.runUntil(greenMinor, a.onceGreenIs(status, a.cancel)).want(api.Cancelled))
		equal(t, a.truth("app").Protected, true)
	}
	a := open(t, parse(t, blueMySQL))
	switched(t, a.runUntil(greenMinor, a.onceGreenIs("SWITCHOVER_IN_PROGRESS", a.cancel)).want(api.Upgraded))
}

func TestRerunAdoptsGreenAndNoSweepTouchesIt(t *testing.T) {
	t.Parallel()
	for _, text := range list(blueAurora, bluePostgres, blueGlobal) {
		for _, status := range list("PROVISIONING", "AVAILABLE") {
			a := open(t, parse(t, text))
			greenKept(t, a.runUntil(greenMajor, a.untilGreenIs(status)).want(api.Cancelled))
			a.wait(5 * time.Minute)
			equal(t, a.sweep(), nil)
			switched(t, a.run(greenMajor).want(api.Upgraded))
		}
	}
}

func TestRerunAfterAFailedGreenBuildsAnother(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, bluePostgres+slotsInTheData+"      count: 1\ntiming: {delete: 20m}"))
	a.run(greenMajor).want(api.Failed)
	a.run(greenMajor).want(api.Upgraded)
}

func TestAbortDuringTheSwitchover(t *testing.T) {
	t.Parallel()
	for _, pause := range []time.Duration{0, 45 * time.Second, time.Hour} {
		a := open(t, parse(t, blueMySQL))
		a.runUntil(greenMinor, a.untilGreenIs("SWITCHOVER_IN_PROGRESS")).want(api.Unfinished)
		a.wait(pause)
		a.run(greenMinor)
		a.wait(time.Hour)
		a.run(greenMinor).want(api.Unchanged)
		equal(t, len(a.accepted("CreateBlueGreenDeployment")), 1)
	}
}

func TestLockIsKeptThroughTheRenaming(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, blueMySQL))
	switched(t, a.runUntil(greenMinor, a.onceGreenIs("SWITCHOVER_COMPLETED", func() {
		a.run(to("8.0.45")).want(api.Refused, "blocker locked")
	})).want(api.Upgraded))
}

func TestDeploymentDeletedJustAfterItsSwitchover(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, blueMySQL))
	a.runUntil(greenMinor, a.onceGreenIs("SWITCHOVER_COMPLETED", func() {
		must(a.sdk().DeleteBlueGreenDeployment(t.Context(), &rds.DeleteBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: &a.RDS.Deployments()[0].ID}))
	})).want(api.Upgraded, "warning old-blue-kept")
}

func TestSwitchoverIsSetBesideTheUpgradeInPlace(t *testing.T) {
	t.Parallel()
	r := open(t, builtIn("blue-green")).run(builtIn("blue-green").Request).want(api.Upgraded)
	if o := r.Outage; o.Seconds < 13 || o.Seconds > 150 || o.InPlaceSeconds < 48*60 || o.InPlaceSeconds > 53*60 {
		t.Errorf("a switchover of 72 seconds and an upgrade of 50 minutes are given as %+v", o)
	}
}
