package acceptance

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
)

func replicated(engine, version, replicas string) string {
	return "instances: [{id: app, engine: " + engine + ", version: '" + version + "', replicas: " + replicas + "}]\n"
}

const (
	near  = "[{id: copy}]"
	far   = "[{id: copy, region: us-west-2}]"
	chain = "[{id: copy, replicas: [{id: leaf}]}]"
)

func TestInstanceTopologies(t *testing.T) {
	const oracle = "19.0.0.0.ru-2025-10.rur-2025-10.r1"
	tell(t, map[string]story{
		"MySQL minor, leaves first": {
			account: replicated("mysql", "8.0.40", chain), request: to("8.0.44"), then: inOrder("leaf", "copy", "app"),
			sent: list("ModifyDBInstance leaf 8.0.44", "ModifyDBInstance copy 8.0.44", "ModifyDBInstance app 8.0.44"),
		},
		"MySQL major, replica first, across regions": {
			account: replicated("mysql", "8.0.40", far), request: to("8.4.7", major), then: inOrder("copy", "app"),
			sent: list("ModifyDBInstance copy 8.4.7", "ModifyDBInstance app 8.4.7"),
		},
		"MySQL with a replica a major ahead": {
			account: replicated("mysql", "8.0.40", "[{id: copy, version: '8.4.3'}]"), request: to("8.4.7", major),
			sent: list("ModifyDBInstance copy 8.4.7", "ModifyDBInstance app 8.4.7"),
		},
		"MariaDB major, replica first": {
			account: replicated("mariadb", "10.6.16", near), request: to("10.11", major), then: inOrder("copy", "app"),
			sent: list("ModifyDBInstance copy 10.11.13", "ModifyDBInstance app 10.11.13"),
		},
		"PostgreSQL minor, replica first, across regions": {
			account: replicated("postgres", "15.10", far), request: to("15.12"), then: inOrder("copy", "app"),
			sent: list("ModifyDBInstance copy 15.12", "ModifyDBInstance app 15.12"),
		},
		"PostgreSQL minor, leaves first": {
			account: replicated("postgres", "15.10", chain), request: to("15.12"), then: inOrder("leaf", "copy", "app"),
			sent: list("ModifyDBInstance leaf 15.12", "ModifyDBInstance copy 15.12", "ModifyDBInstance app 15.12"),
		},
		"PostgreSQL major and then minor": {
			account: replicated("postgres", "14.12", near), request: to("16.8", major),
			sent: list("ModifyDBInstance app 16.3", "ModifyDBInstance copy 16.8", "ModifyDBInstance app 16.8"),
		},
		"PostgreSQL major would end a replica in another region": {
			account: replicated("postgres", "15.10", far), request: to("16.8", major),
			outcome: api.Refused, findings: list("blocker replica-would-end copy abandonReplicas"), then: wroteNothing,
		},
		"PostgreSQL major ends that replica with consent": {
			account: replicated("postgres", "15.10", far), request: to("16.8", major, "abandonReplicas: [copy]"),
			outcome: api.Unfinished, findings: list("blocker replica-broken copy"), sent: list("ModifyDBInstance app 16.8"),
		},
		"PostgreSQL major takes that replica along after all": {
			account: replicated("postgres", "15.10", far) + "behaviour: {crossRegionReplicas: upgraded}",
			request: to("16.8", major, "abandonReplicas: [copy]"), sent: list("ModifyDBInstance app 16.8"),
		},
		"PostgreSQL major with a cascade": {
			account: replicated("postgres", "15.10", chain), request: to("16.8", major), outcome: api.Refused, findings: list("blocker cascading-replica leaf"),
		},
		"Oracle replicas follow, across regions": {
			account: replicated("oracle-ee", "12.1.0.2.v8", far), request: to("19", major), sent: list("ModifyDBInstance app " + oracle),
		},
		"SQL Server replicas are RDS's to do": {
			account: replicated("sqlserver-ee", "15.00.4236.7.v1", near), request: to("latest-minor"), sent: list("ModifyDBInstance app 15.00.4430.1.v1"),
		},
		"Db2": {
			account: replicated("db2-se", "11.5.9.0.sb00000000.r1", "[]"), request: to("latest-minor"), sent: list("ModifyDBInstance app 11.5.9.0.sb00042449.r1"),
		},
		"Multi-AZ instance": {account: instance("multiAZ: true"), request: to("16.8", major), sent: list("ModifyDBInstance app 16.8")},
	})
}

func TestClusterTopologies(t *testing.T) {
	const (
		binlog  = "clusters: [{id: app, engine: aurora-mysql, version: 5.7.mysql_aurora.2.12.5, replicas: " + far + "}]\n"
		multiAZ = "clusters: [{id: app, engine: postgres, version: '15.10', readReplicas: " + near + "}]\n"
	)
	tell(t, map[string]story{
		"Aurora readers come with the cluster": {account: aurora, request: to("16.8", major), sent: list("ModifyDBCluster app 16.8")},
		"Serverless v2":                        {account: cluster("serverlessV2: {min: 0.5, max: 16}"), request: to("16.8", major), sent: list("ModifyDBCluster app 16.8")},
		"Aurora replica cluster, minor": {
			account: binlog, request: to("2.12.6"), then: inOrder("copy", "app"),
			sent: list("ModifyDBCluster copy 5.7.mysql_aurora.2.12.6", "ModifyDBCluster app 5.7.mysql_aurora.2.12.6"),
		},
		"Aurora replica cluster, major": {
			account: binlog, request: to("3.08.2", major), findings: list("warning binlog-replica"), then: inOrder("copy", "app"),
			sent: list("ModifyDBCluster copy 8.0.mysql_aurora.3.08.2", "ModifyDBCluster app 8.0.mysql_aurora.3.08.2"),
		},
		"Multi-AZ DB cluster, minor": {
			account: multiAZ, request: to("15.12"), sent: list("ModifyDBInstance copy 15.12", "ModifyDBCluster app 15.12"), then: inOrder("copy", "app"),
		},
		"Multi-AZ DB cluster, major, would end its replica": {
			account: multiAZ, request: to("16.8", major), outcome: api.Refused, findings: list("blocker replica-would-end copy"),
		},
		"Multi-AZ DB cluster, major, with consent": {
			account: multiAZ, request: to("16.8", major, "abandonReplicas: [copy]"),
			outcome: api.Unfinished, findings: list("blocker replica-broken copy"), sent: list("ModifyDBCluster app 16.8"),
		},
		"Multi-AZ DB cluster, major, with a custom group": {
			account: "clusters: [{id: app, engine: mysql, version: '8.0.40', parameterGroup: own}]\n" +
				"clusterParameterGroups: [{name: own, parameters: {performance_schema: '1'}}]\nbehaviour: {rebootAfterMajor: true}",
			request: to("8.4.7", major), sent: list("ModifyDBCluster app 8.4.7"),
			then: func(_ *testing.T, r execution) { r.wantSettings("app", "performance_schema", "1") },
		},
	})
}

func TestGlobalTopologies(t *testing.T) {
	const auroraMySQL = "globalClusters: [{id: app, engine: aurora-mysql, version: 8.0.mysql_aurora.3.04.0, members: [{id: east}, {id: eu, region: eu-west-1}]}]\n"
	memberByMember := list("ModifyDBCluster eu 15.12", "ModifyDBCluster west 15.12", "ModifyDBCluster east 15.12")
	tell(t, map[string]story{
		"minor, one at a time": {account: global, request: to("15.12", "secondaries: one-at-a-time"), sent: memberByMember, then: inOrder("eu", "west", "east")},
		"minor, where RDS takes one at a time": {
			account: global + "behaviour: {oneMemberAtATime: true}", request: to("15.12"), then: inOrder("eu", "west", "east"),
			sent: list(memberByMember[0], memberByMember[1]+" InvalidGlobalClusterStateFault", memberByMember[1], memberByMember[2]),
		},
		"minor, managed": {account: global, request: to("15.12", "strategy: managed"), sent: list("ModifyGlobalCluster app 15.12")},
		"major, asked for from another region": {
			account: global, request: to("16.8", major, "region: eu-west-1"), sent: list("ModifyGlobalCluster app 16.8"),
			then: func(t *testing.T, r execution) { equal(t, r.upgradeCalls()[0].Region, "us-east-1") },
		},
		"MySQL minor that RDS takes": {
			account: auroraMySQL, request: to("3.04.4"), findings: list("warning global-minor-may-be-refused"),
			sent: list("ModifyDBCluster eu 8.0.mysql_aurora.3.04.4", "ModifyDBCluster east 8.0.mysql_aurora.3.04.4"),
		},
		"MySQL minor, managed": {account: auroraMySQL, request: to("3.04.4", "strategy: managed"), outcome: api.Refused, findings: list("blocker strategy-unsupported")},
	})
}

func TestUnsupportedDatabasesAreRefusedByName(t *testing.T) {
	stories := map[string]story{}
	for name, account := range map[string]string{
		"Serverless": cluster("serverlessV1: true"),
		"Neptune":    "clusters: [{id: app, engine: neptune, version: 1.2.1.0}]",
		"DocumentDB": "clusters: [{id: app, engine: docdb, version: 5.0.0}]",
		"Custom":     "instances: [{id: app, engine: custom-oracle-ee, version: 19.my_cev1}]",
	} {
		stories[name] = story{
			account: account, request: to("latest-minor"), outcome: api.Refused, findings: list("blocker unsupported-database " + name), then: wroteNothing,
		}
	}
	tell(t, stories)
}
