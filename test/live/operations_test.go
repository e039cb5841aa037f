//go:build external

package live

import (
	"net"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/api"
)

func (a account) setParameter(group, name, value string, method types.ApplyMethod) {
	a.t.Helper()
	ok(a.t)(a.api.ModifyDBParameterGroup(a.t.Context(), &rds.ModifyDBParameterGroupInput{
		DBParameterGroupName: &group, Parameters: []types.Parameter{{ParameterName: &name, ParameterValue: &value, ApplyMethod: method}},
	}))
}

func (a account) reboot(id string) {
	a.t.Helper()
	ok(a.t)(a.api.RebootDBInstance(a.t.Context(), &rds.RebootDBInstanceInput{DBInstanceIdentifier: &id}))
	a.awaitAvailable(id)
}

func (a account) rename(id, to string) {
	a.t.Helper()
	ok(a.t)(a.api.ModifyDBInstance(a.t.Context(), &rds.ModifyDBInstanceInput{DBInstanceIdentifier: &id, NewDBInstanceIdentifier: &to, ApplyImmediately: new(true)}))
	a.awaitAvailable(to)
}

func wantRefused(t *testing.T, endpoint string) {
	t.Helper()
	if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", endpoint); err == nil {
		_ = conn.Close()
		t.Errorf("something still answers at %s", endpoint)
	}
}

func TestParametersReachTheServer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		engine
		show, dynamic, static, started, startedWith string
	}{
		{postgres, "SHOW ", "statement_timeout", "max_connections", "wal_level", "logical"},
		{mysql, "SELECT @@", "long_query_time", "max_connections", "binlog_format", "ROW"},
	} {
		t.Run(c.name, func(t *testing.T) {
			skipIfShort(t)
			t.Parallel()
			c.parameters = `{unknown_to_the_engine: "1", port: "1", shared_preload_libraries: "pg_stat_statements,pg_cron", max_connections: "{Formula}", ` + c.parameters[1:]
			a := c.open(t, "")
			app := a.connect("app")
			app.want(c.show+c.started, c.startedWith)

			a.setParameter("app", c.static, "77", types.ApplyMethodPendingReboot)
			a.setParameter("app", c.dynamic, "4321", types.ApplyMethodImmediate)
			a.await("the dynamic parameter is in effect", func() bool { return (app.value(c.show+c.dynamic) + "    ")[:4] == "4321" })
			if app.value(c.show+c.static) == "77" {
				t.Error("a parameter that was to wait for a reboot is in effect")
			}
			session, err := app.Conn(t.Context())
			check(t, err)
			a.reboot("app")
			app.want(c.show+c.static, "77")
			if session.PingContext(t.Context()) == nil {
				t.Error("a connection outlived the reboot")
			}
		})
	}
}

func TestASnapshotIsRestoredAndGivenTheName(t *testing.T) {
	t.Parallel()
	for _, e := range []engine{postgres, mysql} {
		t.Run(e.name, func(t *testing.T) {
			if !e.isPostgres() {
				skipIfShort(t)
			}
			t.Parallel()
			a, ctx := e.open(t, products), t.Context()
			app, endpoint := a.connect("app"), a.state("app").Endpoint
			ok(t)(a.api.CreateDBSnapshot(ctx, &rds.CreateDBSnapshotInput{DBInstanceIdentifier: new("app"), DBSnapshotIdentifier: new("before")}))
			a.await("the snapshot is available", func() bool { return a.RDS.Snapshots()[0].Status == "available" })
			app.exec("INSERT INTO products VALUES (3, 'jam')")
			ok(t)(a.api.RestoreDBInstanceFromDBSnapshot(ctx, &rds.RestoreDBInstanceFromDBSnapshotInput{DBInstanceIdentifier: new("restored"), DBSnapshotIdentifier: new("before")}))
			a.awaitAvailable("restored")
			a.connect("restored").exec("DELETE FROM products WHERE id = 1")
			app.want("SELECT sum(id) FROM products", "6")

			if _, err := a.api.ModifyDBInstance(ctx, &rds.ModifyDBInstanceInput{DBInstanceIdentifier: new("restored"), NewDBInstanceIdentifier: new("app")}); err == nil {
				t.Error("a name that is in use was accepted")
			}
			a.rename("app", "aside")
			wantRefused(t, endpoint)
			a.rename("restored", "app")
			app.want("SELECT sum(id) FROM products", "2")
			a.connect("aside").want("SELECT sum(id) FROM products", "6")

			own := "127.0.0.1:" + app.value(map[bool]string{true: "SHOW port", false: "SELECT @@port"}[e.isPostgres()])
			ok(t)(a.api.DeleteDBInstance(ctx, &rds.DeleteDBInstanceInput{DBInstanceIdentifier: new("app"), SkipFinalSnapshot: new(true)}))
			a.await("app is gone", func() bool { return a.state("app").ID == "" })
			wantRefused(t, endpoint)
			wantRefused(t, own)
		})
	}
}

func TestTheSnapshotOfAClusterLeadsBackToTheOldVersion(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := auroraPostgres.open(t, products)
	result := a.upgrade()
	wantOutcome(t, result, api.Upgraded)
	snapshot := result.Restore.Snapshot
	a.connect("app-1").want("SELECT version()", postgres.major(1))
	ok(t)(a.api.RestoreDBClusterFromSnapshot(t.Context(), &rds.RestoreDBClusterFromSnapshotInput{
		DBClusterIdentifier: new("back"), SnapshotIdentifier: &snapshot, Engine: &a.name, EngineVersion: &a.from,
	}))
	a.awaitAvailable("back")
	wantRefused(t, a.state("back").Endpoint)
	ok(t)(a.api.CreateDBInstance(t.Context(), &rds.CreateDBInstanceInput{
		DBClusterIdentifier: new("back"), DBInstanceIdentifier: new("back-1"), Engine: &a.name, DBInstanceClass: new("db.r5.large"),
	}))
	a.awaitAvailable("back-1")
	back := a.connect("back")
	back.want("SELECT version()", postgres.major(0))
	back.want("SELECT count(*) FROM products", "2")
}
