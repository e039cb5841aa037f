//go:build external

package live

import (
	"context"
	"database/sql"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/cli"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
	"github.com/stepup-rds/stepup/test/servertest"
	"github.com/stepup-rds/stepup/test/writer"
)

var workspace *server.Workspace

// withWorkspace makes the workspace only in the process that runs the tests, and not in those that stand for stepup.
type withWorkspace struct{ *testing.M }

func (m withWorkspace) Run() int {
	var err error
	if workspace, err = server.NewWorkspace(); err != nil {
		log.Fatal(err)
	}
	defer workspace.Close()
	return m.M.Run()
}

func TestMain(m *testing.M) {
	testscript.Main(withWorkspace{m}, map[string]func(){"stepup": func() { os.Exit(cli.Main()) }})
}

// engines returns the folder of installations, or skips a test whose own are not listed.
func engines(t *testing.T, needed ...string) string {
	t.Helper()
	listed := strings.Fields(os.Getenv(servertest.Variable))
	for _, name := range needed {
		if !slices.ContainsFunc(listed, func(dir string) bool { return filepath.Base(dir) == name }) {
			t.Skipf("%s does not list %s", servertest.Variable, name)
		}
	}
	return filepath.Dir(listed[0])
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("left to make livetest")
	}
}

// An engine is a major upgrade of a live database called app.
type engine struct {
	name, from, to string
	installations  [2]string
	// parameters are those that blue/green needs.
	parameters string
}

var (
	postgres       = engine{"postgres", "13.22", "17.6", [2]string{"postgresql-13", "postgresql-17"}, `{rds.logical_replication: "1"}`}
	mysql          = engine{"mysql", "8.0.43", "8.4.6", [2]string{"mysql-8.0", "mysql-8.4"}, `{binlog_format: ROW}`}
	auroraPostgres = engine{"aurora-postgresql", "13.20", "17.6", postgres.installations, postgres.parameters}
	auroraMySQL    = engine{"aurora-mysql", "5.7.mysql_aurora.2.12.5", "8.0.mysql_aurora.3.10.1", [2]string{"mysql-5.7", "mysql-8.0"}, mysql.parameters}
)

func (e engine) isPostgres() bool { return strings.Contains(e.name, "postgres") }

// major returns what SELECT version() has in it on the first installation (0) or the second (1).
func (e engine) major(i int) string {
	if _, major, _ := strings.Cut(e.installations[i], "-"); e.isPostgres() {
		return "PostgreSQL " + major + "."
	}
	return strings.TrimPrefix(e.installations[i], "mysql-") + "."
}

// open starts the engine's database with a setup script. More is further lines of the scenario.
func (e engine) open(t *testing.T, setup string, more ...string) account {
	t.Helper()
	groups, databases := "parameterGroups", "instances"
	if strings.HasPrefix(e.name, "aurora") {
		groups, databases = "clusterParameterGroups", "clusters"
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "setup.sql"), []byte(setup), 0o600))
	scenario, err := simulator.Parse([]byte(strings.Join(append(more, "formatVersion: 1",
		groups+": [{name: app, parameters: "+e.parameters+"}]",
		databases+`: [{id: app, engine: `+e.name+`, version: "`+e.from+`", parameterGroup: app, live: {setup: setup.sql}}]`), "\n")))
	check(t, err)
	return start(t, e, scenario, dir)
}

// An account is a simulated AWS account with real servers, and the workflow in it.
type account struct {
	*local.World
	engine
	t   *testing.T
	api *rds.Client
}

func start(t *testing.T, e engine, scenario simulator.Scenario, setupDir string) account {
	t.Helper()
	world, err := local.StartWorld(t.Context(), scenario, simulator.Servers{Engines: engines(t, e.installations[:]...), SetupDir: setupDir, Workspace: workspace})
	check(t, err)
	t.Cleanup(world.RDS.Close)
	return account{world, e, t, rds.NewFromConfig(local.SimulatedConfig(scenario, world.RDS))}
}

const withSQL = `"sql": {"secretArn": "arn:aws:secretsmanager:us-east-1:123456789012:secret:app"}`

// upgrade runs the workflow to the engine's target. Fields are further ones of the request, in JSON.
func (a account) upgrade(fields ...string) api.Result {
	a.t.Helper()
	request := strings.Join(append(fields, `"database": "app"`, `"targetVersion": "`+a.to+`"`, `"allowMajor": true`), ", ")
	ending, err := a.Execute(a.t.Context(), []byte("{"+request+"}"))
	check(a.t, err)
	return ending.Result
}

func wantOutcome(t *testing.T, result api.Result, outcome api.Outcome) {
	t.Helper()
	if result.Outcome != outcome {
		t.Fatalf("the outcome is %s, want %s: %+v", result.Outcome, outcome, result.Findings)
	}
}

// state returns the simulator's record of a database, which is empty if there is none of that name.
func (a account) state(id string) simulator.DatabaseState {
	for _, db := range a.RDS.Databases() {
		if db.ID == id {
			return db
		}
	}
	return simulator.DatabaseState{}
}

// await lets simulated time pass until something holds.
func (a account) await(what string, holds func() bool) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), 2*time.Minute)
	defer cancel()
	for !holds() {
		if time.Sleep(2 * time.Millisecond); a.Clock.Sleep(ctx, 10*time.Second) != nil {
			a.t.Fatalf("gave up waiting until %s: %+v %+v", what, a.RDS.Databases(), a.RDS.Deployments())
		}
	}
}

func (a account) awaitAvailable(id string) {
	a.t.Helper()
	a.await(id+" is available", func() bool { return a.state(id).Status == "available" })
}

// A client is the master user at an endpoint. Each statement has a connection of its own.
type client struct {
	*sql.DB
	t *testing.T
}

func (a account) connect(id string) client {
	a.t.Helper()
	db, err := writer.Open(a.isPostgres(), a.state(id).Endpoint, "app")
	check(a.t, err)
	db.SetMaxIdleConns(0)
	a.t.Cleanup(func() { _ = db.Close() })
	return client{db, a.t}
}

func (c client) exec(statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		_, err := c.ExecContext(c.t.Context(), statement)
		check(c.t, err)
	}
}

// value returns a query's one value, or its error.
func (c client) value(query string) string {
	var value sql.NullString
	if err := c.QueryRowContext(c.t.Context(), query).Scan(&value); err != nil {
		return "error: " + err.Error()
	}
	return value.String
}

func (c client) want(query, prefix string) {
	c.t.Helper()
	if got := c.value(query); !strings.HasPrefix(got, prefix) {
		c.t.Errorf("%s gives %q, want %q", query, got, prefix)
	}
}

func (c client) wantError(statement, words string) {
	c.t.Helper()
	if _, err := c.ExecContext(c.t.Context(), statement); err == nil || !strings.Contains(err.Error(), words) {
		c.t.Errorf("%s gives the error %v, want one with %q", statement, err, words)
	}
}

// write starts a client that writes to app. The function stops it, and fails the test unless every
// acknowledged row is there, on a server of the given version.
func (a account) write() (audit func(version string)) {
	a.t.Helper()
	db := a.connect("app").DB
	db.SetMaxIdleConns(1)
	w, err := writer.Start(a.t.Context(), db)
	check(a.t, err)
	return func(version string) {
		a.t.Helper()
		found, err := w.Finish(a.t.Context())
		if err != nil || found.Found != found.Acknowledged || !strings.HasPrefix(found.Version, version) {
			a.t.Errorf("the client found %+v, %v; want every row, on %s", found, err, version)
		}
		a.t.Logf("%+v", found)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ok returns a function that takes a call's results, and fails the test on its error.
func ok(t *testing.T) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		check(t, err)
	}
}
