package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const events = "../../events"

// replay runs a sample request against the built-in scenario of the same name.
func replay(t *testing.T, name string) execution {
	t.Parallel()
	return account{must(local.NewWorld(builtIn(name))), t}.run(must(os.ReadFile(filepath.Join(events, name+".json"))))
}

func (r execution) wantExpected(expect simulator.Expect) {
	r.t.Helper()
	r.want(api.Outcome(expect.Outcome))
	for _, code := range expect.Findings {
		if !r.Findings.Has(api.Code(code)) {
			r.t.Errorf("%s is missing from\n%s", code, listing(r.Findings))
		}
	}
}

func TestEverySampleEndsAsItsScenarioExpects(t *testing.T) {
	t.Parallel()
	for _, file := range must(os.ReadDir(events)) {
		name := strings.TrimSuffix(file.Name(), ".json")
		t.Run(name, func(t *testing.T) {
			scenario := builtIn(name)
			sample := must(os.ReadFile(filepath.Join(events, file.Name())))
			equal(t, json.Valid(sample), true)
			equal(t, must(api.ParseRequest(sample)), must(api.ParseRequest(scenario.Request)))
			replay(t, name).wantExpected(scenario.Expect)
		})
	}
}

func TestIncidentQueuedNotApplied(t *testing.T) {
	r := replay(t, "queued-not-applied").want(api.Upgraded)
	r.wantStates("ValidateTargetVersion", "Prepare", "UpgradeSecondary", "UpgradePrimary", "PollStatus", "CheckUpgradeLogs", "Report", "Succeeded")
	equal(t, r.writes(), list("CreateDBClusterSnapshot us-east-1", "ModifyDBCluster us-east-1"))
	equal(t, r.sent(), list("ModifyDBCluster billing 11.12"))
	equal(t, r.truth("billing-2").Version, "11.12")
}

func TestIncidentSilentRollback(t *testing.T) {
	r := replay(t, "silent-rollback").want(api.Failed, "blocker logical-replication-slots analytics")
	r.wantStates("ValidateTargetVersion", "Prepare", "UpgradeSecondary", "UpgradePrimary", "PollStatus", "CheckUpgradeLogs", "Report", "Failed")
	equal(t, r.sent(), list("ModifyDBCluster analytics 15.3"))
	equal(t, r.attempt("analytics").Outcome, simulator.RolledBack)
	lasting(0, 9*time.Minute)(t, r)
}

func TestIncidentGlobalMinor(t *testing.T) {
	r := replay(t, "global-minor").want(api.Upgraded)
	r.wantStates("ValidateTargetVersion", "Prepare", "UpgradeSecondary", "PollStatus", "UpgradePrimary", "PollStatus", "CheckUpgradeLogs", "Report", "Succeeded")
	equal(t, r.writes(), list("CreateDBClusterSnapshot us-east-2", "ModifyDBCluster us-east-1", "ModifyDBCluster us-west-2", "ModifyDBCluster us-east-2"))
	equal(t, r.attempt("orders-us-east-1").Accepted, r.attempt("orders-us-west-2").Accepted)
	inOrder("orders-us-west-2", "orders-us-east-2")(t, r)
	lasting(0, 16*time.Minute)(t, r)
}

func TestIncidentWrongEngine(t *testing.T) {
	r := replay(t, "wrong-engine").want(api.Upgraded)
	r.wantStates("ValidateTargetVersion", "Prepare", "UpgradeSecondary", "UpgradePrimary", "PollStatus", "CheckUpgradeLogs", "Report", "Succeeded")
	equal(t, r.sent(), list("ModifyDBCluster shop 5.7.mysql_aurora.2.04.6"))
	for _, c := range r.callsOf("DescribeDBEngineVersions") {
		equal(t, c.Params.Get("Engine"), "aurora-mysql")
	}
}

func TestIncidentAccidentalDowngrade(t *testing.T) {
	r := replay(t, "accidental-downgrade").want(api.Unchanged, "warning already-past-target 5.7.17")
	r.wantStates("ValidateTargetVersion", "Report", "Succeeded")
	wroteNothing(t, r)
}
