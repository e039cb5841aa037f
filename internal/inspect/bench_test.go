//go:build external

package inspect_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/test/servertest"
)

// addTables makes tables with a key, a default and a constraint. One in 1,000 blocks the upgrade.
const addTables = `
	DO $$ BEGIN
		FOR n IN %d..%d LOOP
			EXECUTE format('CREATE TABLE t%%s (id int PRIMARY KEY, at timestamptz DEFAULT now(), total int CHECK (total > 0), hook %%s)',
				n, CASE WHEN n %% 1000 = 0 THEN 'regproc' ELSE 'regclass' END);
			IF n %% 200 = 0 THEN COMMIT; END IF;
		END LOOP;
	END $$;
	VACUUM ANALYZE pg_class, pg_attribute, pg_type, pg_constraint, pg_attrdef, pg_index, pg_depend;`

func BenchmarkCheck(b *testing.B) {
	cluster := startCluster(b, version(b, servertest.Postgres(), "16"), "max_locks_per_transaction = 1024", "shared_buffers = 128MB")
	server, made := parse(b, cluster.DSN("master")), 0
	for _, size := range []struct {
		tables int
		limit  time.Duration
	}{{10_000, 5 * time.Second}, {100_000, 50 * time.Second}} {
		b.Run(fmt.Sprintf("%d-tables", size.tables), func(b *testing.B) {
			must(b, cluster.Run(b.Context(), fmt.Sprintf(addTables, made+1, size.tables)))
			made = size.tables
			for b.Loop() {
				findings, err := inspect.Check(b.Context(), server, "18")
				if err != nil || len(findings) != 1 || len(findings[0].Objects) != made/1000 {
					b.Fatalf("%+v, %v", findings, err)
				}
			}
			if each := b.Elapsed() / time.Duration(b.N); each > size.limit {
				b.Errorf("a check takes %s, over the limit of %s", each, size.limit)
			}
		})
	}
}
