package acceptance

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	closedGroup = "copySecurityGroups: [sg-0c105ed]"
	closed      = "closedSecurityGroups: [sg-0c105ed]\n"
	withCron    = "{rds.logical_replication: '1', shared_preload_libraries: 'pgaudit,pg_cron'}"
	cronJobs    = "work: [subscription, pg_cron]\nparameterGroups: [{name: own, parameters: " + withCron + "}, {name: ready, family: postgres16, parameters: " + withCron + "}]\n"
	eventsOn    = "work: [event]\nparameterGroups: [{name: own, parameters: {event_scheduler: 'ON'}}]\n"
	sqlServer   = "instances: [{id: app, engine: sqlserver-se, version: '15.00.4430.1.v1', parameterGroup: own}]\n" +
		"catalogue: {versions: [{engine: sqlserver-se, version: '15.00.4430.1.v1', targets: ['16.00.4185.3.v1']}, {engine: sqlserver-se, version: '16.00.4185.3.v1'}]}\n"
)

// The promise that every run is held to finds any work that a copy or green has done.
func TestACopyDoesNoneOfProductionsWork(t *testing.T) {
	only := to("16.8", major, rehearseOnly)
	pglogical := instance("parameterGroup: own") + "work: [outside-replication]\nparameterGroups: [{name: own, parameters: {shared_preload_libraries: pglogical}}]\n"
	tell(t, map[string]story{
		"a subscriber on the default group": {account: postgres + "work: [subscription]", request: only, outcome: api.Planned, then: cleanedUp("16.8")},
		"production keeps its own values": {
			account: instance("parameterGroup: own") + cronJobs, request: to("16.8", major, rehearseFirst), sent: list("ModifyDBInstance app 16.8"),
			then: func(_ *testing.T, r execution) {
				r.wantSettings("app", "rds.logical_replication", "1", "shared_preload_libraries", "pgaudit,pg_cron")
			},
		},
		"a ready group":               {account: instance("parameterGroup: own") + cronJobs, request: to("16.8", major, rehearseOnly, "parameterGroup: ready"), outcome: api.Planned},
		"a minor, through a snapshot": {account: instance("parameterGroup: own, backupRetention: 0") + cronJobs, request: to("15.12", rehearseOnly), outcome: api.Planned},
		"an instance's group that overrides the cluster's": {
			account: cluster("instanceParameterGroup: own") + "work: [subscription, pg_cron]\nbehaviour: {newGroupDelay: 4m}\n" +
				"parameterGroups: [{name: own, parameters: {max_logical_replication_workers: '8', shared_preload_libraries: pg_cron}}]",
			request: only, outcome: api.Planned, then: cleanedUp("16.8"),
		},
		"events":                     {account: mysql("parameterGroup: own") + eventsOn, request: to("8.4.7", major, rehearseOnly), outcome: api.Planned, findings: list("warning copy-not-isolated")},
		"events that a major starts": {account: twoHops + "\nwork: [event]\nbehaviour: {eventsOnByDefault: true}", request: to("8.4.7", major, rehearseOnly), outcome: api.Planned},
		"pglogical":                  {account: pglogical, request: only, outcome: api.Refused, findings: list("blocker copy-not-isolated pglogical copySecurityGroups"), then: wroteNothing},
		"pglogical, shut in":         {account: pglogical + closed, request: to("16.8", major, rehearseOnly, closedGroup), outcome: api.Planned},
		"a replica of an outside server": {
			account: mysql("replication: replicating") + "work: [outside-replication]", request: to("8.4.7", major, rehearseOnly),
			outcome: api.Refused, findings: list("blocker copy-not-isolated replication"),
		},
		"SQL Server Agent":          {account: sqlServer + "work: [agent-job]", request: to("16.00.4185.3.v1", major, rehearseOnly), outcome: api.Refused, findings: list("blocker copy-not-isolated")},
		"SQL Server Agent, shut in": {account: sqlServer + closed + "work: [agent-job]", request: to("16.00.4185.3.v1", major, rehearseOnly, closedGroup), outcome: api.Planned},
		"a parameter that RDS has fixed": {
			account: postgres + "work: [subscription]\ncatalogue: {parameters: [{name: max_logical_replication_workers, unmodifiable: true}]}", request: only,
			outcome: api.Refused, findings: list("blocker copy-not-isolated subscriptions"),
		},
	})
}

func TestGreenRunsJobsOnlyOnceItIsProduction(t *testing.T) {
	runsEvents := switchedAnd(func(t *testing.T, r execution) {
		r.wantSettings("app", "event_scheduler", "ON")
		equal(t, r.callsOf("RebootDBInstance"), nil)
	})
	tell(t, map[string]story{
		"events in a minor": {
			account: mysql("parameterGroup: own") + eventsOn, request: greenMinor, findings: list("info green-jobs-paused event_scheduler"),
			then: func(t *testing.T, r execution) {
				runsEvents(t, r)
				equal(t, where(r.callsOf("ModifyDBParameterGroup"), func(c simulator.Call) bool { return c.Params.Get("DBParameterGroupName") == "own" }), nil)
			},
		},
		"events in a major":        {account: mysql("parameterGroup: own") + eventsOn, request: to("8.4.7", major, blueGreen), then: runsEvents},
		"events by default, twice": {account: twoHops + "\nwork: [event]\nbehaviour: {eventsOnByDefault: true}", request: to("8.4.7", major, blueGreen), then: runsEvents},
		"pg_cron in an Aurora major": {
			account: cluster("parameterGroup: own, instances: [{}, {}]") + "work: [pg_cron]\nclusterParameterGroups: [{name: own, parameters: " + withCron + "}]", request: greenMajor,
			then: func(_ *testing.T, r execution) {
				r.wantSettings("app", "rds.logical_replication", "1", "shared_preload_libraries", "pgaudit,pg_cron")
			},
		},
		"events that a global major would start again": {
			account: `globalClusters: [{id: app, engine: aurora-mysql, version: 5.7.mysql_aurora.2.12.5, members: [{parameterGroup: own}, {region: eu-west-1, parameterGroup: own}]}]
clusterParameterGroups: [{name: own, parameters: {binlog_format: ROW, event_scheduler: "ON"}}]
work: [event]
behaviour: {eventsOnByDefault: true}`,
			request: to("8.0.mysql_aurora.3.10.1", major, blueGreen), outcome: api.Refused, findings: list("blocker blue-green-prerequisite events reset"), then: wroteNothing,
		},
		"pg_cron, by its switch": {
			account: instance("parameterGroup: own") + cronJobs + "behaviour: {cronSwitchable: true}", request: greenMajor,
			then: func(t *testing.T, r execution) {
				r.wantSettings("app", "rds.logical_replication", "1", "shared_preload_libraries", "pgaudit,pg_cron", "cron.launch_active_jobs", "1")
				equal(t, r.callsOf("RebootDBInstance"), nil)
			},
		},
		"pg_cron, by a reboot": {
			account: instance("parameterGroup: own") + cronJobs, request: greenMajor, findings: list("warning green-jobs-paused reboot"),
			then: func(_ *testing.T, r execution) {
				r.wantSettings("app", "rds.logical_replication", "1", "shared_preload_libraries", "pgaudit,pg_cron")
			},
		},
	})
}

func TestARerunStartsTheJobsThatAnAbortLeftPaused(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, instance("parameterGroup: own")+cronJobs))
	a.runUntil(greenMajor, func(execution) bool { return len(a.accepted("SwitchoverBlueGreenDeployment")) > 0 })
	a.wait(time.Hour)
	a.run(greenMajor)
	a.wantSettings("app", "rds.logical_replication", "1", "shared_preload_libraries", "pgaudit,pg_cron")
	wroteNothing(t, a.run(greenMajor).want(api.Unchanged))
}
