//go:build external

package inspect_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/inspect/queries"
	"github.com/stepup-rds/stepup/test/servertest"
)

// A workload is a case with what it is expected to show.
type workload struct {
	name, setup, statements            string
	Engine, From, To, Expected, SeenBy string
}

func workloads(t *testing.T, from, to string) (fitting []workload) {
	paths, err := filepath.Glob("testdata/workloads/*")
	must(t, err)
	for _, path := range paths {
		text := func(name string) string {
			data, err := os.ReadFile(filepath.Join(path, name))
			must(t, err)
			return string(data)
		}
		w := workload{name: strings.ReplaceAll(filepath.Base(path), "-", "_"), setup: text("setup.sql"), statements: text("workload.sql")}
		if must(t, json.Unmarshal([]byte(text("about.json")), &w)); w.From == from && w.To == to {
			fitting = append(fitting, w)
		}
	}
	return fitting
}

// A side is a running server, with a way to run a script in one of its databases.
type side struct {
	dsn func(database string) string
	run func(database, script string)
}

func startSide(tb testing.TB, major string) side {
	tb.Helper()
	if strings.Contains(major, ".") {
		instance := newInstance(tb, version(tb, servertest.MySQL(), major))
		startWithMaster(tb, instance, "--performance-schema=ON")
		return side{
			func(database string) string { return instance.DSN("master:"+password) + database },
			func(database, script string) {
				must(tb, instance.Run(tb.Context(), "CREATE DATABASE IF NOT EXISTS "+database+"; USE "+database+";\n"+script))
			},
		}
	}
	cluster := startCluster(tb, version(tb, servertest.Postgres(), major), "shared_preload_libraries=pg_stat_statements", "max_parallel_workers_per_gather=0", "autovacuum=off")
	made := map[string]bool{}
	return side{func(database string) string { return cluster.DSN("postgres") + " dbname=" + database }, func(database, script string) {
		if !made[database] {
			made[database] = true
			must(tb, cluster.Run(tb.Context(), "CREATE DATABASE "+database))
		}
		must(tb, cluster.Run(tb.Context(), `\connect `+database+"\n"+script))
	}}
}

func verdictOf(findings api.Findings) string {
	switch {
	case findings.Has(api.QueryBreaks):
		return "breaks"
	case findings.Has(api.QuerySlower):
		return "slower"
	}
	return "harmless"
}

func TestWorkloads(t *testing.T) {
	for _, hop := range [][2]string{{"13", "17"}, {"5.7", "8.0"}, {"8.0", "8.4"}} {
		t.Run(hop[0]+" to "+hop[1], func(t *testing.T) {
			old, upgraded, all := startSide(t, hop[0]), startSide(t, hop[1]), workloads(t, hop[0], hop[1])
			for _, w := range all {
				old.run(w.name, w.setup)
				upgraded.run(w.name, strings.Replace(w.setup, "FUNCTION json_value", `FUNCTION "json_value"`, 1)) // as pg_upgrade quotes it
				before, after := parse(t, old.dsn(w.name)), parse(t, upgraded.dsn(w.name))
				statements, err := before.Dialect().Split(w.statements)
				must(t, err)
				findings, err := inspect.Compare(t.Context(), before, after, statements, true)
				if must(t, err); verdictOf(findings) != w.Expected || !strings.Contains(findings[len(findings)-1].Summary, fmt.Sprintf("Checked %d of %[1]d", len(statements))) {
					t.Errorf("%s should be %s: %+v", w.name, w.Expected, findings)
				}
				t.Logf("%s: %s", w.name, findings[0].Summary)
			}
			compareByStatistics(t, old, upgraded, all)
		})
	}
}

// compareByStatistics runs the workloads on the old server, and finds from its statistics those breaks that a plan shows.
func compareByStatistics(t *testing.T, old, upgraded side, all []workload) {
	if all[0].Engine == "postgres" {
		upgraded.run("statistics", "CREATE EXTENSION pg_stat_statements;")
		old.run("statistics", "CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset();")
	} else {
		old.run("statistics", "TRUNCATE performance_schema.events_statements_summary_by_digest;")
	}
	var want []string
	for _, w := range all {
		if old.run(w.name, w.statements); w.SeenBy == "plan" {
			want = append(want, w.name)
		}
	}
	findings, err := inspect.Compare(t.Context(), parse(t, old.dsn(all[0].name)), parse(t, upgraded.dsn(all[0].name)), nil, false)
	must(t, err)
	var broken []string
	for _, w := range all {
		if slices.ContainsFunc(findings.Blockers(), func(f api.Finding) bool { return strings.Contains(f.Summary, " in "+w.name+",") }) {
			broken = append(broken, w.name)
		}
	}
	coverage := findings[len(findings)-1]
	if t.Log(coverage.Summary); !slices.Equal(broken, want) || coverage.Evidence != nil {
		t.Errorf("by the statistics, %q break, want %q; not checked: %q", broken, want, coverage.Evidence)
	}
}

func TestComparingShowsNoValueAndChangesNothing(t *testing.T) {
	old, upgraded := startSide(t, "13"), startSide(t, "18")
	const schema = `CREATE TABLE people (id serial PRIMARY KEY, email text, doc jsonb); INSERT INTO people (email) SELECT n || '@private.example' FROM generate_series(1, 999) n;
		CREATE FUNCTION "json_value"(doc jsonb, key text) RETURNS text LANGUAGE sql AS 'SELECT doc ->> key';
		CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM people RETURNING 1';`
	old.run("app", schema+"CREATE VIEW numbers AS SELECT id AS n FROM people; ANALYZE;")
	upgraded.run("app", schema+"CREATE VIEW numbers AS SELECT email::int AS n FROM people;")
	statements, err := queries.PostgreSQL.Split(`
		-- for a-private-customer
		SELECT json_value(doc, 'private key') FROM people WHERE email = 'a@private.example' /* private */;
		SELECT max(n) FROM numbers WHERE n > 424242;
		SELECT 'private'::int;
		SELECT count(*) FROM people WHERE email = $$private$$;
		DELETE FROM people; WITH gone AS (DELETE FROM people RETURNING 1) SELECT 1; SELECT wipe(); DROP TABLE people;`)
	must(t, err)
	findings, err := inspect.Compare(t.Context(), parse(t, old.dsn("app")), parse(t, upgraded.dsn("app")), statements, true)
	must(t, err)
	text, err := json.Marshal(findings)
	must(t, err)
	if len(findings.Blockers()) != 2 || strings.Contains(string(text), "private") || strings.Contains(string(text), "424242") || !strings.Contains(string(text), "Run ANALYZE") {
		t.Errorf("got %s", text)
	}
	for _, s := range []side{old, upgraded} {
		s.run("app", "SELECT 1 / (count(*) / 999) FROM people;")
	}
	if _, err := inspect.Compare(t.Context(), parse(t, upgraded.dsn("app")), parse(t, old.dsn("app")), nil, false); err == nil || !strings.Contains(err.Error(), "CREATE EXTENSION") {
		t.Errorf("without statistics, got %v", err)
	}
}

func BenchmarkPlanningStatements(b *testing.B) {
	old, upgraded := startSide(b, "13"), startSide(b, "18")
	for _, s := range []side{old, upgraded} {
		s.run("app", "CREATE TABLE orders (id int PRIMARY KEY, customer int, total numeric); ANALYZE;")
	}
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var file strings.Builder
			for i := range count {
				fmt.Fprintf(&file, "SELECT a.customer, sum(b.total) AS sum%d FROM orders a JOIN orders b USING (id) WHERE a.id > %[1]d GROUP BY 1;\n", i)
			}
			for b.Loop() {
				statements, err := queries.PostgreSQL.Split(file.String())
				must(b, err)
				_, err = inspect.Compare(b.Context(), parse(b, old.dsn("app")), parse(b, upgraded.dsn("app")), statements, false)
				must(b, err)
			}
			if each := b.Elapsed().Seconds() / float64(b.N*count); each > 0.01 {
				b.Errorf("a statement takes %.4f s, and the bar is 10 s for 1,000", each)
			}
		})
	}
}
