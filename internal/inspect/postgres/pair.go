package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/inspect/checksum"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// wayBack names the publication and the subscription in each database, and begins the name of each slot.
const wayBack = "stepup_way_back"

// slotOf returns a database's slot. The names of slots are shared by the whole server, and allow few characters.
func slotOf(database string) string {
	return fmt.Sprintf("%s_%.6x", wayBack, sha256.Sum256([]byte(database)))
}

// control is the database from which others are closed and opened: no application uses it.
const control = "template1"

// asWritten has both versions print every value alike, and no policy hide a row.
const asWritten = readWrite + "; SET row_security = off; SET TimeZone = 'UTC'; SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres; " +
	"SET extra_float_digits = 3; SET bytea_output = hex; SET lc_monetary = 'C'; SET synchronous_commit = on; SET idle_in_transaction_session_timeout = 0"

// A side is one of the two servers, with a session for each database that has been used.
type side struct {
	server   *pgx.ConnConfig
	sessions map[string]*session
}

func (s *side) in(ctx context.Context, database string) (*session, error) {
	if s.server == nil {
		return nil, errors.New("RDS gives no endpoint for one of the two databases")
	}
	if s.sessions[database] == nil {
		opened, err := connect(ctx, s.server, database, asWritten)
		if err != nil {
			return nil, err
		}
		s.sessions[database] = opened
	}
	return s.sessions[database], nil
}

// exec runs statements in a database, each by itself.
func (s *side) exec(ctx context.Context, database string, statements ...string) error {
	in, err := s.in(ctx, database)
	for _, statement := range statements {
		if err == nil {
			_, err = in.Exec(ctx, statement)
		}
	}
	return err
}

// ask runs sql/NAME.sql in a database.
func ask[T any](ctx context.Context, s *side, database, name string, args ...any) ([]T, error) {
	in, err := s.in(ctx, database)
	if err != nil {
		return nil, err
	}
	return query[T](ctx, in, name, args...)
}

// lines is ask for a query of one column.
func lines(ctx context.Context, s *side, database, name string, args ...any) (all []string, _ error) {
	rows, err := ask[struct{ Text string }](ctx, s, database, name, args...)
	for _, row := range rows {
		all = append(all, row.Text)
	}
	return all, err
}

// mend runs the statements that a query returns.
func (s *side) mend(ctx context.Context, database, name string, args ...any) error {
	statements, err := lines(ctx, s, database, name, args...)
	if err != nil {
		return err
	}
	return s.exec(ctx, database, statements...)
}

// list returns the user's databases.
func (s *side) list(ctx context.Context) ([]sqltask.Database, error) {
	databases, err := ask[sqltask.Database](ctx, s, control, "user_databases")
	for i := 0; i < len(databases) && err == nil; i++ {
		var tables []checksum.Table
		tables, err = ask[checksum.Table](ctx, s, databases[i].Name, "tables_to_compare", wayBack)
		databases[i].Empty = len(tables) == 0
	}
	return databases, err
}

// A pair is old blue and production, for one task.
type pair struct {
	sqltask.Task
	blue, green *side
}

// WayBack carries out a task of the way back. A server that it does not need may be nil.
func WayBack(ctx context.Context, blue, green *pgx.ConnConfig, task sqltask.Task) (answer sqltask.Answer, err error) {
	p := &pair{task, &side{blue, map[string]*session{}}, &side{green, map[string]*session{}}}
	defer func() {
		for _, s := range []*side{p.blue, p.green} {
			for _, each := range s.sessions {
				each.close()
			}
		}
	}()
	do := map[sqltask.Action]func(context.Context, *sqltask.Answer) error{
		sqltask.CheckWayBack: p.checkWayBack, sqltask.Publish: p.publish, sqltask.Follow: p.follow, sqltask.Watch: p.watch, sqltask.Unpublish: p.unpublish,
		sqltask.CheckRevert: p.checkRevert, sqltask.Compare: p.compare, sqltask.StopWrites: p.stopWrites, sqltask.Reopen: p.reopen,
		sqltask.Release: p.release, sqltask.CheckOpen: p.checkOpen, sqltask.Retire: p.retire,
	}[task.Action]
	if do == nil {
		return answer, fmt.Errorf("this release does not know the task %q", task.Action)
	}
	err = do(ctx, &answer)
	return answer, err
}

// replicated returns the names of the databases that have tables.
func (p *pair) replicated() (names []string) {
	for _, d := range p.Databases {
		if !d.Empty {
			names = append(names, d.Name)
		}
	}
	return names
}

// setReadOnly changes the default of new sessions, in each database that its owner has not made read-only.
func (p *pair) setReadOnly(ctx context.Context, s *side, readOnly bool) error {
	change := "RESET default_transaction_read_only"
	if readOnly {
		change = "SET default_transaction_read_only = on"
	}
	return p.alter(ctx, s, change, func(d sqltask.Database) bool { return !d.ReadOnly })
}

// alter changes those of some databases that still exist.
func (p *pair) alter(ctx context.Context, s *side, change string, which func(sqltask.Database) bool) error {
	existing, err := ask[database](ctx, s, control, "databases")
	for _, d := range p.Databases {
		if err == nil && which(d) && slices.ContainsFunc(existing, func(e database) bool { return e.Name == d.Name }) {
			err = s.exec(ctx, control, "ALTER DATABASE "+pgx.Identifier{d.Name}.Sanitize()+" "+change)
		}
	}
	return err
}

// CatchUp implements checksum.Pair. The message is a transaction that comes after all that have been acknowledged.
func (p *pair) CatchUp(ctx context.Context, database string) error {
	in, err := p.green.in(ctx, database)
	if err != nil {
		return err
	}
	var mark string
	if err := in.QueryRow(ctx, "SELECT pg_logical_emit_message(true, 'stepup', '')::text").Scan(&mark); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < checksum.CatchUpTime; time.Sleep(20 * time.Millisecond) {
		var reached bool
		err := in.QueryRow(ctx, "SELECT coalesce(bool_or(confirmed_flush_lsn >= $2::pg_lsn), false) FROM pg_replication_slots WHERE slot_name = $1", slotOf(database), mark).Scan(&reached)
		if reached || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w in the database %s; its server log says why", checksum.ErrBehind, database)
}

// Tables implements checksum.Pair.
func (p *pair) Tables(ctx context.Context) (all []checksum.Table, _ error) {
	for _, name := range p.replicated() {
		ours, err := ask[checksum.Table](ctx, p.green, name, "tables_to_compare", wayBack)
		if err != nil {
			return nil, err
		}
		theirs, err := ask[checksum.Table](ctx, p.blue, name, "tables_to_compare", wayBack)
		if err != nil {
			return nil, err
		}
		shared := map[string]bool{largeObjects: true}
		for _, t := range theirs {
			shared[t.Name] = true
		}
		all = append(all, slices.DeleteFunc(ours, func(t checksum.Table) bool { return !shared[t.Name] })...)
		all = append(all, checksum.Table{Database: name, Name: largeObjects, Unreplicated: true})
	}
	return all, nil
}

const largeObjects = "pg_largeobject"

// rowsOf returns a range as the FROM and WHERE of a query, with its arguments.
func rowsOf(r checksum.Range) (string, []any) {
	if r.Name == largeObjects {
		return "FROM (SELECT oid, md5(lo_get(oid)) FROM pg_largeobject_metadata) stepup_row", nil
	}
	conditions, args := []string{"true"}, []any{}
	for operator, bound := range map[string]*string{">": r.After, "<=": r.Through} {
		if bound != nil {
			args = append(args, *bound)
			conditions = append(conditions, fmt.Sprintf("%s %s $%d::text::%s", r.Key, operator, len(args), r.KeyType))
		}
	}
	return "FROM ONLY " + r.Name + " stepup_row WHERE " + strings.Join(conditions, " AND "), args
}

// Bound implements checksum.Pair.
func (p *pair) Bound(ctx context.Context, r checksum.Range, rows int) (bound *string, err error) {
	in, err := p.green.in(ctx, r.Database)
	if err != nil {
		return nil, err
	}
	from, args := rowsOf(r)
	err = in.QueryRow(ctx, fmt.Sprintf("SELECT (SELECT %s %s ORDER BY 1 OFFSET %d LIMIT 1)::text", r.Key, from, rows-1), args...).Scan(&bound)
	return bound, err
}

// Sum implements checksum.Pair. A sum of hashes does not depend on the order of the rows.
func (p *pair) Sum(ctx context.Context, r checksum.Range, follower bool) (sum string, err error) {
	in, err := map[bool]*side{false: p.green, true: p.blue}[follower].in(ctx, r.Database)
	if err != nil {
		return "", err
	}
	from, args := rowsOf(r)
	err = in.QueryRow(ctx, "SELECT concat(count(*), ' ', sum(('x' || left(md5(stepup_row::text), 15))::bit(60)::bigint)) "+from, args...).Scan(&sum)
	return sum, err
}
