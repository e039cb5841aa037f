//go:build unix

package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// postgresItems spells names as the checks' queries do.
const postgresItems = `
	WITH relations AS (
		SELECT c.oid, nspname || '.' || relname AS name
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname IN ('pg_catalog', 'information_schema') AND relkind IN ('r', 'v')
	)
	SELECT 'relation', name FROM relations
	UNION SELECT 'column', name || '.' || attname FROM relations r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0
	UNION SELECT 'type', typname::text FROM pg_type t
		WHERE typtype IN ('b', 'p') AND NOT EXISTS (SELECT 1 FROM pg_type e WHERE e.oid = t.typelem AND e.typtype = 'c')
	UNION SELECT kind, proname || '(' || oidvectortypes(proargtypes) || ')' FROM pg_proc, (VALUES ('function'), ('call')) k (kind)
	UNION SELECT 'operator', format('%s(%s, %s)', oprname, nullif(oprleft, 0)::regtype, nullif(oprright, 0)::regtype) FROM pg_operator
	UNION SELECT 'setting', lower(name) FROM pg_settings
	UNION SELECT 'extension', name::text FROM pg_available_extensions
	UNION SELECT 'extension-version', name || ' ' || default_version FROM pg_available_extensions`

func readPostgres(ctx context.Context, i server.Installation, earlier []item) ([]item, error) {
	cluster, err := workspace.NewCluster(ctx, i)
	if err != nil {
		return nil, err
	}
	defer cluster.Remove()
	if err := cluster.Start(ctx); err != nil {
		return nil, err
	}
	conn, err := pgx.Connect(ctx, cluster.DSN("postgres"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close(ctx) }()
	rows, _ := conn.Query(ctx, postgresItems) // CollectRows returns its error
	items, err := pgx.CollectRows(rows, pgx.RowToStructByPos[item])
	if err != nil {
		return nil, err
	}
	listed := map[item]bool{}
	for _, it := range items {
		listed[it] = true
	}
	for _, it := range earlier {
		if !listed[it] && accepts(ctx, conn, it) {
			items = append(items, it)
		}
	}
	return appendLibraries(items, i)
}

// accepts tries a call that no signature matches exactly, or a setting that is hidden or renamed.
func accepts(ctx context.Context, conn *pgx.Conn, it item) bool {
	name, list, _ := strings.Cut(strings.TrimSuffix(it.Name, ")"), "(")
	args := strings.Split(list, ", ")
	for n, typ := range args {
		args[n] = sampleOf(typ)
	}
	var expression string
	switch it.Kind {
	case catalog.Setting:
		_, err := conn.Exec(ctx, "SELECT current_setting($1)", name)
		return err == nil
	case catalog.Call:
		expression = pgx.Identifier{name}.Sanitize() + "(" + strings.Join(args, ", ") + ")"
	case catalog.Operator:
		expression = args[0] + " " + name + " " + args[1]
	default:
		return false
	}
	_, err := conn.PgConn().Prepare(ctx, "", "SELECT "+expression, nil)
	// Any other error, such as a window function's want of a window, comes after the name is resolved.
	const undefinedFunction, ambiguousFunction, undefinedType, syntaxError = "42883", "42725", "42704", "42601"
	problem, refused := errors.AsType[*pgconn.PgError](err)
	return !refused || !slices.Contains([]string{undefinedFunction, ambiguousFunction, undefinedType, syntaxError}, problem.Code)
}

func sampleOf(typ string) string {
	switch typ {
	case "":
		return ""
	case "anyelement", "anynonarray", `"any"`:
		return "NULL::int"
	case "anyarray":
		return "NULL::int[]"
	case "anyrange":
		return "NULL::int4range"
	default:
		return "NULL::" + typ
	}
}

// appendLibraries adds the loadable modules, which some builds keep among all other libraries.
func appendLibraries(items []item, i server.Installation) ([]item, error) {
	for _, dir := range []string{i.Dir + "/lib", i.Dir + "/lib/postgresql"} {
		files, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
		for _, file := range files {
			name, shared := strings.CutSuffix(file.Name(), ".so")
			if !shared || !file.Type().IsRegular() {
				continue
			}
			code, err := os.ReadFile(dir + "/" + file.Name())
			if err != nil {
				return nil, err
			}
			if strings.Contains(string(code), "Pg_magic_func") {
				items = append(items, item{catalog.Library, name})
			}
		}
	}
	return items, nil
}
