//go:build external

package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
	"github.com/stepup-rds/stepup/test/servertest"
)

// expect fails unless a condition holds in a database.
func expect(t *testing.T, cluster *server.Cluster, database, condition string) {
	t.Helper()
	must(t, cluster.Run(t.Context(), `\connect `+database+"\nDO $$ BEGIN ASSERT "+condition+", $q$not so: "+condition+"$q$; END $$"))
}

// shops has tables of the master user's, and others that it may analyze but not read.
const shops = `
	CREATE DATABASE a OWNER master;
	CREATE DATABASE "b b" OWNER master;
	\connect a master
	DO $$ BEGIN
		FOR g IN 1..20 LOOP EXECUTE format('CREATE TABLE "T %s" AS SELECT generate_series(1, 500) AS n', g); END LOOP;
	END $$;
	\connect "b b" postgres
	CREATE TABLE t AS SELECT generate_series(1, 500) AS n;
	CREATE MATERIALIZED VIEW m AS TABLE t;
`

// awaitAnalyzeCounts waits out the statistics collector of versions before 15, which is up to half
// a second behind. Its counts are all that shows of a table that the user may not read.
const awaitAnalyzeCounts = `
	\connect "b b"
	DO $$ BEGIN
		FOR try IN 1..300 LOOP
			EXIT WHEN (SELECT min(analyze_count) FROM pg_stat_user_tables) > 0;
			PERFORM pg_sleep(0.1), pg_stat_clear_snapshot();
		END LOOP;
	END $$;
`

const fullStatistics = "(SELECT count(*) FROM pg_stats WHERE schemaname = 'public' AND array_length(histogram_bounds, 1) = 101)"

func TestAnalyze(t *testing.T) {
	t.Parallel()
	for _, i := range servertest.Postgres() {
		t.Run(i.Major, func(t *testing.T) {
			cluster := startCluster(t, i)
			must(t, cluster.Run(t.Context(), shops+"\\connect postgres\nCREATE TABLE not_ours (n int);"))
			target := parse(t, cluster.DSN("master"))

			// It is interrupted in the second stage, and then starts over.
			ctx, interrupt := context.WithCancel(t.Context())
			cursor, err := inspect.Analyze(ctx, target, inspect.Cursor{}, func(p inspect.Progress) {
				if p.Stage == 2 {
					interrupt()
				}
			})
			if !errors.Is(err, context.Canceled) || cursor.Done {
				t.Fatalf("when interrupted: %+v, %v", cursor, err)
			}
			expect(t, cluster, `"b b"`, "(SELECT count(*) FROM pg_stats WHERE schemaname = 'public') = 2")
			cursor, err = inspect.Analyze(t.Context(), target, inspect.Cursor{}, nil)
			if err != nil || !cursor.Done || cursor.Analyzed != 22 || cursor.Missed != 1 || !strings.Contains(cursor.Reasons[0], "not_ours") {
				t.Fatalf("%+v, %v", cursor, err)
			}
			expect(t, cluster, "a", fullStatistics+" = 20")
			expect(t, cluster, `"b b"`, fullStatistics+" = 2")

			must(t, cluster.Run(t.Context(), awaitAnalyzeCounts))
			_, err = inspect.Analyze(t.Context(), target, inspect.Cursor{}, func(p inspect.Progress) {
				if p.Stage < p.Stages && p.Database != "postgres" {
					t.Errorf("a repeated run makes good statistics rough: %+v", p)
				}
			})
			must(t, err)
		})
	}
}

func TestAnalyzeInSlicesGetsPastASlowTable(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, version(t, servertest.Postgres(), "18"))
	must(t, cluster.Run(t.Context(), shops+`
		CREATE FUNCTION slowly(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n';
		CREATE INDEX ON t (slowly(n));
		CREATE OR REPLACE FUNCTION slowly(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n FROM pg_sleep(600)';
		CREATE TABLE parted (n int) PARTITION BY RANGE (n);
		CREATE TABLE part PARTITION OF parted DEFAULT;
		INSERT INTO parted TABLE t;`))
	saved := []byte("{}")
	var cursor inspect.Cursor
	for calls := 0; !cursor.Done; calls++ {
		var from inspect.Cursor
		must(t, json.Unmarshal(saved, &from))
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		var err error
		cursor, err = inspect.Analyze(ctx, parse(t, cluster.DSN("master")), from, nil)
		cancel()
		if err != nil || calls > 20 {
			t.Fatalf("call %d: %+v, %v", calls, cursor, err)
		}
		saved, err = json.Marshal(cursor)
		must(t, err)
	}
	if missed := objectsOf(cursor.Findings("")); len(missed) != 1 || !strings.HasPrefix(missed[0], "b b: public.t: ") || cursor.Analyzed != 23 {
		t.Errorf("cursor = %+v", cursor)
	}
	expect(t, cluster, `"b b"`, fullStatistics+" = 3")
	expect(t, cluster, "postgres", "NOT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep')")
}

func TestExtensions(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, version(t, servertest.Postgres(), "18"))
	must(t, cluster.Run(t.Context(), `
		CREATE EXTENSION pg_stat_statements VERSION '1.4';
		CREATE DATABASE app OWNER master;
		\connect app master
		CREATE EXTENSION hstore VERSION '1.4';
		CREATE EXTENSION citext;`))
	target := parse(t, cluster.DSN("master"))
	outdated := func(want ...string) {
		t.Helper()
		findings, err := inspect.OutdatedExtensions(t.Context(), target)
		if err != nil || !slices.Equal(objectsOf(findings), want) {
			t.Errorf("outdated: %+v, %v; want %q", findings, err, want)
		}
	}
	outdated("hstore", "pg_stat_statements")
	findings, err := inspect.UpdateExtensions(t.Context(), target)
	if err != nil || !findings.Has("extensions-updated") || !findings.Has("extension-not-updated") {
		t.Errorf("update: %+v, %v", findings, err)
	}
	outdated("pg_stat_statements") // the superuser's
}
