package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stepup-rds/stepup/internal/inspect/queries"
)

// A Workload is a server as the comparison of queries uses it. It implements queries.Server.
type Workload struct {
	server   *pgx.ConnConfig
	sessions map[string]*session
	// unanalyzed lists, for each database, the tables that have rows and no statistics.
	unanalyzed map[string][]string
}

// NewWorkload connects to a server.
func NewWorkload(ctx context.Context, server *pgx.ConnConfig) (*Workload, error) {
	w := &Workload{server, map[string]*session{}, map[string][]string{}}
	_, err := w.in(ctx, "")
	return w, err
}

// Close implements queries.Server.
func (w *Workload) Close() {
	for _, s := range w.sessions {
		s.close()
	}
}

// in returns a session that finds names as the application's do.
func (w *Workload) in(ctx context.Context, database string) (*session, error) {
	if s := w.sessions[database]; s != nil {
		return s, nil
	}
	s, err := connect(ctx, w.server, cmp.Or(database, w.server.Database), readOnly)
	if err != nil {
		return nil, err
	}
	w.sessions[database] = s
	tables, err := query[struct{ Name string }](ctx, s, "unanalyzed")
	for _, t := range tables {
		w.unanalyzed[database] = append(w.unanalyzed[database], t.Name)
	}
	if err != nil && refusal(ctx, err) == nil {
		return nil, err
	}
	settings := fmt.Sprintf("RESET search_path; SET statement_timeout = %d", queries.Timeout.Milliseconds())
	if s.major >= 1100 {
		settings += "; RESET jit"
	}
	if s.major >= 1200 { // before that, only the preparing of a statement with parameters counts
		settings += "; SET plan_cache_mode = force_generic_plan"
	}
	if _, err = s.Exec(ctx, settings); err != nil {
		return nil, err
	}
	return s, nil
}

// ErrNoStatistics is for a server that does not record its statements.
var ErrNoStatistics = errors.New("pg_stat_statements is not installed in any database: add it to shared_preload_libraries and run CREATE EXTENSION pg_stat_statements, or give the statements yourself")

// Statements implements queries.Server. The view, in whichever database it is installed, has those of all.
func (w *Workload) Statements(ctx context.Context) (statements []queries.Statement, _ error) {
	databases, err := query[database](ctx, w.sessions[""], "databases")
	for _, d := range databases {
		var schema string
		if s, err := w.usable(ctx, d); err != nil {
			return nil, err
		} else if s == nil || s.QueryRow(ctx, "SELECT extnamespace::regnamespace::text FROM pg_catalog.pg_extension WHERE extname = 'pg_stat_statements'"+ownMark).Scan(&schema) != nil {
			continue
		}
		text, _ := sqlFiles.ReadFile("sql/statements.sql") // it is embedded
		rows, _ := w.sessions[d.Name].Query(ctx, strings.Replace(string(text), "SCHEMA", schema, 1)+ownMark)
		var s queries.Statement
		_, err := pgx.ForEachRow(rows, []any{&s.Database, &s.Text, &s.Milliseconds}, func() error {
			if s.Text, s.Unread = queries.WithoutPrepare(s.Text), ""; s.Text == "<insufficient privilege>" {
				s.Unread = "the login may not read other roles' statements: grant it pg_read_all_stats"
			}
			statements = append(statements, s)
			return nil
		})
		return statements, err
	}
	return nil, cmp.Or(err, ErrNoStatistics)
}

// usable returns no session for a database that is not the user's, or refuses the login.
func (w *Workload) usable(ctx context.Context, d database) (*session, error) {
	if !d.open() || d.Template {
		return nil, nil
	}
	s, err := w.in(ctx, d.Name)
	if refusal(ctx, err) != nil {
		return nil, nil //nolint:nilerr // another database may have the view
	}
	return s, err
}

// Complete implements queries.Server. A statement of the user's own, on a connection that names no
// database, belongs to the first in which it can be planned.
func (w *Workload) Complete(ctx context.Context, s queries.Statement) (queries.Statement, error) {
	completed, err := w.complete(ctx, s)
	if err != nil || s.Database != "" || w.server.Database != "postgres" {
		return completed, err
	}
	if reading, err := w.Plan(ctx, completed); err != nil || reading.Refusal == "" {
		return completed, err
	}
	databases, err := query[database](ctx, w.sessions[""], "databases")
	for _, d := range databases {
		if s.Database = d.Name; !d.open() || d.Template {
			continue
		}
		if there, err := w.complete(ctx, s); err != nil {
			return s, err
		} else if reading, err := w.Plan(ctx, there); err != nil || reading.Refusal == "" {
			return there, err
		}
	}
	return completed, err
}

// A node is one of a plan's.
type node struct {
	Type     string `json:"Node Type"`
	Relation string `json:"Relation Name"`
	Index    string `json:"Index Name"`
	Hit      int64  `json:"Shared Hit Blocks"`
	Read     int64  `json:"Shared Read Blocks"`
	TempRead int64  `json:"Temp Read Blocks"`
	Spilled  int64  `json:"Temp Written Blocks"`
	Plans    []node
}

func (n node) String() string {
	text := strings.TrimSpace(n.Type + " " + cmp.Or(n.Index, n.Relation))
	if len(n.Plans) > 0 {
		var below []string
		for _, child := range n.Plans {
			below = append(below, child.String())
		}
		text += " (" + strings.Join(below, ", ") + ")"
	}
	return text
}

func (n node) reads(tables []string) bool {
	return slices.Contains(tables, n.Relation) || slices.ContainsFunc(n.Plans, func(child node) bool { return child.reads(tables) })
}

// explain runs an EXPLAIN by the extended protocol, which takes no second statement.
func (w *Workload) explain(ctx context.Context, in *session, s queries.Statement, options, sql string) (queries.Reading, error) {
	if s.Verb() == "show" { // it has no plan, and reads only a setting
		_, err := in.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil).Close()
		return refused(ctx, s, err)
	}
	result := in.PgConn().ExecParams(ctx, "EXPLAIN ("+options+"FORMAT JSON) "+sql, nil, nil, nil, nil).Read()
	if result.Err != nil {
		return refused(ctx, s, result.Err)
	}
	var plans []struct {
		Plan         node
		Milliseconds float64 `json:"Execution Time"`
	}
	if err := json.Unmarshal(result.Rows[0][0], &plans); err != nil || len(plans) == 0 { // a rule can turn a statement into nothing
		return queries.Reading{}, nil //nolint:nilerr // it has been planned
	}
	top := plans[0].Plan
	return queries.Reading{
		Plan: fmt.Sprintf("%.600s", top), Unanalyzed: top.reads(w.unanalyzed[s.Database]),
		Milliseconds: plans[0].Milliseconds, Work: top.Hit + top.Read + top.TempRead + top.Spilled,
	}, nil
}

// refused turns a server's refusal of a statement into a reading.
func refused(ctx context.Context, s queries.Statement, err error) (queries.Reading, error) {
	problem, _ := errors.AsType[*pgconn.PgError](err)
	if refusal(ctx, err) == nil {
		return queries.Reading{}, err
	}
	message := s.MaskError(problem.Message, s.Text+" "+s.Runnable)
	if strings.HasPrefix(problem.Code, "P0") {
		message = "a function raised an error"
	}
	// These are about the login, the load or the transaction, and not about the version.
	unsure := slices.ContainsFunc([]string{"42501", "28", "3D", "25", "40", "53", "55P03", "57014"}, func(code string) bool { return strings.HasPrefix(problem.Code, code) })
	return queries.Reading{Refusal: problem.Code + ": " + message, Unsure: unsure, TimedOut: problem.Code == "57014"}, nil
}

// Plan implements queries.Server. A statement with parameters gets its generic plan, which the NULLs cannot fold away.
func (w *Workload) Plan(ctx context.Context, s queries.Statement) (queries.Reading, error) {
	in, err := w.in(ctx, s.Database)
	if err != nil {
		return refused(ctx, s, err)
	} else if !s.HasParameters(s.Plannable) {
		return w.explain(ctx, in, s, "", s.Plannable)
	}
	described, err := in.PgConn().Prepare(ctx, "stepup", s.Plannable, nil)
	if err != nil {
		return refused(ctx, s, err)
	}
	reading, err := w.explain(ctx, in, s, "", "EXECUTE stepup(NULL"+strings.Repeat(", NULL", len(described.ParamOIDs)-1)+")")
	if reading.Refusal != "" { // a NULL may be what it refuses
		reading = queries.Reading{}
	}
	return reading, errors.Join(err, in.PgConn().Deallocate(ctx, "stepup"))
}

// Run implements queries.Server.
func (w *Workload) Run(ctx context.Context, s queries.Statement) (queries.Reading, error) {
	in := w.sessions[s.Database]
	if _, err := in.Exec(ctx, "BEGIN READ ONLY"); err != nil {
		return queries.Reading{}, err
	}
	reading, err := w.explain(ctx, in, s, "ANALYZE, BUFFERS, TIMING OFF, ", s.Runnable)
	if reading.TimedOut {
		reading = queries.Reading{TimedOut: true, Milliseconds: float64(queries.Timeout.Milliseconds())}
	}
	_, failure := in.Exec(ctx, "ROLLBACK")
	return reading, errors.Join(err, failure)
}
