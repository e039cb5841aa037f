// Package workflow is what every handler and strategy works with: the clients, and the actions that
// they share, such as holding the lock, beginning an outage, and reading the logs of an attempt.
package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// A Workflow is what the handlers depend on.
type Workflow struct {
	RDS      *rds.Client
	Store    *store.Store
	Notifier Notifier
	// Inspector is nil where a function cannot reach the databases.
	Inspector Inspector
	// SQL is nil in the functions that have no work inside a database.
	SQL    sqltask.Runner
	Policy api.Policy
	Now    func() time.Time
	Log    *slog.Logger
}

// A Notifier tells people and systems what needs their attention.
type Notifier interface {
	Ended(ctx context.Context, result api.Result) error
	ApprovalWanted(ctx context.Context, plan api.Result, until time.Time) error
	// WayBackInTrouble tells that old blue has stopped following a database. The result has only its name and a summary.
	WayBackInTrouble(ctx context.Context, about api.Result) error
}

// bestEffortTimeout bounds each piece of work that a run can do without.
const bestEffortTimeout = 15 * time.Second

// BestEffort does something whose failure must not change an outcome.
func (w *Workflow) BestEffort(ctx context.Context, what string, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, bestEffortTimeout)
	defer cancel()
	if err := do(ctx); err != nil {
		w.Log.WarnContext(ctx, "optional work failed", "work", what, "error", err)
	}
}

// Share gives a piece of work a part of the time that the handler has left.
func Share(ctx context.Context, part float64) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Duration(part*float64(time.Until(deadline))))
	}
	return context.WithCancel(ctx)
}

// For returns the workflow as it acts for a request: in another account, if that names a role.
func (w *Workflow) For(request api.Request) *Workflow {
	acting := *w
	acting.RDS = w.RDS.As(request.RoleARN)
	return &acting
}

// An Inspector connects to a database to run the SQL checks and ANALYZE. Its errors never hold a password.
type Inspector interface {
	Check(ctx context.Context, sql api.SQL, primary database.Member, to string) (api.Findings, error)
	// Analyze works from a cursor until shortly before ctx's deadline. When it is done it returns no
	// cursor, and warns of what it passed over.
	Analyze(ctx context.Context, sql api.SQL, primary database.Member, cursor json.RawMessage) (json.RawMessage, api.Findings, error)
}

// A Step reads, acts at most once on each member, updates the state, and returns the next phase. None sleeps.
type Step func(ctx context.Context, w *Workflow, s *run.State) (run.Phase, error)

// Refresh reads every member of a job's database.
func (w *Workflow) Refresh(ctx context.Context, j *run.Job) error {
	db, err := w.RDS.Read(ctx, j.Database.Ref)
	if err != nil {
		return err
	}
	if len(db.Members) == 0 {
		return fmt.Errorf("%s has no members left", db.ID)
	}
	j.Database, j.ReadAt = db, w.Now()
	return nil
}
