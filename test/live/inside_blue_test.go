//go:build external

package live

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

const blueGreen = `"strategy": "blue-green"`

// wantFinding requires a finding of a code that names some objects, and returns it.
func wantFinding(t *testing.T, result api.Result, severity api.Severity, code api.Code, objects ...string) api.Finding {
	t.Helper()
	for _, f := range result.Findings {
		if f.Severity == severity && f.Code == code && (objects == nil || slices.Equal(f.Objects, objects)) {
			return f
		}
	}
	t.Fatalf("no %s %s names %v: %+v", severity, code, objects, result.Findings)
	return api.Finding{}
}

// beforeTask has something happen ahead of each task of an action.
func (a account) beforeTask(action sqltask.Action, happen func(sqltask.Task)) {
	run := a.Workflow.SQL
	a.Workflow.SQL = func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		if task.Action == action {
			happen(task)
		}
		return run(ctx, task)
	}
}

func TestBlueGreenRefusesWhatItWouldLoseOrBreak(t *testing.T) {
	t.Parallel()
	a := postgres.open(t, products+`
		CREATE TABLE keyless AS SELECT 1 AS n;
		CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
		CREATE TABLE whole (n int); ALTER TABLE whole REPLICA IDENTITY FULL;
		CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parted DEFAULT;
		CREATE UNLOGGED TABLE cache AS SELECT 1 AS n;
		SELECT lo_from_bytea(0, 'scan');
		SELECT pg_create_logical_replication_slot('cdc', 'pgoutput');`)
	refused := a.upgrade(blueGreen, withSQL)
	wantOutcome(t, refused, api.Refused)
	wantFinding(t, refused, api.Blocker, "data-left-behind", "pg_largeobject", "public.cache")
	checked, _ := exec.CommandContext(t.Context(), "stepup", "check", "--dsn", "postgres://master:master-password@"+a.state("app").Endpoint, "--to", "17", "--strategy", "blue-green").Output()
	for _, f := range refused.Findings.Blockers() {
		if !strings.Contains(string(checked), "blocker "+string(f.Code)) {
			t.Errorf("stepup check lacks %s:\n%s", f.Code, checked)
		}
	}
	app := a.connect("app")
	for _, f := range []api.Finding{
		wantFinding(t, refused, api.Blocker, "table-without-replica-identity", "public.deferred", "public.keyless"),
		wantFinding(t, refused, api.Blocker, "logical-replication-slots", "cdc"),
	} {
		for line := range strings.Lines(f.Fix) {
			if strings.HasSuffix(strings.TrimSpace(line), ";") {
				app.exec(line)
			}
		}
	}

	var greenHadStatistics bool
	a.beforeTask(sqltask.CheckBlue, func(sqltask.Task) {
		for _, db := range a.RDS.Databases() {
			if db.Source == "app" {
				app.exec("UPDATE keyless SET n = n + 1")
				greenHadStatistics = a.connect(db.ID).value("SELECT count(*) FROM pg_stats WHERE tablename = 'products'") == "2"
			}
		}
	})
	upgraded := a.upgrade(blueGreen, withSQL, `"leaveBehind": ["app.public.cache", "pg_largeobject"]`)
	wantOutcome(t, upgraded, api.Upgraded)
	wantFinding(t, upgraded, api.Warning, "data-left-behind", "pg_largeobject", "public.cache")
	if app.want("SELECT n FROM keyless", "2"); !greenHadStatistics {
		t.Error("green had no statistics before the switchover")
	}
}

func TestBlueIsCheckedAgainBeforeTheSwitchover(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, products)
	a.beforeTask(sqltask.AnalyzeGreen, func(sqltask.Task) {
		a.connect("app").exec("SELECT pg_create_logical_replication_slot('cdc', 'pgoutput')")
	})
	result := a.upgrade(blueGreen, withSQL)
	wantOutcome(t, result, api.Refused)
	wantFinding(t, result, api.Blocker, "logical-replication-slots", "cdc")
	a.connect("app").want("SELECT version()", postgres.major(0))
}

func TestAuroraMySQLsDatabaseNamedTmpNeedsConsent(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := auroraMySQL.open(t, "CREATE DATABASE tmp;")
	wantFinding(t, a.upgrade(blueGreen, withSQL, `"dryRun": true`), api.Blocker, "data-left-behind", "tmp")
	wantOutcome(t, a.upgrade(blueGreen, withSQL, `"dryRun": true`, `"leaveBehind": ["tmp"]`), api.Planned)
}
