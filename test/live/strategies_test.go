//go:build external

package live

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const products = "CREATE TABLE products (id int PRIMARY KEY, name varchar(20)); INSERT INTO products VALUES (1, 'tea'), (2, 'milk');"

func TestNoAcknowledgedRowIsLost(t *testing.T) {
	t.Parallel()
	strategies := map[string]string{"in-place": `"strategy": "in-place"`, "rehearsed": `"rehearse": "first"`, "blue-green": `"strategy": "blue-green"`}
	short := []string{"postgres/in-place", "mysql/in-place"} // the tests of the way back and of queries take the other strategies
	for _, e := range []engine{postgres, mysql, auroraPostgres, auroraMySQL} {
		for strategy, field := range strategies {
			t.Run(e.name+"/"+strategy, func(t *testing.T) {
				if !slices.Contains(short, e.name+"/"+strategy) {
					skipIfShort(t)
				}
				t.Parallel()
				a := e.open(t, products)
				audit := a.write()
				result := a.upgrade(field, withSQL)
				wantOutcome(t, result, api.Upgraded)
				audit(e.major(1))
				app := a.connect("app")
				app.want("SELECT count(*) FROM products", "2")
				if result.Findings.Has(api.CheckSkipped) || result.Findings.Has(api.AnalyzeIncomplete) {
					t.Errorf("the workflow did not get into the database: %+v", result.Findings)
				}
				if e.isPostgres() {
					app.want("SELECT count(*) FROM pg_stats WHERE tablename = 'products'", "2")
				}
				if strategy == "rehearsed" && !slices.ContainsFunc(a.RDS.Upgrades(), func(u simulator.Upgrade) bool { return u.CopyOf == "app" }) {
					t.Error("no copy was upgraded")
				}
				if strategy == "blue-green" {
					old := a.connect("app-old1")
					old.want("SELECT version()", e.major(0))
					old.wantError("DELETE FROM products", "read-only")
				}
			})
		}
	}
}

func TestAMinorLosesNoRow(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for _, strategy := range []string{"in-place", "blue-green"} {
		for _, e := range []engine{postgres, mysql} {
			t.Run(e.name+"/"+strategy, func(t *testing.T) {
				t.Parallel()
				e.from, e.to = map[bool]string{true: "13.20", false: "8.0.42"}[e.isPostgres()], e.from
				a := e.open(t, products)
				audit := a.write()
				session, err := a.connect("app").Conn(t.Context())
				check(t, err)
				wantOutcome(t, a.upgrade(`"strategy": "`+strategy+`"`), api.Upgraded)
				audit(e.major(0))
				if session.PingContext(t.Context()) == nil {
					t.Error("a connection outlived the outage")
				}
			})
		}
	}
}

func TestGreenTakesASecondMajorWithoutLosingItsPlace(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	engines(t, "postgresql-15")
	a := postgres.open(t, products, `catalogue: {versions: [{engine: postgres, version: "13.22", targets: ["15.14"]}, {engine: postgres, version: "15.14", targets: ["17.6"]}]}`)
	audit := a.write()
	result := a.upgrade(`"strategy": "blue-green"`)
	wantOutcome(t, result, api.Upgraded)
	audit(postgres.major(1))
	if len(result.Route) != 2 {
		t.Errorf("the route is %v, want two hops", result.Route)
	}
}

func TestARealFailureLeavesProductionAsItWas(t *testing.T) {
	t.Parallel()
	for field, outcome := range map[string]api.Outcome{
		`"strategy": "in-place"`: api.Failed, `"rehearse": "first"`: api.Refused, `"strategy": "blue-green"`: api.Failed,
	} {
		t.Run(field, func(t *testing.T) {
			if !strings.Contains(field, "in-place") {
				skipIfShort(t)
			}
			t.Parallel()
			a := postgres.open(t, products+"CREATE TABLE hooks (id int PRIMARY KEY, f regproc); CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (1);")
			audit := a.write()
			result := a.upgrade(field)
			wantOutcome(t, result, outcome)
			if !result.Findings.Has("reg-data-types") {
				t.Errorf("the cause is not among %+v", result.Findings)
			}
			audit(postgres.major(0))
			app := a.connect("app")
			a.await("blue is rid of the deployment's slots", func() bool { return app.value("SELECT count(*) FROM pg_replication_slots") == "0" })
			a.await("no deployment is left", func() bool { return len(a.RDS.Deployments()) == 0 })
			app.exec("UPDATE keyless SET n = 2")
		})
	}
}

func TestALogicalSlotFailsThePrecheckWithNoDowntime(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	a := postgres.open(t, "SELECT pg_create_logical_replication_slot('cdc', 'pgoutput')")
	session, err := a.connect("app").Conn(t.Context())
	check(t, err)
	result := a.upgrade()
	wantOutcome(t, result, api.Failed)
	if !result.Findings.Has("logical-replication-slots") {
		t.Errorf("the cause is not among %+v", result.Findings)
	}
	check(t, session.PingContext(t.Context()))
}
