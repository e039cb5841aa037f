package postgres

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

const removedTimeTypes api.Code = "removed-time-types"

// unstorableTypes holds the types whose stored values do not survive. The server's own row types
// do not either, and sql/unstorable_types.sql adds those.
var unstorableTypes = []struct {
	code api.Code
	// changedIn is the version that made it so, or 0 for every version.
	changedIn catalog.Major
	names     []string
}{
	{"reg-data-types", 0, []string{"regcollation", "regconfig", "regdictionary", "regnamespace", "regoper", "regoperator", "regproc", "regprocedure"}},
	{"line-columns", 904, []string{"line"}},
	{"unknown-type-columns", 1000, []string{"unknown"}},
	{"sql-identifier-columns", 1200, []string{"sql_identifier"}},
	{removedTimeTypes, 1200, []string{"abstime", "reltime", "tinterval"}},
	{"aclitem-columns", 1600, []string{"aclitem"}},
}

// A taint is a type that is unstorable, or holds one that is, and why.
type taint struct {
	Type uint32
	Code api.Code
}

// A column is one whose type is tainted.
type column struct {
	taint
	TypeName string
	// RowType is the type of its relation's rows, which it taints in turn.
	RowType uint32
	Path    []string
	RelKind string
	// Stored is set if pg_upgrade would list it. Derived is set if its type follows that of another
	// column: a parent's, a composite type's, or the one that it indexes.
	Stored, Derived bool
}

// checkColumnTypes follows the unstorable types outwards, through arrays, domains, ranges and
// composites. Each level takes one pass over the catalog, however many types it has.
func (in *inspection) checkColumnTypes(ctx context.Context) error {
	var names, codes []string
	for _, rule := range unstorableTypes {
		if rule.changedIn == 0 || in.Crosses(rule.changedIn) {
			names, codes = append(names, rule.names...), append(codes, slices.Repeat([]string{string(rule.code)}, len(rule.names))...)
		}
	}
	level, err := query[taint](ctx, in.session, "unstorable_types", names, codes)
	var columns []column
	for seen := map[taint]bool{}; err == nil && len(level) > 0; {
		for _, t := range level {
			seen[t] = true
		}
		var found []column
		found, level, err = in.holders(ctx, level)
		columns = append(columns, found...)
		level = slices.DeleteFunc(level, func(t taint) bool { return seen[t] })
	}
	// The order puts the statements for materialized views and indexes first, which may be in the way.
	slices.SortFunc(columns, func(a, b column) int {
		return cmp.Or(cmp.Compare(a.RelKind, b.RelKind), slices.Compare(a.Path, b.Path))
	})
	for _, c := range columns {
		if c.Stored {
			in.Add(api.Blocker, c.Code, c.object(in.database))
		}
	}
	return err
}

// holders returns the columns that have one of the types, and the types that directly hold one.
func (in *inspection) holders(ctx context.Context, level []taint) ([]column, []taint, error) {
	oids, codes := make([]uint32, len(level)), make([]string, len(level))
	for i, t := range level {
		oids[i], codes[i] = t.Type, string(t.Code)
	}
	columns, err := query[column](ctx, in.session, "columns_of_types", oids, codes)
	if err != nil {
		return nil, nil, err
	}
	wrappers, err := query[taint](ctx, in.session, "wrapping_types", oids, codes)
	next := map[taint]bool{}
	for _, t := range wrappers {
		next[t] = true
	}
	for _, c := range columns {
		if c.RowType != 0 {
			next[taint{c.RowType, c.Code}] = true
		}
	}
	return columns, slices.Collect(maps.Keys(next)), err
}

func (c column) object(database string) diagnose.Object {
	o := diagnose.Object{Database: database, Path: c.Path, NoSQL: c.Derived}
	if c.Code == removedTimeTypes {
		o.Kind = "tables_using_" + c.TypeName + ".txt" // pg_upgrade's list for the type, which decides its successor
	}
	switch relation := pgx.Identifier(c.Path[:2]).Sanitize(); c.RelKind {
	case "m":
		o.SQL = "DROP MATERIALIZED VIEW IF EXISTS " + relation + ";"
	case "i":
		o.SQL = "DROP INDEX IF EXISTS " + relation + ";"
	}
	return o
}

// checkRemovedTypes finds what stores no value of a removed type, and still cannot be restored.
func (in *inspection) checkRemovedTypes(ctx context.Context) error {
	if !in.Crosses(1200) {
		return nil
	}
	culprits, err := query[culprit](ctx, in.session, "removed_type_users")
	for _, c := range culprits {
		in.Add(api.Blocker, removedTimeTypes, diagnose.Object{Database: in.database, Path: c.Path, NoSQL: true, Evidence: c.Evidence})
	}
	return err
}
