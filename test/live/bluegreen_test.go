//go:build external

package live

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	metrics "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

func (a account) deployment() simulator.DeploymentState { return a.RDS.Deployments()[0] }

func (a account) awaitDeployment(status string) {
	a.t.Helper()
	a.await("the deployment is "+status, func() bool { return a.deployment().Status == status })
}

func (a account) createDeployment() {
	a.t.Helper()
	ok(a.t)(a.api.CreateBlueGreenDeployment(a.t.Context(), &rds.CreateBlueGreenDeploymentInput{
		BlueGreenDeploymentName: new("trial"), Source: new(a.state("app").ARN), TargetEngineVersion: &a.to,
	}))
}

// makeGreen returns green's name, once it is ready for a switchover.
func (a account) makeGreen() string {
	a.t.Helper()
	a.createDeployment()
	a.awaitDeployment("AVAILABLE")
	check(a.t, a.Clock.Sleep(a.t.Context(), 10*time.Minute))
	databases := a.RDS.Databases()
	return databases[slices.IndexFunc(databases, func(db simulator.DatabaseState) bool { return db.Source == "app" })].ID
}

func (a account) switchOver() {
	a.t.Helper()
	ok(a.t)(a.api.SwitchoverBlueGreenDeployment(a.t.Context(), &rds.SwitchoverBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: new(a.deployment().ID)}))
}

func (a account) events(id string) (messages string) {
	out, err := a.api.DescribeEvents(a.t.Context(), &rds.DescribeEventsInput{SourceIdentifier: &id, SourceType: types.SourceTypeDbInstance, Duration: new(int32(20000))})
	check(a.t, err)
	for _, e := range out.Events {
		messages += *e.Message + "\n"
	}
	return messages
}

func (a account) slotLag() float64 {
	now := a.Clock.Now()
	out, err := cloudwatch.NewFromConfig(local.SimulatedConfig(simulator.Scenario{}, a.RDS)).GetMetricStatistics(a.t.Context(), &cloudwatch.GetMetricStatisticsInput{
		Namespace: new("AWS/RDS"), MetricName: new("OldestReplicationSlotLag"), StartTime: new(now.Add(-time.Minute)), EndTime: &now, Period: new(int32(60)),
		Dimensions: []metrics.Dimension{{Name: new("DBInstanceIdentifier"), Value: new("app")}}, Statistics: []metrics.Statistic{metrics.StatisticMaximum},
	})
	check(a.t, err)
	return *out.Datapoints[0].Maximum
}

func TestLogicalReplicationHasItsRealLimits(t *testing.T) {
	t.Parallel()
	a := postgres.open(t, products+`
		CREATE TABLE keyless AS SELECT 1 AS n;
		CREATE UNLOGGED TABLE cache AS SELECT 1 AS n;
		SELECT lo_from_bytea(0, 'scan');`)
	name := a.makeGreen()
	blue, green := a.connect("app"), a.connect(name)
	green.want("SELECT version()", postgres.major(1))
	green.wantError("DELETE FROM products", "read-only")
	green.want("SELECT (SELECT count(*) FROM cache) + (SELECT count(*) FROM pg_largeobject_metadata)", "0")
	blue.wantError("UPDATE keyless SET n = 2", "replica identity")

	// While a lock on green holds the apply worker up, the lag grows by what blue writes.
	lock, err := green.BeginTx(t.Context(), nil)
	check(t, err)
	ok(t)(lock.ExecContext(t.Context(), "SET TRANSACTION READ WRITE; LOCK products"))
	blue.exec("INSERT INTO products SELECT n, 'bulk' FROM generate_series(3, 50000) n", "VACUUM ANALYZE", "CREATE TEMP TABLE scratch (n int)")
	a.await("the lag shows", func() bool { return a.slotLag() > 1<<20 })
	check(t, lock.Rollback())
	a.await("green has caught up", func() bool { return a.slotLag() < 1<<16 && green.value("SELECT count(*) FROM products") == "50000" })
	if status := a.deployment().Status; status != "AVAILABLE" {
		t.Fatalf("without any DDL, the deployment is %s", status)
	}

	blue.exec("ALTER TABLE products ADD price int", "UPDATE products SET price = 5 WHERE id = 1")
	a.awaitDeployment("INVALID_CONFIGURATION")
	green.wantError("SELECT price FROM products", "does not exist")
}

func TestASwitchoverIsUndoneIfGreenCannotCatchUp(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, products)
	blue, green := a.connect("app"), a.connect(a.makeGreen())
	green.exec("BEGIN READ WRITE; INSERT INTO products VALUES (3, 'conflict'); COMMIT")
	blue.exec("INSERT INTO products VALUES (3, 'jam')")
	a.switchOver()
	a.await("the switchover is undone", func() bool { return a.RDS.SwitchoversUndone() == 1 })
	blue.exec("INSERT INTO products VALUES (4, 'oats')")
	blue.want("SELECT version()", postgres.major(0))
}

func TestASubscriberCannotBeBlue(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, `CREATE SUBSCRIPTION feed CONNECTION 'host=/nowhere' PUBLICATION feed WITH (connect = false); ALTER SUBSCRIPTION feed ENABLE;`)
	a.createDeployment()
	a.awaitDeployment("INVALID_CONFIGURATION")
	if events := a.events("app"); !strings.Contains(events, "external replication") {
		t.Errorf("the events are %q", events)
	}
}

func TestOldBlueOpensAsRDSDoes(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, e := range []engine{postgres, auroraPostgres} {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			a := e.open(t, products)
			a.makeGreen()
			a.switchOver()
			a.awaitDeployment("SWITCHOVER_COMPLETED")
			old := a.connect("app-old1")
			a.reboot(map[engine]string{postgres: "app-old1", auroraPostgres: "app-1-old1"}[e])
			old.wantError("DELETE FROM products", "read-only")
			if e == postgres {
				a.setParameter("app", "default_transaction_read_only", "0", types.ApplyMethodPendingReboot)
				a.reboot("app-old1")
			} else {
				ok(t)(a.api.DeleteBlueGreenDeployment(t.Context(), &rds.DeleteBlueGreenDeploymentInput{BlueGreenDeploymentIdentifier: new(a.deployment().ID)}))
				a.await("the deployment is gone", func() bool { return len(a.RDS.Deployments()) == 0 })
			}
			old.exec("DELETE FROM products")
		})
	}
}

func TestOldBlueFollowsMySQLFromTheSwitchoversCoordinates(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := mysql.open(t, products)
	app := a.connect("app")
	app.exec("CALL mysql.rds_set_configuration('binlog retention hours', 24)")
	app.wantError("CALL mysql.rds_set_configuration('binlog retention hours', 169)", "168")
	app.wantError("SET GLOBAL read_only = 0", "SUPER")
	green := a.makeGreen()
	a.connect(green).wantError("DELETE FROM products", "read-only")
	a.switchOver()
	a.awaitDeployment("SWITCHOVER_COMPLETED")
	app.want("SELECT value FROM mysql.rds_configuration", "24")
	app.exec("INSERT INTO products VALUES (3, 'jam')")

	at := regexp.MustCompile(`Binary log coordinates in green environment after switchover: file (\S+) and position (\d+)`).FindStringSubmatch(a.events(green))
	if at == nil {
		t.Fatalf("the events of green are %q", a.events(green))
	}
	port, err := strconv.Atoi(strings.TrimPrefix(a.state("app").Endpoint, "127.0.0.1:"))
	check(t, err)
	old := a.connect("app-old1")
	old.exec(fmt.Sprintf("CALL mysql.rds_set_external_master('127.0.0.1', %d, 'master', 'master-password', '%s', %s, 1)", port, at[1], at[2]), "CALL mysql.rds_start_replication")
	a.await("old blue has the new row", func() bool { return old.value("SELECT count(*) FROM products") == "3" })
	old.exec("CALL mysql.rds_stop_replication", "CALL mysql.rds_reset_external_master")
	app.wantError("CALL mysql.rds_reset_external_master", "does not exist")
	app.exec("CALL mysql.rds_reset_external_source")
}
