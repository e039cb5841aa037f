//go:build external

package inspect_test

import (
	"log"
	"slices"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
	"github.com/stepup-rds/stepup/test/servertest"
)

// password is the master user's.
const password = "s3cret-word"

var workspace *server.Workspace

func TestMain(m *testing.M) {
	var err error
	if workspace, err = server.NewWorkspace(); err != nil {
		log.Fatal(err)
	}
	defer workspace.Close()
	m.Run()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func parse(tb testing.TB, dsn string) inspect.Server {
	tb.Helper()
	parsed, err := inspect.ParseDSN(dsn)
	must(tb, err)
	return parsed
}

// version returns the installation of a major version, or skips the test.
func version(tb testing.TB, installed []server.Installation, major string) server.Installation {
	tb.Helper()
	i := slices.IndexFunc(installed, func(i server.Installation) bool { return i.Major == major })
	if i < 0 {
		tb.Skipf("%s does not list version %s", servertest.Variable, major)
	}
	return installed[i]
}

func newCluster(tb testing.TB, i server.Installation, settings ...string) *server.Cluster {
	tb.Helper()
	cluster, err := workspace.NewCluster(tb.Context(), i, settings...)
	must(tb, err)
	tb.Cleanup(cluster.Remove)
	return cluster
}

// startCluster starts PostgreSQL with a user like RDS's master user, who is no superuser.
func startCluster(tb testing.TB, i server.Installation, settings ...string) *server.Cluster {
	tb.Helper()
	cluster := newCluster(tb, i, settings...)
	must(tb, cluster.Start(tb.Context()))
	must(tb, cluster.Run(tb.Context(), "CREATE ROLE master LOGIN CREATEDB CREATEROLE PASSWORD '"+password+"'"))
	return cluster
}

func newInstance(tb testing.TB, i server.Installation) *server.Instance {
	tb.Helper()
	instance, err := workspace.NewInstance(tb.Context(), i)
	must(tb, err)
	tb.Cleanup(instance.Remove)
	return instance
}

func startInstance(tb testing.TB, i server.Installation) *server.Instance {
	tb.Helper()
	return startWithMaster(tb, newInstance(tb, i))
}

// startWithMaster starts MySQL with a user like RDS's master user, who lacks SUPER and FILE.
func startWithMaster(tb testing.TB, instance *server.Instance, options ...string) *server.Instance {
	tb.Helper()
	must(tb, instance.Start(tb.Context(), options...))
	must(tb, instance.Run(tb.Context(), "CREATE USER master IDENTIFIED BY '"+password+"';"+
		"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, RELOAD, PROCESS, REFERENCES, INDEX, ALTER, SHOW DATABASES, LOCK TABLES,"+
		" EXECUTE, REPLICATION CLIENT, CREATE VIEW, SHOW VIEW, CREATE ROUTINE, ALTER ROUTINE, CREATE USER, EVENT, TRIGGER ON *.* TO master"))
	return instance
}

func objectsOf(findings api.Findings) []string {
	var objects []string
	for _, f := range findings {
		objects = append(objects, f.Objects...)
	}
	return sorted(objects)
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
