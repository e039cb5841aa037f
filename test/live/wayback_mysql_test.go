//go:build external

package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

const (
	// variedMySQL has more than one range of each kind of key, values that versions might print differently, and an event that writes.
	variedMySQL = products + "CREATE DATABASE `odd */ ``name`; CREATE TABLE `odd */ ``name`.notes (id serial);" + `
		CREATE TABLE digits (n int); INSERT INTO digits VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9);
		CREATE TABLE orders (id int AUTO_INCREMENT PRIMARY KEY, price float, doubled double AS (price * 2), at timestamp DEFAULT now(), doc json, flag bit(3), place point);
		INSERT INTO orders (id, price) SELECT 1 + a.n + 10 * b.n + 100 * c.n + 1000 * d.n + 10000 * e.n, a.n / 3 FROM digits a, digits b, digits c, digits d, digits e WHERE e.n < 2;
		UPDATE orders SET doc = '{"a": [1, "b"], "c": "a value that is longer"}', flag = 5, place = point(1, 2) WHERE id < 3;
		CREATE TABLE names (name varchar(40) CHARACTER SET latin1 PRIMARY KEY); INSERT INTO names SELECT concat('é''', id) FROM orders WHERE id < 11000;
		CREATE TABLE hashes (hash binary(16) PRIMARY KEY); INSERT INTO hashes SELECT unhex(md5(id)) FROM orders WHERE id < 11000;
		CREATE VIEW cheap AS SELECT * FROM products WHERE id < 2;
		CREATE TABLE ticks (id serial);
		CREATE EVENT tick ON SCHEDULE EVERY 1 SECOND DISABLE DO INSERT INTO ticks VALUES ();`
	retention = "SELECT ifnull(value, 'none') FROM mysql.rds_configuration"
	runEvents = "event_scheduler: 'ON'"
)

var (
	mysqlWithEvents = mysql.with(runEvents)
	// backTo57 gives green a collation that 5.7 has.
	backTo57 = auroraMySQL.with(runEvents + ", character_set_server: utf8mb4, collation_server: utf8mb4_general_ci")
)

func (e engine) with(parameters string) engine {
	e.parameters = strings.TrimSuffix(e.parameters, "}") + ", " + parameters + "}"
	return e
}

func (a account) afterTask(action sqltask.Action, happen func()) {
	run := a.Workflow.SQL
	a.Workflow.SQL = func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		answer, err := run(ctx, task)
		if task.Action == action {
			happen()
		}
		return answer, err
	}
}

// repeatTasks does each piece of SQL work twice, as happens when a function dies after it.
func (a account) repeatTasks() {
	run := a.Workflow.SQL
	a.Workflow.SQL = func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		_, _ = run(ctx, task)
		return run(ctx, task)
	}
}

// eventually waits in real time, which is what a server's events and replication go by.
func (c client) eventually(query, value string) {
	c.t.Helper()
	for began := time.Now(); c.value(query) != value && time.Since(began) < 10*time.Second; {
		time.Sleep(50 * time.Millisecond)
	}
	c.want(query, value)
}

func TestMySQLThereAndBackLosesNoRow(t *testing.T) {
	t.Parallel()
	for name, e := range map[string]engine{"8.0 to 8.4": mysqlWithEvents, "aurora 5.7 to 8.0": backTo57} {
		t.Run(name, func(t *testing.T) {
			if e != mysqlWithEvents {
				skipIfShort(t)
			}
			t.Parallel()
			a := e.open(t, variedMySQL+"CALL mysql.rds_set_configuration('binlog retention hours', 2);")
			app, audit := a.connect("app"), a.write()
			// Blue has the event enabled, and the first run is after the switchover.
			app.exec("ALTER EVENT tick ON SCHEDULE EVERY 1 SECOND STARTS now() + INTERVAL 1 DAY ENABLE")
			upgraded := a.upgrade(blueGreen, withSQL, wayBack)
			if wantOutcome(t, upgraded, api.Upgraded); upgraded.WayBack.Kind != api.ByReplication || upgraded.Findings.Has(api.WayBackBestEffort) != (e == backTo57) {
				t.Fatalf("the way back is %+v: %+v", upgraded.WayBack, upgraded.Findings)
			}
			old := a.connect("app-old1")
			app.want("SELECT version()", e.major(1))
			app.want(retention, "24")
			if e == backTo57 {
				old.want("SELECT status FROM information_schema.events", "SLAVESIDE_DISABLED")
			} else {
				old.wantError("DELETE FROM products", "read-only")
			}
			app.exec("INSERT INTO orders (id, price) VALUES (50000, 0.1)", "DELETE FROM orders WHERE id = 50000", "UPDATE orders SET price = 1 WHERE id % 1000 = 0",
				"ALTER TABLE products ADD price int", "TRUNCATE digits", "CREATE DATABASE later", "CREATE TABLE later.notes (id serial)", "INSERT INTO later.notes VALUES ()",
				"ALTER EVENT tick ON SCHEDULE EVERY 1 SECOND STARTS now()", "CREATE EVENT never ON SCHEDULE EVERY 1 SECOND DISABLE DO DELETE FROM products")
			const everything = "SELECT concat_ws(' ', sum(crc32(concat_ws(id, price, at, doc))), (SELECT count(*) FROM digits), (SELECT count(*) FROM later.notes), (SELECT count(price) FROM products)) FROM orders"
			before := app.value(everything)
			app.eventually("SELECT count(*) > 0 FROM ticks", "1")
			if news := a.sweep(); !strings.Contains(news, "follows it") {
				t.Errorf("the sweep says: %s", news)
			}

			open, err := app.BeginTx(t.Context(), nil)
			check(t, err)
			ok(t)(open.ExecContext(t.Context(), "DELETE FROM products"))
			var ticks string
			a.afterTask(sqltask.StopWrites, func() {
				app.wantError("INSERT INTO later.notes VALUES ()", "read only")
				if open.Commit() == nil {
					t.Error("a transaction that was open at the stop has been committed")
				}
				old.want("SELECT count(*) FROM information_schema.schemata WHERE schema_name = 'later'", "1")
				if e != backTo57 {
					old.want("SELECT count(*) FROM information_schema.schemata_extensions WHERE options <> ''", "0")
				}
				ticks = app.value("SELECT count(*) FROM ticks")
			})
			reverted := a.revert()
			wantOutcome(t, reverted, api.Reverted)
			audit(e.major(0))
			app.want(everything, before)
			app.exec("INSERT INTO orders (price) VALUES (1)", "INSERT INTO `odd */ ``name`.notes VALUES ()")
			if e != backTo57 { // 5.7 forgets a deleted row's id at every restart
				app.want("SELECT max(id) FROM orders", "50001")
			}
			app.want(retention, "2")
			app.want("SELECT count(*) FROM information_schema.processlist WHERE user = 'system user'", "0")
			app.eventually("SELECT count(*) > "+ticks+" FROM ticks", "1")
			app.want("SELECT count(*) FROM products", "2")
			aside := a.connect(wantFinding(t, reverted, api.Warning, api.SetAsideKept).Resource)
			aside.want("SELECT version()", e.major(1))
			aside.want("SELECT count(*) FROM information_schema.events WHERE status = 'ENABLED'", "0")
			aside.want("SELECT value = 2 FROM mysql.rds_configuration", "1")
			aside.wantError("DELETE FROM products", "read only")
		})
	}
}

// One installation stands for both minors, so here the stop of writes does reach old blue.
func TestAuroraMySQLGoesBackFromAMinorThoughGreenRefusesCallsAndTasksAreRepeated(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	e := engine{auroraMySQL.name, "8.0.mysql_aurora.3.09.0", auroraMySQL.to, [2]string{"mysql-8.0", "mysql-8.0"}, mysql.parameters}
	a := e.open(t, products, "behaviour: {greenRefusesRetention: true}")
	a.repeatTasks()
	app, audit := a.connect("app"), a.write()
	upgraded := a.upgrade(blueGreen, withSQL, wayBack)
	if wantOutcome(t, upgraded, api.Upgraded); !slices.ContainsFunc(upgraded.Findings, func(f api.Finding) bool { return strings.Contains(f.Summary, "done after the switchover") }) {
		t.Errorf("the findings are %+v", upgraded.Findings)
	}
	app.want(retention, "24")
	a.connect("app-old1").wantError("DELETE FROM products", "read only")
	app.exec("ALTER TABLE products ADD price int", "CREATE DATABASE later")
	reverted := a.revert()
	wantOutcome(t, reverted, api.Reverted)
	audit(e.major(0))
	app.exec("UPDATE products SET price = 1", "CREATE TABLE later.notes (n int)")
	a.connect(wantFinding(t, reverted, api.Warning, api.SetAsideKept).Resource).want(retention, "none")
}

// inOneSession runs statements that depend on each other's settings.
func (c client) inOneSession(statements ...string) {
	c.t.Helper()
	conn, err := c.Conn(c.t.Context())
	check(c.t, err)
	defer func() { _ = conn.Close() }()
	for _, statement := range statements {
		ok(c.t)(conn.ExecContext(c.t.Context(), statement))
	}
}

// skipAhead has old blue go on from where production is now.
func (a account) skipAhead() {
	a.t.Helper()
	var file, position, unused string
	statement := map[string]string{"8.0.": "SHOW MASTER STATUS", "8.4.": "SHOW BINARY LOG STATUS"}[a.major(1)]
	check(a.t, a.connect("app").QueryRowContext(a.t.Context(), statement).Scan(&file, &position, &unused, &unused, &unused))
	a.connect("app-old1").exec("CALL mysql.rds_stop_replication", fmt.Sprintf("CALL mysql.rds_set_external_master('127.0.0.1', %s, 'master', 'master-password', '%s', %s, %t)",
		strings.TrimPrefix(a.state("app").Endpoint, "127.0.0.1:"), file, position, a.major(0) != "5.7."), "CALL mysql.rds_start_replication")
}

// Each trap stops replication. The master user cannot set a tagged GTID, and sets what changes the binary log's format only through the group.
func TestEachMySQLTrapEndsInARefusalOrInEqualData(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	type trap struct{ parameter, on, off, statement string }
	const (
		user       = "CREATE USER ann IDENTIFIED WITH caching_sha2_password BY 'secret-of-ann'"
		compressed = "UPDATE docs SET doc = json_object('a', 1, 'b', repeat('c', 500))"
		partial    = "UPDATE docs SET doc = json_set(doc, '$.a', 2)"
	)
	formats := []trap{{"binlog_transaction_compression", "1", "0", compressed}, {"binlog_row_value_options", "PARTIAL_JSON", "0", partial}}
	const settable = "binlog_transaction_compression: '0', binlog_row_value_options: '0'"
	for _, c := range []struct {
		engine
		stop, pass []trap
	}{
		{
			mysql.with(settable),
			[]trap{{statement: "ANALYZE TABLE products UPDATE HISTOGRAM ON name AUTO UPDATE"}, {statement: "GRANT FLUSH_PRIVILEGES ON *.* TO bob"}},
			append([]trap{{statement: "CREATE ROLE clerk"}, {statement: user}}, formats...),
		},
		{
			engine{"mysql", "5.7.44", "8.0.43", backTo57.installations, backTo57.parameters}.with(settable),
			append([]trap{{statement: "SET NAMES utf8mb4"}, {statement: "CREATE ROLE clerk"}, {statement: user}}, formats...), nil,
		},
	} {
		t.Run(c.from, func(t *testing.T) {
			t.Parallel()
			a := c.withWayBack(t, products+`CREATE USER bob; CREATE TABLE counter (n int); INSERT INTO counter VALUES (0);
				CREATE TABLE docs (id int PRIMARY KEY, doc json); INSERT INTO docs VALUES (1, json_object('a', 1, 'b', repeat('b', 500)));`)
			app := a.connect("app")
			set := func(parameter, value string) {
				if parameter != "" {
					before := app.value("SELECT @@global." + parameter)
					a.setParameter(a.state("app").ParameterGroup, parameter, value, types.ApplyMethodImmediate)
					a.await(parameter+" has changed", func() bool { return app.value("SELECT @@global."+parameter) != before })
				}
			}
			spring := func(trap trap) {
				set(trap.parameter, trap.on)
				app.inOneSession(trap.statement, "UPDATE counter SET n = 1", "UPDATE counter SET n = 0")
				set(trap.parameter, trap.off)
			}
			for _, trap := range c.stop {
				spring(trap)
				if news := a.sweep(); !strings.Contains(news, "is stuck") || !strings.Contains(news, "thread has stopped") || strings.Contains(news, "IDENTIFIED") {
					t.Errorf("after %s the sweep says: %s", trap.statement, news)
				}
				refused := a.revert()
				wantOutcome(t, refused, api.Refused)
				wantFinding(t, refused, api.Blocker, api.WritesLost, "app-old1")
				if a.skipAhead(); !strings.Contains(a.sweep(), "follows it") {
					t.Fatalf("old blue does not follow again after %s", trap.statement)
				}
			}
			if c.pass == nil { // the updates were skipped
				wantFinding(t, a.revert(), api.Blocker, api.WritesLost, "app.`docs`")
				return
			}
			for _, trap := range c.pass {
				spring(trap)
			}
			wantOutcome(t, a.revert(), api.Reverted)
			app.want("SELECT doc FROM docs", `{"a": 2, "b": "ccc`)
		})
	}
}

func TestAMySQLRevertRefusesRowsThatDifferAndOpensProductionAgain(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := backTo57.withWayBack(t, variedMySQL)
	app, old := a.connect("app"), a.connect("app-old1")
	app.exec("CREATE DATABASE archive")
	old.exec("UPDATE orders SET price = price + 0.0000003 WHERE id = 15002", "UPDATE names SET name = upper(name) WHERE name LIKE '%''9999'", "DELETE FROM hashes ORDER BY hash DESC LIMIT 1")
	wantFinding(t, a.revert(), api.Blocker, api.WritesLost, "app.`hashes`", "app.`names`", "app.`orders`")
	app.exec("TRUNCATE orders", "TRUNCATE names", "TRUNCATE hashes")

	a.beforeTask(sqltask.StopWrites, func(sqltask.Task) { old.exec("CREATE TABLE IF NOT EXISTS stray (n int)") })
	refused := a.revert()
	wantOutcome(t, refused, api.Refused)
	if f := wantFinding(t, refused, api.Blocker, api.WritesLost); !slices.Contains(f.Objects, "only on old blue: table app.stray BASE TABLE InnoDB") {
		t.Errorf("the table is not named: %+v", f)
	}
	app.exec("INSERT INTO products VALUES (3, 'jam')")
	old.eventually("SELECT count(*) FROM products", "3")
}

func TestAGreenWhoseLogTheOldVersionCannotReadIsNotSwitchedTo(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := auroraMySQL.with("character_set_server: utf8mb4").open(t, products)
	if f := wantFinding(t, a.upgrade(blueGreen, withSQL, wayBack), api.Blocker, api.WayBackUnsupported); !strings.Contains(f.Summary, "collation_server") {
		t.Errorf("the finding is %+v", f)
	}
	a.connect("app").want("SELECT version()", auroraMySQL.major(0))
}

func TestMySQLsWayBackEndsWithoutHurtingProduction(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := mysql.withWayBack(t, products+"CREATE DATABASE archive; ALTER SCHEMA archive READ ONLY = 1;")
	app, run := a.connect("app"), a.Workflow.SQL
	a.Workflow.SQL = func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		task.CapMB = 1
		return run(ctx, task)
	}
	app.exec("CREATE TABLE scans AS SELECT repeat('x', 2000000) AS scan")
	a.sweep()
	app.want("SELECT value = 1 FROM mysql.rds_configuration", "1")
	a.connect("app-old1").exec("CALL mysql.rds_stop_replication")
	if news := a.sweep(); !strings.Contains(news, "more than 1 MB of binary log") {
		t.Errorf("the sweep says: %s", news)
	}
	app.want(retention, "none")
	app.exec("UPDATE products SET name = 'lost'")

	wantFinding(t, a.revert(), api.Blocker, api.WritesLost)
	wantOutcome(t, a.revert(acceptLoss), api.Reverted)
	app.want("SELECT name FROM products WHERE id = 1", "tea")
	app.exec("INSERT INTO products VALUES (3, 'jam')")
	app.wantError("CREATE TABLE archive.more (n int)", "read only")
}
