//go:build external

package inspect_test

import (
	"testing"

	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/test/servertest"
)

// The function aurora_version is what makes a server pass for Aurora.
func TestAuroraKeepsDrainedSlotsFrom17(t *testing.T) {
	t.Parallel()
	for major, blocked := range map[string]bool{"16": true, "17": false} {
		t.Run(major, func(t *testing.T) {
			cluster := startCluster(t, version(t, servertest.Postgres(), major), "wal_level = logical")
			must(t, cluster.Run(t.Context(), "CREATE FUNCTION aurora_version() RETURNS text LANGUAGE sql AS 'SELECT version()'"))
			must(t, cluster.Run(t.Context(), "SELECT pg_create_logical_replication_slot('cdc', 'pgoutput')"))
			must(t, cluster.Run(t.Context(), "ALTER ROLE master REPLICATION"))
			findings, err := inspect.Check(t.Context(), parse(t, cluster.DSN("master")+" password="+password), "18")
			if err != nil || findings.Blocked() != blocked || !blocked && !findings.Has("logical-slot-unconsumed-wal") {
				t.Errorf("%+v, %v", findings, err)
			}
		})
	}
}
