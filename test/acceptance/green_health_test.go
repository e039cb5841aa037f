package acceptance

import (
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/fleet"
)

func TestWhatAWSDocuments(t *testing.T) {
	tell(t, map[string]story{
		"an idle source's lag": {account: bluePostgres + "behaviour: {sourceIdle: true}", request: to("15.12", blueGreen, "deadline: 3h"), then: switched},
		"green's storage initializes": {
			account: blueMySQL + "timing: {initialize: 2h}", request: greenMinor,
			then: func(t *testing.T, r execution) {
				equal(t, r.accepted("SwitchoverBlueGreenDeployment")[0].Time.Sub(r.StartedAt) > 2*time.Hour, true)
			},
		},
		"no room for green": {
			account: blueMySQL + "quotas: {DBInstances: {max: 40, used: 39}}", request: greenMinor, outcome: api.Refused,
			findings: list("blocker quota-reached DBInstances"), then: wroteNothing,
		},
		"a Db2 major with a replica": {
			account: `catalogue: {versions: [{engine: db2-se, version: 11.5.9.0.sb00000000.r1, targets: [12.1.2.0.sb00000000.r1]}]}
instances: [{id: app, engine: db2-se, version: 11.5.9.0.sb00000000.r1, replicas: [{id: read}]}]`,
			request: to("12.1.2.0.sb00000000.r1", major), outcome: api.Refused, findings: list("blocker replica-blocks-major read"), then: wroteNothing,
		},
	})
}

func TestACopyIsTimedOnceItsStorageIsLoaded(t *testing.T) {
	t.Parallel()
	r := open(t, parse(t, blueMySQL+"timing: {initialize: 2h}")).run(to("8.0.44", "rehearse: only")).want(api.Planned)
	equal(t, r.RDS.Upgrades()[0].Accepted.Sub(r.StartedAt) > 2*time.Hour, true)
}

const ddlOnBlue = `behaviour: {degradedStaysAvailable: true}
happenings: [{database: app, ddl: true, after: 3h}]
`

func TestADegradedGreenIsRemoved(t *testing.T) {
	t.Parallel()
	r := open(t, parse(t, bluePostgres+ddlOnBlue+"timing: {catchUp: 4h}")).run(greenMajor).want(api.Failed, "blocker green-failed degraded")
	equal(t, len(r.accepted("DeleteBlueGreenDeployment")), 1)
	equal(t, r.callsOf("SwitchoverBlueGreenDeployment"), nil)
}

func (a account) leaveGreen(request []byte) {
	a.runUntil(request, func(execution) bool { return len(a.accepted("CreateBlueGreenDeployment")) > 0 })
	a.wait(4 * time.Hour)
}

func TestAnEarlierGreenThatCannotServeIsReplaced(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		account       string
		first, second []byte
	}{
		"degraded":       {bluePostgres + ddlOnBlue, greenMajor, greenMajor},
		"another target": {blueMySQL + "quotas: {DBInstances: {max: 4}}", to("8.0.42", blueGreen), greenMinor},
	} {
		t.Run(name, func(t *testing.T) {
			a := open(t, parse(t, c.account))
			a.leaveGreen(c.first)
			r := a.run(c.second).want(api.Upgraded)
			equal(t, len(a.accepted("CreateBlueGreenDeployment")), 2)
			equal(t, r.copiesAndGreens(), nil)
		})
	}
}

func TestARerunTellsWhatBlueGreenHasLeft(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, blueMySQL))
	a.leaveGreen(greenMinor)
	a.run(to("8.0.40", blueGreen)).want(api.Unchanged, "warning green-kept --delete-target")
	a.run(greenMinor).want(api.Upgraded)
	a.run(greenMinor).want(api.Unchanged, "warning old-blue-kept app-old1")
	r := must(a.Execute(t.Context(), to("8.0.44", dryRun, "database: app-old1")))
	wantFindings(t, r.Result.Findings, "warning not-production old blue")
}

func TestAFleetLeavesOutAGreen(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, "instances: [{id: app, engine: mysql, version: '8.0.40'}]\nbehaviour: {greenUnlisted: true}"))
	a.leaveGreen(greenMinor)
	result := must(a.ExecuteFleet(t.Context(), []byte(`{"targetVersion": "8.0.44", "dryRun": true, "waves": [{"name": "all", "tags": {"`+api.GreenTag+`": "true"}}]}`))).Result
	equal(t, result.Databases, []fleet.Entry(nil))
	wantFindings(t, result.Findings, "info left-out app-green-")
}

func TestDiagnoseExplainsAFailedDeployment(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, `clusters: [{id: app, engine: aurora-postgresql, version: "15.10",
  events: [{message: "Creation of blue/green deployment failed due to incompatible parameter settings.", category: failure, ago: 1h}]}]`))
	findings, _, err := a.Workflow.DiagnoseDatabase(t.Context(), database.Ref{ID: "app", Region: "us-east-1"})
	equal(t, err, nil)
	equal(t, len(findings), 1)
	equal(t, findings.Blocked() && strings.Contains(findings[0].Fix, "pg_replication_slots"), true)
}
