package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/api"
)

const tunedMySQL = `instances: [{id: app, engine: mysql, version: "8.0.40", parameterGroup: own, replicas: [{id: read, parameterGroup: reports}, {id: plain}]}]
parameterGroups: [{name: own, parameters: {long_query_time: "2"}}, {name: reports, parameters: {long_query_time: "60"}}]
`

func TestNoSettingIsLostSilently(t *testing.T) {
	const password = "optionGroups: [{name: agent, options: [{name: OEM_AGENT, settings: {AGENT_REGISTRATION_PASSWORD: secret, OMS_HOST: oms}}]}]"
	var between []string
	for i := range 25 {
		between = append(between, fmt.Sprintf("f%d: '1'", i))
	}
	bluesValues := func(t *testing.T, r execution) {
		equal(t, list(r.truth("app").ParameterGroup, r.truth("plain").ParameterGroup), list("own", "default.mysql8.0"))
		r.wantSettings("read", "long_query_time", "60")
		equal(t, r.callsOf("ModifyDBParameterGroup"), nil)
	}
	tell(t, map[string]story{
		"a ready group lacks values": {
			account: bluePostgres[:len(bluePostgres)-2] + ", {name: ready, family: postgres16, parameters: {work_mem: '128'}}]",
			request: to("16.8", major, "parameterGroup: ready"), sent: list("ModifyDBInstance app 16.8"),
			findings: list("warning setting-not-kept rds.logical_replication", "warning setting-not-kept work_mem 65536 128"),
		},
		"the green of a minor gets the default group": {account: tunedMySQL + "behaviour: {greenGetsDefaults: true, greenReplicasGetDefaults: true}", request: greenMinor, then: bluesValues},
		"green's replicas get the primary's group":    {account: tunedMySQL, request: greenMinor, then: bluesValues},
		"a replica's group is regenerated": {
			account: bluePostgres + "behaviour: {replicaGroupRegenerated: true}", request: to("16.8", major), sent: list("ModifyDBInstance app 16.8"),
			then: func(_ *testing.T, r execution) { r.wantSettings("read", "work_mem", "65536") },
		},
		"a masked password blocks": {
			account: mysql("optionGroup: agent") + password, request: to("8.4.7", major), outcome: api.Refused,
			findings: list("blocker option-unsupported AGENT_REGISTRATION_PASSWORD optionGroup"), then: wroteNothing,
		},
		"it is left out with consent": {
			account: mysql("optionGroup: agent") + password, request: to("8.4.7", major, "dropParameters: [AGENT_REGISTRATION_PASSWORD]"), sent: list("ModifyDBInstance app 8.4.7"),
			then: func(t *testing.T, r execution) {
				equal(t, r.group("us-east-1", r.truth("app").OptionGroup).Options[0].Settings, map[string]string{"OMS_HOST": "oms"})
			},
		},
		"parameters that go together": {
			account: mysql("parameterGroup: own") + "parameterGroups: [{name: own, parameters: {enforce_gtid_consistency: 'ON', gtid-mode: 'ON', " + strings.Join(between, ", ") + "}}]",
			request: to("8.4.7", major), sent: list("ModifyDBInstance app 8.4.7"),
			then: func(t *testing.T, r execution) {
				equal(t, len(r.group("us-east-1", r.truth("app").ParameterGroup).Parameters), 27)
			},
		},
		"SQL Server's dynamic parameters": {
			account: strings.Replace(sqlServer, "catalogue: {", "catalogue: {parameters: [{name: fill, static: true}], ", 1) + "parameterGroups: [{name: own, parameters: {maxdop: '4', fill: '80'}}]",
			request: to("16.00.4185.3.v1", major), sent: list("ModifyDBInstance app 16.00.4185.3.v1"),
			then: func(_ *testing.T, r execution) { r.wantSettings("app", "maxdop", "4", "fill", "80") },
		},
	})
}

func TestARerunReplacesARegeneratedGroup(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, bluePostgres+"behaviour: {replicaGroupRegenerated: true}"))
	a.runUntil(to("16.8", major), entering("RestoreSettings"))
	a.run(to("16.8", major))
	a.wantSettings("read", "work_mem", "65536")
}

func TestGreenIsComparedWithBlueBeforeTheSwitchover(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, mysql("parameterGroup: own")+eventsOn))
	a.runUntil(greenMinor, func(execution) bool {
		if len(a.accepted("CreateBlueGreenDeployment")) > 0 {
			must(a.sdk().ModifyDBParameterGroup(t.Context(), &rds.ModifyDBParameterGroupInput{DBParameterGroupName: new("own"), Parameters: []types.Parameter{
				{ParameterName: new("long_query_time"), ParameterValue: new("7"), ApplyMethod: types.ApplyMethodImmediate},
			}}))
		}
		return false
	}).want(api.Refused, "blocker green-settings-differ long_query_time")
	a.run(greenMinor).want(api.Upgraded)
	a.wantSettings("app", "event_scheduler", "ON", "long_query_time", "7")
}
