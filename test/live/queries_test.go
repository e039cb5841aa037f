//go:build external

package live

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local/asl"
)

// withBreakingQuery returns an account whose client has run a statement that PostgreSQL 17 refuses.
func withBreakingQuery(t *testing.T) account {
	e := postgres
	e.parameters = `{rds.logical_replication: "1", shared_preload_libraries: pg_stat_statements}`
	a := e.open(t, products+"CREATE EXTENSION pg_stat_statements;")
	a.connect("app").exec("SELECT checkpoints_timed FROM pg_stat_bgwriter", "SELECT id FROM products WHERE name = 'tea'", "UPDATE products SET name = name WHERE id = 1")
	a.Observe = func(entered asl.Transition) {
		if strings.Contains(string(entered.Input), "'tea'") {
			t.Errorf("the state of %s has a value", entered.State)
		}
	}
	return a
}

func TestARehearsalFindsABreakingQuery(t *testing.T) {
	t.Parallel()
	a := withBreakingQuery(t)
	app := a.connect("app")
	const calls = "SELECT sum(calls) FROM pg_stat_statements WHERE query LIKE '%products%' AND query NOT LIKE '%pg_stat_statements%' AND query NOT LIKE 'EXPLAIN%' AND rows > 0"
	before := app.value(calls)
	refused := a.upgrade(`"rehearse": "first"`, withSQL, `"queries": {}`)
	wantOutcome(t, refused, api.Refused)
	if f := wantFinding(t, refused, api.Blocker, api.QueryBreaks); !strings.Contains(f.Fix, "pg_stat_checkpointer") || len(refused.Findings.Blockers()) != 1 {
		t.Errorf("got %+v", refused.Findings)
	}
	if coverage := wantFinding(t, refused, api.Info, api.QueriesNotChecked); strings.Contains(coverage.Summary, "ran 0 ") {
		t.Errorf("got %+v", coverage)
	}
	app.want("SELECT version()", postgres.major(0))
	app.want(calls, before)
}

func TestGreenFindsABreakingQueryWhichCanBeAccepted(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := withBreakingQuery(t)
	refused := a.upgrade(blueGreen, withSQL, `"queries": {"statements": ["SELECT buffers_backend FROM pg_stat_bgwriter"]}`)
	wantOutcome(t, refused, api.Refused)
	var ids []string
	for _, f := range refused.Findings.Blockers() {
		ids = append(ids, f.Objects...)
	}
	accepted, err := json.Marshal(ids)
	if check(t, err); len(ids) != 2 {
		t.Fatalf("got %+v", refused.Findings)
	}
	upgraded := a.upgrade(blueGreen, withSQL, `"queries": {"acceptBroken": `+string(accepted)+`}`)
	wantOutcome(t, upgraded, api.Upgraded)
	wantFinding(t, upgraded, api.Warning, api.QueryBreaks)
}
