package postgres

import (
	"context"
	"errors"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

func (in *inspection) checkTablesWithOIDs(ctx context.Context) error {
	if !in.Crosses(1200) {
		return nil
	}
	return in.report(ctx, api.Blocker, "tables-with-oids", "tables_with_oids")
}

// checkNotNull applies to every target: pg_upgrade 18 checks for it, and older ones fail on it in
// the restore. From 18 a parent may keep its constraint to itself.
func (in *inspection) checkNotNull(ctx context.Context) error {
	if in.From >= 1800 {
		return nil
	}
	return in.report(ctx, api.Blocker, "not-null-inconsistency", "not_null")
}

func (in *inspection) checkChangesOf14(ctx context.Context) error {
	if !in.Crosses(1400) {
		return nil
	}
	return errors.Join(
		in.report(ctx, api.Blocker, "postfix-operators", "postfix_operators"),
		in.report(ctx, api.Blocker, "polymorphic-functions", "polymorphic_functions"),
		in.report(ctx, api.Blocker, "encoding-conversions", "encoding_conversions"),
	)
}

func (in *inspection) checkGrants(ctx context.Context) error {
	if in.From < 906 { // older dumps leave out privileges on the catalog
		return nil
	}
	return in.report(ctx, api.Blocker, "grant-on-removed-catalog-object", "catalog_grants",
		in.removed(catalog.Function), in.removed(catalog.Relation), in.removed(catalog.Column))
}

func (in *inspection) checkFunctionParameters(ctx context.Context) error {
	return in.report(ctx, api.Blocker, "bad-parameter", "function_parameters", in.removed(catalog.Setting))
}

func (in *inspection) checkHashIndexes(ctx context.Context) error {
	if !in.Crosses(1000) {
		return nil
	}
	return in.report(ctx, api.Warning, "hash-indexes", "hash_indexes")
}

// manyLargeObjects is where their number turns from a note into a warning.
const manyLargeObjects = 100_000

func (in *inspection) checkCounts(ctx context.Context) error {
	rows, err := query[struct{ Tables, LargeObjects int }](ctx, in.session, "counts")
	if err != nil {
		return err
	}
	counted := func(format string, args ...any) diagnose.Object {
		return diagnose.Object{Database: in.database, Path: []string{in.database}, Evidence: in.database + " has " + fmt.Sprintf(format, args...)}
	}
	if tables, slots := rows[0].Tables, in.platform.LockSlots; slots > 0 && tables > slots {
		// The lock table overflows into spare shared memory, so only a wide margin makes failure certain.
		severity := api.Warning
		if tables > 2*slots+2000 {
			severity = api.Blocker
		}
		in.Add(severity, "out-of-shared-memory", counted("%d tables, and the server %d lock slots.", tables, slots))
	}
	if n := rows[0].LargeObjects; n > 0 {
		severity := api.Info
		if n >= manyLargeObjects {
			severity = api.Warning
		}
		in.Add(severity, "large-objects", counted("%d large objects.", n))
	}
	return nil
}
