package acceptance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	precheckLog     = "error/pg_upgrade_precheck.log"
	precheckHeading = "The instance could not be upgraded from 15.10.R1 to 16.8.R1 because of following reasons.\n"
	slotsReason     = "- The instance could not be upgraded because it has one or more logical replication slots. Please drop all logical replication slots and try again.\n"
	slotsLog        = precheckHeading + slotsReason
)

// failsWith rolls the first upgrade back, and leaves a log.
func failsWith(name, text string) string {
	return fmt.Sprintf("faults: {upgrades: [{count: 1, logs: [{name: %q, text: %q}]}]}\n", name, text)
}

func failWithLog(t *testing.T, name, text string) execution {
	t.Parallel()
	scenario := parse(t, aurora)
	scenario.Faults.Upgrades = []simulator.UpgradeFault{{Reason: "Upgrade prechecks failed.", Logs: []simulator.LogFile{{Name: name, Text: text}}}}
	return open(t, brisk(scenario)).run(to("16.8", major))
}

func TestACauseBeyondTheFirstMegabyteIsFound(t *testing.T) {
	padding := strings.Repeat(strings.Repeat("-", 999)+"\n", 1500)
	failWithLog(t, precheckLog, precheckHeading+padding+slotsReason+padding).want(api.Failed, "blocker logical-replication-slots")
}

func TestACauseAfterOneGiantLineIsFound(t *testing.T) {
	failWithLog(t, precheckLog, precheckHeading+strings.Repeat("-", 3<<20)+"\n"+slotsReason).want(api.Failed, "blocker logical-replication-slots")
}

func TestObjectsThatDoNotFitTheStateAreCounted(t *testing.T) {
	const columns = 40_000
	var log strings.Builder
	log.WriteString("In database: shop\n")
	for i := range columns {
		fmt.Fprintf(&log, "  public.%s_%d.handler\n", strings.Repeat("t", 50), i)
	}
	r := failWithLog(t, "error/tables_using_reg.txt.{timestamp}", log.String()).want(api.Failed, "blocker reg-data-types")
	found := where(r.Findings, func(f api.Finding) bool { return f.Code == "reg-data-types" })[0]
	equal(t, len(found.Objects)+found.ObjectsOmitted, columns)
}

func TestOnlyThisAttemptsRecordCounts(t *testing.T) {
	stale := func(ago string) string {
		return instance(fmt.Sprintf("logs: [{name: %q, text: %q, ago: %s}], events: [{message: %q, ago: %[3]s}]",
			precheckLog, slotsLog, ago, "Database instance is in a state that cannot be upgraded: Upgrade prechecks failed."))
	}
	tell(t, map[string]story{
		"a failure of seconds ago does not fail a success": {account: stale("5s"), request: to("16.8", major, "snapshot: false"), sent: list("ModifyDBInstance app 16.8")},
		"yesterday's log does not explain today's rollback": {
			account: stale("24h") + "faults: {upgrades: [{}]}", request: to("16.8", major),
			outcome: api.Failed, findings: list("warning no-upgrade-log"), sent: list("ModifyDBInstance app 16.8"),
			then: func(t *testing.T, r execution) { equal(t, r.Findings.Has("logical-replication-slots"), false) },
		},
		"a log that cannot be read is said to be so": {
			account: postgres + "faults: {upgrades: [{}], calls: [{kind: access-denied, action: DescribeDBLogFiles}]}", request: to("16.8", major),
			outcome: api.Failed, findings: list("warning check-skipped DescribeDBLogFiles"), sent: list("ModifyDBInstance app 16.8"),
		},
		"the log is on the writer, whichever instance that is": {
			account: cluster("instances: [{id: z}, {id: a}]") + failsWith(precheckLog, slotsLog), request: to("16.8", major),
			outcome: api.Failed, findings: list("blocker logical-replication-slots"), sent: list("ModifyDBCluster app 16.8"),
		},
	})
}

func TestDiagnoseDatabaseExplainsTheLastAttempt(t *testing.T) {
	t.Parallel()
	a := open(t, parse(t, aurora+failsWith(precheckLog, slotsLog)))
	diagnose := func(id string, wantFound bool) api.Findings {
		findings, found, err := a.Workflow.DiagnoseDatabase(t.Context(), database.Ref{ID: id, Region: "us-east-1"})
		if err != nil || found != wantFound {
			t.Fatalf("diagnosing %s: found %v, error %v", id, found, err)
		}
		return findings
	}
	wantFindings(t, diagnose("nothing", false), "blocker database-not-found")
	wantFindings(t, diagnose("app", true), "warning no-upgrade-log")

	a.run(to("16.8", major)).want(api.Failed)
	a.wait(48 * time.Hour)
	wantFindings(t, diagnose("app", true), "blocker logical-replication-slots app")
	wantFindings(t, diagnose("app-1", true), "blocker logical-replication-slots")

	a.run(to("16.8", major)).want(api.Upgraded)
	equal(t, diagnose("app", true).Blockers(), nil)
}
