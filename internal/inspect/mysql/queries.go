package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/inspect/queries"
)

// A Workload is a server as the comparison of queries uses it. It implements queries.Server.
type Workload struct {
	*session
	// named is the schema of the connection's settings, and current the one that it is in.
	named, current string
}

// NewWorkload connects to a server.
func NewWorkload(ctx context.Context, server *driver.Config) (*Workload, error) {
	config := server.Clone()
	config.MultiStatements = false
	s, err := connect(ctx, config)
	if err != nil {
		return nil, err
	}
	_, err = s.conn.ExecContext(ctx, fmt.Sprintf("SET SESSION max_execution_time = %d, lock_wait_timeout = 5", queries.Timeout.Milliseconds()))
	return &Workload{s, server.DBName, server.DBName}, err
}

// Close implements queries.Server.
func (w *Workload) Close() { w.close() }

// ErrNoStatistics is for a server that does not record its statements.
var ErrNoStatistics = errors.New("the Performance Schema is off: set performance_schema to 1 and reboot, or give the statements yourself")

var (
	// A digest shortens lists, and puts a space where a function's call allows none.
	spacedCall    = regexp.MustCompile(`\b([A-Z_]+) \(`)
	shortenedList = strings.NewReplacer("(...)", "(?)", " /* , ... */", "", ", ...", "", "@@ ", "@@")
	// ownStatement matches what stepup and RDS ask of the server itself.
	ownStatement = regexp.MustCompile("(?i)^(explain|show session status)\\b|events_statements_summary_by_digest|@@ ?`?performance_schema|`mysql` \\. `rds_")
	// systemSchema matches the checks of a major too, whose sessions are in no schema.
	systemSchema = regexp.MustCompile("(?i)`(performance_schema|information_schema|mysql)`")
)

// Statements implements queries.Server. From 8.0 each digest has a sample, with real values and its own quoting.
func (w *Workload) Statements(ctx context.Context) (statements []queries.Statement, _ error) {
	if on, err := w.query(ctx, "SELECT @@performance_schema"); err != nil || on[0][0] != "1" {
		return nil, cmp.Or(err, ErrNoStatistics)
	}
	const digests = "SELECT schema_name, digest_text, sum_timer_wait / 1e9, %s FROM performance_schema.events_statements_summary_by_digest ORDER BY sum_timer_wait DESC"
	rows, err := w.query(ctx, fmt.Sprintf(digests, "query_sample_text"))
	if refusedWith(err, 1054) {
		rows, err = w.query(ctx, fmt.Sprintf(digests, "''"))
	}
	for _, row := range rows {
		s := queries.Statement{Dialect: queries.MySQL, Database: row[0], Text: row[3]}
		s.Milliseconds, _ = strconv.ParseFloat(row[2], 64)
		if s.Text == "" || strings.HasSuffix(s.Text, "...") {
			s.Text = spacedCall.ReplaceAllString(shortenedList.Replace(row[1]), "$1(")
		}
		switch {
		case ownStatement.MatchString(row[1]), row[0] == "" && systemSchema.MatchString(row[1]):
			continue
		case row[1] == "":
			s.Unread = "the Performance Schema had no room for them: raise performance_schema_digests_size"
		case strings.HasSuffix(s.Text, "..."):
			s.Unread = "the Performance Schema has cut their text short: raise max_digest_length"
		}
		statements = append(statements, s)
	}
	return statements, err
}

// Complete implements queries.Server. A statement of the user's own, on a connection that names no
// schema, belongs to the first in which it can be prepared.
func (w *Workload) Complete(ctx context.Context, s queries.Statement) (queries.Statement, error) {
	if s.Plannable = s.Text; !s.HasParameters(s.Text) {
		s.Runnable = s.Text
	}
	if s.Database != "" || w.named != "" {
		return s, nil
	}
	schemas, err := w.query(ctx, "SELECT schema_name FROM information_schema.schemata WHERE schema_name"+ofUsers+" ORDER BY 1")
	for _, schema := range schemas {
		there := s
		there.Database = schema[0]
		if w.prepare(ctx, there) == nil {
			return there, nil
		}
	}
	return s, err
}

// prepare has the server parse a statement and resolve its names, which runs none of it.
func (w *Workload) prepare(ctx context.Context, s queries.Statement) error {
	if schema := cmp.Or(s.Database, w.named); schema != "" && schema != w.current {
		if _, err := w.conn.ExecContext(ctx, "USE "+identifier(schema)); err != nil {
			return err
		}
		w.current = schema
	}
	prepared, err := w.conn.PrepareContext(ctx, s.Plannable)
	const parsedButCannotBePrepared = 1295
	if refusedWith(err, parsedButCannotBePrepared) {
		return nil
	} else if err != nil {
		return err
	}
	return prepared.Close()
}

// Plan implements queries.Server. EXPLAIN may run a subquery, so it is only for what reads.
func (w *Workload) Plan(ctx context.Context, s queries.Statement) (reading queries.Reading, _ error) {
	if err := w.prepare(ctx, s); err != nil || s.Runnable == "" || !s.OnlyReads() || s.Verb() == "show" {
		return refused(s, err)
	}
	err := w.readOnly(ctx, func() error {
		rows, err := w.query(ctx, "EXPLAIN "+s.Runnable)
		var steps []string
		for _, row := range rows {
			if len(row) >= 7 { // the kind of SELECT, the table, the access and the index
				steps = append(steps, strings.Join(strings.Fields(strings.Join([]string{row[1], row[2], row[4], row[6]}, " ")), " "))
			}
		}
		reading.Plan = fmt.Sprintf("%.600s", strings.Join(steps, ", "))
		return err
	})
	if err != nil {
		return refused(s, err)
	}
	return reading, nil
}

func (w *Workload) readOnly(ctx context.Context, work func() error) error {
	if _, err := w.conn.ExecContext(ctx, "START TRANSACTION READ ONLY"); err != nil {
		return err
	}
	err := work()
	_, failure := w.conn.ExecContext(ctx, "ROLLBACK")
	return cmp.Or(failure, err)
}

// Run implements queries.Server.
func (w *Workload) Run(ctx context.Context, s queries.Statement) (reading queries.Reading, _ error) {
	err := w.readOnly(ctx, func() error {
		before, err := w.rowsRead(ctx)
		if err != nil {
			return err
		}
		began := time.Now()
		if _, err := w.conn.ExecContext(ctx, s.Runnable); err != nil { // the driver reads the rows, and keeps none
			return err
		}
		reading.Milliseconds = time.Since(began).Seconds() * 1000
		after, err := w.rowsRead(ctx)
		reading.Work = after - before
		return err
	})
	if err == nil {
		return reading, nil
	}
	if reading, err = refused(s, err); reading.TimedOut {
		reading = queries.Reading{TimedOut: true, Milliseconds: float64(queries.Timeout.Milliseconds())}
	}
	return reading, err
}

func (w *Workload) rowsRead(ctx context.Context) (total int64, _ error) {
	counters, err := w.query(ctx, "SHOW SESSION STATUS LIKE 'Handler_read%'")
	for _, counter := range counters {
		total += number(counter[1])
	}
	return total, err
}

// unsure lists the errors that are about the login, the load or the transaction, and not about the version.
var unsure = []uint16{1044, 1045, 1049, 1142, 1143, 1205, 1213, 1227, 1290, 1345, 1370, 1792, 1836, timedOut}

const timedOut, signalled = 3024, 1644

// refused turns a server's refusal of a statement into a reading.
func refused(s queries.Statement, err error) (queries.Reading, error) {
	problem, ok := errors.AsType[*driver.MySQLError](err)
	if !ok {
		return queries.Reading{}, err
	}
	message := s.MaskError(problem.Message, s.Text)
	if problem.Number == signalled {
		message = "a stored program raised an error"
	}
	return queries.Reading{Refusal: fmt.Sprintf("%d: %s", problem.Number, message), Unsure: slices.Contains(unsure, problem.Number), TimedOut: problem.Number == timedOut}, nil
}
