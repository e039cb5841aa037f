package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

func TestSettingsSurviveAMajor(t *testing.T) {
	const outdated = "parameterGroups: [{name: own, parameters: {work_mem: '4096', vacuum_defer_cleanup_age: '5'}}, {name: ready, family: postgres16, parameters: {work_mem: '128'}}]\n"
	own := instance("parameterGroup: own") + outdated
	var many []string
	for i := range 45 {
		many = append(many, fmt.Sprintf("custom.p%d: '%d'", i, i))
	}
	tell(t, map[string]story{
		"each instance gets its own group back": {
			account: tunedAurora, request: to("16.8", major), sent: list("ModifyDBCluster app 16.8"),
			then: func(t *testing.T, r execution) {
				r.wantSettings("app", "shared_preload_libraries", "pgaudit")
				r.wantSettings("app-1", "work_mem", "4096")
				r.wantSettings("app-2", "work_mem", "65536")
				equal(t, r.group("us-east-1", r.truth("app").ParameterGroup).Tags["stepup:database"], r.ARN)
				equal(t, r.group("us-east-1", "shared").Tags, nil)
			},
		},
		"an instance on the default group stays on one": {
			account: cluster("instances: [{parameterGroup: own}, {}]"), request: to("16.8", major), sent: list("ModifyDBCluster app 16.8"),
			then: func(t *testing.T, r execution) {
				equal(t, r.truth("app-2").ParameterGroup, "default.aurora-postgresql16")
			},
		},
		"a global major's reset is repaired in every region": {
			account: tunedGlobal, request: to("16.8", major), sent: list("ModifyGlobalCluster app 16.8"),
			then: func(t *testing.T, r execution) {
				r.wantGlobalTuned()
				equal(t, len(r.callsOf("RebootDBInstance")), 3)
				equal(t, len(where(r.Steps, func(s api.Step) bool { return s.Action == api.RestoreSettings && s.Outage })), 2)
			},
		},
		"a repair that RDS refuses is owed": {
			account: tunedGlobal + "faults: {calls: [{kind: access-denied, action: RebootDBInstance, region: eu-west-1}]}", request: to("16.8", major),
			outcome: api.Unfinished, findings: list("blocker settings-owed eu"), sent: list("ModifyGlobalCluster app 16.8"),
			then: func(_ *testing.T, r execution) { r.wantSettings("east-2", "work_mem", "65536") },
		},
		"a PostgreSQL replica gets its group afterwards": {
			account: instance("replicas: [{id: copy, parameterGroup: own}]") + "parameterGroups: [{name: own, parameters: {work_mem: '4096'}}]",
			request: to("16.8", major), sent: list("ModifyDBInstance app 16.8"),
			then: func(_ *testing.T, r execution) { r.wantSettings("copy", "work_mem", "4096") },
		},
		"across two majors, with options": {
			account: `instances: [{id: app, engine: mysql, version: "5.7.44", parameterGroup: own, optionGroup: audit}]
parameterGroups: [{name: own, parameters: {long_query_time: "2"}}]
optionGroups: [{name: audit, options: [{name: MARIADB_AUDIT_PLUGIN, settings: {SERVER_AUDIT_EVENTS: CONNECT}}]}]`,
			request: to("8.4.7", major), sent: list("ModifyDBInstance app 8.0.46", "ModifyDBInstance app 8.4.7"),
			then: func(t *testing.T, r execution) {
				r.wantSettings("app", "long_query_time", "2")
				equal(t, r.group("us-east-1", r.truth("app").OptionGroup).Options,
					[]simulator.Option{{Name: "MARIADB_AUDIT_PLUGIN", Settings: map[string]string{"SERVER_AUDIT_EVENTS": "CONNECT"}}})
			},
		},
		"more parameters than one call takes": {
			account: instance("parameterGroup: own") + "parameterGroups: [{name: own, parameters: {" + strings.Join(many, ", ") + "}}]",
			request: to("16.8", major), sent: list("ModifyDBInstance app 16.8"),
			then: func(t *testing.T, r execution) {
				equal(t, len(r.group("us-east-1", r.truth("app").ParameterGroup).Parameters), len(many))
			},
		},
		"a parameter that the target lacks blocks": {
			account: own, request: to("16.8", major), outcome: api.Refused, findings: list("blocker parameter-unsupported vacuum_defer_cleanup_age dropParameters"), then: wroteNothing,
		},
		"it is dropped with consent": {
			account: own, request: to("16.8", major, "dropParameters: [vacuum_defer_cleanup_age]"), findings: list("warning parameter-dropped"), sent: list("ModifyDBInstance app 16.8"),
			then: func(_ *testing.T, r execution) { r.wantSettings("app", "work_mem", "4096") },
		},
		"a ready group is used in its place": {
			account: own, request: to("16.8", major, "parameterGroup: ready"), sent: list("ModifyDBInstance app 16.8"),
			then: func(t *testing.T, r execution) {
				r.wantSettings("app", "work_mem", "128")
				equal(t, r.callsOf("CreateDBParameterGroup"), nil)
			},
		},
		"a ready group is of the wrong family": {account: own, request: to("17.6", major, "parameterGroup: ready"), outcome: api.Refused, findings: list("blocker group-unusable postgres17")},
		"a ready group is missing in one region": {
			account: global + "clusterParameterGroups: [{name: ready, family: aurora-postgresql16}]", request: to("16.8", major, "clusterParameterGroup: ready"),
			outcome: api.Refused, findings: list("blocker group-unusable eu-west-1"),
		},
		"a group that cannot be read is not lost": {
			account: own + "faults: {calls: [{kind: access-denied, action: DescribeDBParameters}]}", request: to("16.8", major),
			outcome: api.Refused, findings: list("blocker group-unusable own"),
		},
	})
}

func TestHandBack(t *testing.T) {
	t.Parallel()
	r := open(t, brisk(parse(t, tunedGlobal))).run(to("16.8", major)).want(api.Upgraded)
	values := func(declarations []api.Declaration, kind, id string) map[string]string {
		return where(declarations, func(d api.Declaration) bool { return d.Type == kind && d.Resource == id })[0].Values
	}
	equal(t, values(r.HandBack.Terraform, "aws_rds_global_cluster", "app"), map[string]string{"engine_version": "16.8"})
	equal(t, values(r.HandBack.Terraform, "aws_rds_cluster", "eu"),
		map[string]string{"engine_version": "16.8", "db_cluster_parameter_group_name": r.truth("eu").ParameterGroup})
	equal(t, values(r.HandBack.CloudFormation, "AWS::RDS::DBInstance", "east-2"), map[string]string{"DBParameterGroupName": r.truth("east-2").ParameterGroup})

	contains(t, r.Restore.Commands[0], "restore-db-cluster-from-snapshot", r.ownSnapshots()[0].ID, "--engine-version 15.10", "--db-cluster-parameter-group-name shared")
	contains(t, r.Restore.Commands[1], "create-db-instance", "--db-parameter-group-name oltp")
	contains(t, r.Restore.Loses, "Every write after 2026-05-12T09:0")
}
