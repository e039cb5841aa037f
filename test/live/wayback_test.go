//go:build external

package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

const (
	wayBack    = `"wayBack": "24h"`
	acceptLoss = `"acceptLostWrites": true`
	// varied has each kind of table that logical replication treats in its own way, and a second database.
	varied = products + `
		CREATE TABLE "Order lines" (id serial PRIMARY KEY, price numeric, doubled numeric GENERATED ALWAYS AS (price * 2) STORED, at timestamptz DEFAULT now());
		INSERT INTO "Order lines" (price) SELECT n FROM generate_series(1, 25000) n;
		CREATE TABLE whole (n float8); ALTER TABLE whole REPLICA IDENTITY FULL;
		CREATE TABLE parted (id text PRIMARY KEY) PARTITION BY HASH (id); CREATE TABLE part PARTITION OF parted FOR VALUES WITH (modulus 1, remainder 0);
		CREATE TYPE span AS RANGE (subtype = float8);
		CREATE VIEW cheap AS SELECT * FROM products WHERE id < 2;
		CREATE DATABASE "it's another";
		\connect "it's another"
		CREATE TABLE notes (id serial PRIMARY KEY);`
)

var postgres16 = engine{"postgres", "16.8", "17.6", [2]string{"postgresql-16", "postgresql-17"}, postgres.parameters}

// ask runs a request about app's way back.
func (a account) ask(fields ...string) api.Result {
	a.t.Helper()
	ending, err := a.Execute(a.t.Context(), []byte("{"+strings.Join(append(fields, `"database": "app"`), ", ")+"}"))
	check(a.t, err)
	return ending.Result
}

func (a account) revert(fields ...string) api.Result {
	a.t.Helper()
	return a.ask(append(fields, `"revert": true`)...)
}

// withWayBack returns an account whose app has been upgraded, and is followed by its old blue.
func (e engine) withWayBack(t *testing.T, setup string, fields ...string) account {
	t.Helper()
	a := e.open(t, setup)
	wantOutcome(t, a.upgrade(append(fields, blueGreen, withSQL, wayBack)...), api.Upgraded)
	return a
}

func (a account) sweep() string {
	news, err := handlers.Sweep(a.t.Context(), a.Workflow)
	check(a.t, err)
	return strings.Join(news, "\n")
}

func TestThereAndBackLosesNoRow(t *testing.T) {
	t.Parallel()
	for name, e := range map[string]engine{"13 to 17": postgres, "16 to 17": postgres16, "aurora": auroraPostgres} {
		t.Run(name, func(t *testing.T) {
			if e != postgres {
				skipIfShort(t)
			}
			t.Parallel()
			a := e.open(t, varied)
			a.Observe = func(entered asl.Transition) {
				if strings.Contains(string(entered.Input), "master-password") {
					t.Errorf("the state of %s has the password", entered.State)
				}
			}
			audit := a.write()
			upgraded := a.upgrade(blueGreen, withSQL, wayBack)
			if wantOutcome(t, upgraded, api.Upgraded); upgraded.WayBack.Kind != api.ByReplication || upgraded.Findings.Has(api.WayBackBestEffort) {
				t.Fatalf("the way back is %+v: %+v", upgraded.WayBack, upgraded.Findings)
			}
			app := a.connect("app")
			app.want("SELECT version()", e.major(1))
			app.exec(`INSERT INTO "Order lines" (price) VALUES (0.5), (7)`, `UPDATE "Order lines" SET price = 1 WHERE id % 1000 = 0`,
				"INSERT INTO whole VALUES (0.1), (1e-20)", "DELETE FROM whole WHERE n = 0.1", "INSERT INTO parted VALUES ('a')", "TRUNCATE products")
			const everything = `SELECT md5(concat((SELECT string_agg(l::text, '' ORDER BY id) FROM "Order lines" l), (SELECT array_agg(n) FROM whole), ` +
				`(SELECT array_agg(id) FROM parted), (SELECT count(*) FROM products)))`
			before := app.value(everything)
			a.connect("app-old1").wantError("DELETE FROM whole", "read-only")
			if news := a.sweep(); !strings.Contains(news, "follows it") {
				t.Errorf("the sweep says: %s", news)
			}

			reverted := a.revert()
			wantOutcome(t, reverted, api.Reverted)
			audit(e.major(0))
			app.want(everything, before)
			app.want(`INSERT INTO "Order lines" (price) VALUES (1) RETURNING id`, "25003")
			app.want("SELECT count(*) FROM pg_subscription", "0")
			aside := a.connect(wantFinding(t, reverted, api.Warning, api.SetAsideKept).Resource)
			aside.want("SELECT version()", e.major(1))
			aside.want("SELECT count(*) FROM pg_replication_slots", "0")
			aside.wantError("DELETE FROM whole", "read-only")
			wantOutcome(t, a.revert(), api.Unchanged)
		})
	}
}

// Each trap is something that logical replication does not carry, or carries without saying that it failed.
func TestARevertRefusesWhatItWouldLose(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.withWayBack(t, varied+"\n\\connect app\nCREATE UNLOGGED TABLE cache (n int);", `"leaveBehind": ["public.cache"]`)
	app, old := a.connect("app"), a.connect("app-old1")
	onOld := func(statement string) { old.exec("BEGIN READ WRITE; " + statement + "; COMMIT") }
	for _, trap := range []struct {
		spring, clear func()
		names         string
	}{
		{func() { app.exec("CREATE TABLE later AS SELECT 1 AS n", "UPDATE later SET n = 2") }, func() { onOld("CREATE TABLE later (n int)") }, "only on production: relation public.later"},
		{func() {}, func() { app.exec("DROP TABLE later"); onOld("DROP TABLE later") }, "app.public.later"},
		{func() { app.exec("ALTER TABLE products ADD price int", "UPDATE products SET price = 1") }, func() { onOld("ALTER TABLE products ADD price int") }, "products.price"},
		{func() { app.exec("INSERT INTO cache VALUES (1)") }, func() { app.exec("DELETE FROM cache") }, "app.public.cache"},
		{func() { app.exec("SELECT lo_from_bytea(7000, 'scan')") }, func() { app.exec("SELECT lo_unlink(7000)") }, "app.pg_largeobject"},
		{
			func() {
				onOld(`DELETE FROM "Order lines" WHERE id = 12345`)
				app.exec(`UPDATE "Order lines" SET price = 0 WHERE id = 12345`)
			},
			func() { app.exec(`DELETE FROM "Order lines" WHERE id = 12345`) }, `"Order lines"`,
		},
		{func() { app.exec(`UPDATE "Order lines" SET price = 'Infinity' WHERE id = 1`) }, func() {}, "app-old1"},
	} {
		trap.spring()
		refused := a.revert()
		wantOutcome(t, refused, api.Refused)
		if f := wantFinding(t, refused, api.Blocker, api.WritesLost); !strings.Contains(strings.Join(f.Objects, "\n"), trap.names) {
			t.Errorf("%q is not named: %+v", trap.names, f)
		}
		app.exec("UPDATE whole SET n = n")
		trap.clear()
	}
}

func TestProductionIsOpenedAgainIfADifferenceShowsOnlyAfterWritesStop(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.withWayBack(t, products)
	app := a.connect("app")
	a.beforeTask(sqltask.StopWrites, func(sqltask.Task) { app.value("SELECT lo_create(7000)") })
	wantOutcome(t, a.revert(), api.Refused)
	app.exec("INSERT INTO products VALUES (3, 'jam')")

	reverted := a.revert(acceptLoss)
	wantOutcome(t, reverted, api.Reverted)
	wantFinding(t, reverted, api.Warning, api.WritesLost, "app.pg_largeobject")
	app.want("SELECT count(*) FROM products", "3")
}

func TestAClientThatOverridesReadOnlyCannotWriteAfterTheStop(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.withWayBack(t, products)
	app, run := a.connect("app"), a.Workflow.SQL
	a.Workflow.SQL = func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		answer, err := run(ctx, task)
		if task.Action == sqltask.StopWrites {
			app.wantError("BEGIN READ WRITE; DELETE FROM products; COMMIT", "not currently accepting connections")
		}
		return answer, err
	}
	wantOutcome(t, a.revert(), api.Reverted)
}

func TestTheWayBackEndsWithoutHurtingProduction(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, end := range map[string]func(account){
		"kept":    func(a account) { wantOutcome(a.t, a.ask(`"keep": true`), api.Unchanged) },
		"expired": func(a account) { check(a.t, a.Clock.Sleep(a.t.Context(), 25*time.Hour)); a.sweep() },
		"a key is dropped": func(a account) {
			a.connect("app").exec("ALTER TABLE products DROP CONSTRAINT products_pkey")
			a.sweep()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := postgres.withWayBack(t, products+"CREATE TABLE orders (id serial PRIMARY KEY);")
			app := a.connect("app")
			app.want("SHOW max_slot_wal_keep_size", "10GB")
			app.exec("INSERT INTO orders DEFAULT VALUES")
			a.sweep()
			end(a)
			app.want("SELECT (SELECT count(*) FROM pg_replication_slots) + (SELECT count(*) FROM pg_publication WHERE pubname LIKE 'stepup%')", "0")
			app.exec("UPDATE products SET name = 'lost'")
			a.connect("app-old1").wantError("DELETE FROM products", "read-only")

			wantFinding(t, a.revert(), api.Blocker, api.WritesLost)
			wantOutcome(t, a.revert(acceptLoss), api.Reverted)
			app.want("SELECT name FROM products WHERE id = 1", "tea")
			app.want("INSERT INTO orders DEFAULT VALUES RETURNING id", "2")
		})
	}
}

func TestARevertThatIsKilledAtEachStepIsFinishedByTheNext(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, products)
	audit := a.write()
	wantOutcome(t, a.upgrade(blueGreen, withSQL, wayBack), api.Upgraded)
	// Each run dies just after a piece of work that no run has died after yet, and reports nothing.
	died := map[string]bool{}
	var kill context.CancelFunc
	dieAfter := func(what string) {
		if !died[what] {
			died[what] = true
			kill()
		}
	}
	run := a.Workflow.SQL
	a.Workflow.SQL = func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		defer dieAfter(string(task.Action))
		return run(ctx, task)
	}
	a.Observe = func(asl.Transition) {
		if writes := slices.DeleteFunc(a.RDS.Calls(), func(c simulator.Call) bool { return !c.Write }); len(writes) > 0 {
			dieAfter(fmt.Sprint(len(writes), " writes"))
		}
	}
	report := a.Handlers["Report"]
	for range 30 {
		ctx, cancel := context.WithCancel(t.Context())
		kill = cancel
		a.Handlers["Report"] = func(inner context.Context, payload []byte) ([]byte, error) {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return report(inner, payload)
		}
		ending, err := a.Execute(ctx, []byte(`{"database": "app", "revert": true}`))
		if err == nil && ending.Result.Outcome.Succeeded() {
			break
		}
		check(t, a.Clock.Sleep(t.Context(), time.Hour)) // for its lock
	}
	if audit(postgres.major(0)); !died[string(sqltask.StopWrites)] || !died[string(sqltask.Release)] {
		t.Errorf("the runs died after %v", died)
	}
}
