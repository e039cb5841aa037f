// Package postgres checks a PostgreSQL server before a major upgrade, and finishes the job after it.
package postgres

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

const (
	connectTimeout = 15 * time.Second
	// cancelGrace is how long the server gets to confirm that it has cancelled a statement.
	cancelGrace = 2 * time.Second

	readOnly  = "SET default_transaction_read_only = on; SET statement_timeout = '60s'; SET lock_timeout = '5s'"
	readWrite = "SET default_transaction_read_only = off; SET statement_timeout = 0; SET lock_timeout = '10s'"
)

// ownMark ends stepup's own queries, so that the comparison of queries does not take them for the application's.
const ownMark = "\n/* stepup */"

//go:embed sql
var sqlFiles embed.FS

// A session is a connection to one database.
type session struct {
	*pgx.Conn
	database string
	major    catalog.Major
}

// connect opens a session, readOnly or readWrite. With only pg_catalog on its search path, nothing
// that a user has defined can stand in for a built-in, and every other name is printed in full.
func connect(ctx context.Context, server *pgx.ConnConfig, database, mode string) (*session, error) {
	config := server.Copy()
	config.Database = database
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "stepup")
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelGrace}
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &session{Conn: conn, database: database}
	_, err = s.Exec(ctx, "SET search_path = pg_catalog; SET quote_all_identifiers = off; SET client_min_messages = warning; "+mode)
	var number int
	if err == nil {
		err = s.QueryRow(ctx, "SELECT current_setting('server_version_num')::int"+ownMark).Scan(&number)
	}
	if s.major = catalog.Major(number / 100); err == nil && s.major >= 1100 {
		_, err = s.Exec(ctx, "SET jit = off") // compiling a query on a large catalog takes longer than running it
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelGrace)
	defer cancel()
	_ = s.Close(ctx) // all work is committed, so nothing can be lost
}

// query runs sql/NAME.sql, and returns its columns in the order of T's fields.
func query[T any](ctx context.Context, s *session, name string, args ...any) ([]T, error) {
	text, err := sqlFiles.ReadFile("sql/" + name + ".sql")
	if err != nil {
		return nil, err
	}
	rows, _ := s.Query(ctx, string(text)+ownMark, args...) // CollectRows returns its error
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

// refusal returns the server's own words if it refused a statement or a database, for want of a
// privilege or of time. It returns nil if the server cannot be asked at all any more.
func refusal(ctx context.Context, err error) error {
	const serverGoingDown = "57P"
	problem, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || ctx.Err() != nil || strings.HasPrefix(problem.Code, serverGoingDown) {
		return nil //nolint:nilerr // nil says that it is no refusal
	}
	return errors.New(problem.Message)
}

// A database is a row of pg_database.
type database struct {
	Name                                 string
	AllowsConnections, Invalid, Template bool
}

// open reports whether the database is the user's, and can be connected to.
func (d database) open() bool {
	return d.AllowsConnections && !d.Invalid && d.Name != "template0" && d.Name != "rdsadmin"
}

func listDatabases(ctx context.Context, server *pgx.ConnConfig) ([]database, error) {
	s, err := connect(ctx, server, server.Database, readOnly)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return query[database](ctx, s, "databases")
}
