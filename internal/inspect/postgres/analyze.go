package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"
)

// stageTargets are the statistics targets of the stages before the last, which uses the server's
// own. Rough statistics for every table help sooner than good ones for a few.
var stageTargets = [...]int{1, 10}

const (
	lastStage = len(stageTargets)
	// jobs is how many tables are analyzed at once.
	jobs = 4
	// maxMargin is the most time that is kept back before a deadline, to stop in.
	maxMargin = 5 * time.Second
)

var errTooSlow = errors.New("ANALYZE took longer than the time that one call has")

// An analysis is one call of Analyze.
type analysis struct {
	server *pgx.ConnConfig
	report func(Progress)

	mu sync.Mutex
	Cursor
	// advanced is set once the cursor has passed a table. stuck is the table at the cursor, if the
	// server was at work on it when the call had to stop.
	advanced bool
	stuck    *table
}

// A table is one to analyze, and then how that went.
type table struct {
	OID  uint32
	Name string

	finished bool
	problem  error
}

// Analyze goes on from a cursor until all is done or ctx's deadline is near. A table that takes a
// whole call without finishing is passed over, so that repeated calls always come to an end.
func Analyze(ctx context.Context, server *pgx.ConnConfig, from Cursor, report func(Progress)) (Cursor, error) {
	if from.Done {
		return from, nil
	}
	slice := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		slice, cancel = context.WithDeadline(ctx, deadline.Add(-min(maxMargin, time.Until(deadline)/5)))
		defer cancel()
	}
	a := &analysis{server: server, report: report, Cursor: from}
	databases, err := listDatabases(slice, server)
	if err != nil {
		return from, err
	}
	err = a.run(slice, databases)
	if err != nil && errors.Is(slice.Err(), context.DeadlineExceeded) {
		if !a.advanced && a.stuck != nil {
			a.stuck.problem = errTooSlow
			a.pass(a.stuck)
		}
		return a.Cursor, nil
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err() // and not the server's word that it has cancelled a statement
	}
	return a.Cursor, err
}

func (a *analysis) run(ctx context.Context, databases []database) error {
	for ; a.Stage <= lastStage; a.Stage, a.Database, a.After = a.Stage+1, "", 0 {
		for _, d := range databases {
			if !d.open() || d.Name < a.Database {
				continue
			}
			if d.Name != a.Database {
				a.Database, a.After = d.Name, 0
			}
			err := a.analyzeDatabase(ctx)
			if reason := refusal(ctx, err); reason != nil {
				a.record(d.Name, reason)
			} else if err != nil {
				return err
			}
		}
	}
	a.Stage, a.Done = 0, true
	return nil
}

// A worker is a session that analyzes tables.
type worker struct {
	*session
	// skipped holds the warning with which ANALYZE passes over a table that the user may not analyze.
	skipped error
}

func (a *analysis) newWorker(ctx context.Context) (*worker, error) {
	w, config := &worker{}, a.server.Copy()
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) {
		if notice.File == "vacuum.c" || notice.File == "analyze.c" { // the text depends on the server's language
			w.skipped = errors.New(notice.Message)
		}
	}
	mode := readWrite
	if a.Stage < lastStage {
		mode += fmt.Sprintf("; SET default_statistics_target = %d; SET vacuum_cost_delay = 0", stageTargets[a.Stage])
	}
	var err error
	w.session, err = connect(ctx, config, a.Database, mode)
	return w, err
}

func (a *analysis) analyzeDatabase(ctx context.Context) error {
	first, err := a.newWorker(ctx)
	if err != nil {
		return err
	}
	defer first.close()
	tables, err := a.pending(ctx, first.session)
	if err != nil {
		return err
	}
	workers := []*worker{first}
	for len(workers) < min(jobs, len(tables)) {
		w, err := a.newWorker(ctx)
		if err != nil {
			break // at a connection limit, fewer do the work
		}
		defer w.close()
		workers = append(workers, w)
	}
	return a.share(ctx, workers, tables)
}

// pending returns the tables after the cursor. A rough stage leaves out those whose statistics are
// better already, so that a repeated run never makes any worse.
func (a *analysis) pending(ctx context.Context, s *session) ([]table, error) {
	tables, err := query[table](ctx, s, "tables_to_analyze", a.After, a.Stage == lastStage)
	if err != nil || a.Stage == lastStage || len(tables) == 0 {
		return tables, err
	}
	previousTarget := -1
	if a.Stage > 0 {
		previousTarget = stageTargets[a.Stage-1]
	}
	rows, err := query[struct{ Name string }](ctx, s, "tables_with_statistics", previousTarget)
	better := make(map[string]bool, len(rows))
	for _, row := range rows {
		better[row.Name] = true
	}
	return slices.DeleteFunc(tables, func(t table) bool { return better[t.Name] }), err
}

// share hands out the tables in order, and keeps the cursor before the first that is unfinished.
func (a *analysis) share(ctx context.Context, workers []*worker, tables []table) error {
	queue := make(chan *table, len(tables))
	for i := range tables {
		queue <- &tables[i]
	}
	close(queue)
	progress, passed := Progress{Stage: a.Stage + 1, Stages: lastStage + 1, Database: a.Database, Tables: len(tables)}, 0
	settle := func(t *table) {
		a.mu.Lock()
		defer a.mu.Unlock()
		t.finished = true
		for ; passed < len(tables) && tables[passed].finished; passed++ {
			a.pass(&tables[passed])
		}
		if progress.Done++; a.report != nil {
			a.report(progress)
		}
	}
	started := ctx.Err() == nil
	group, ctx := errgroup.WithContext(ctx)
	for _, w := range workers {
		group.Go(func() error {
			for t := range queue {
				if err := w.analyze(ctx, t); err != nil {
					return err
				}
				settle(t)
			}
			return nil
		})
	}
	err := group.Wait()
	if started && passed < len(tables) {
		a.stuck = &tables[passed]
	}
	return err
}

func (a *analysis) pass(t *table) {
	a.After, a.advanced = t.OID, true
	a.record(a.Database+": "+t.Name, t.problem)
}

// analyze returns an error only if the work cannot go on. The table keeps a problem of its own.
func (w *worker) analyze(ctx context.Context, t *table) error {
	w.skipped = nil
	_, err := w.Exec(ctx, "ANALYZE "+t.Name)
	const dropped = "42P01"
	if problem, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && problem.Code == dropped {
		t.problem = w.skipped
		return nil
	}
	if t.problem = refusal(ctx, err); t.problem == nil {
		return err
	}
	return nil
}
