// Package steps holds the workflow's handlers. Each looks, acts at most once on each member, and
// returns; none sleeps. The deciding is done in packages plan and progress.
package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// findingsLimit leaves most of a state's 256 KiB to the database and the plan.
const findingsLimit = 64 << 10

// A Workflow is the handlers with what they depend on.
type Workflow struct {
	RDS      *rds.Client
	Store    *store.Store
	Notifier Notifier
	// Inspector is nil where a function cannot reach the databases.
	Inspector Inspector
	Policy    api.Policy
	Now       func() time.Time
	Log       *slog.Logger
}

// A Notifier tells people and systems what needs their attention.
type Notifier interface {
	Ended(ctx context.Context, result api.Result) error
	ApprovalWanted(ctx context.Context, plan api.Result, until time.Time) error
}

// bestEffortTimeout bounds each piece of work that a run can do without.
const bestEffortTimeout = 15 * time.Second

// BestEffort does something whose failure must not change an outcome.
func (w *Workflow) BestEffort(ctx context.Context, what string, do func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, bestEffortTimeout)
	defer cancel()
	if err := do(ctx); err != nil {
		w.Log.WarnContext(ctx, "an errand failed", "errand", what, "error", err)
	}
}

// share gives a piece of work a part of the time that the handler has left.
func share(ctx context.Context, part float64) (context.Context, context.CancelFunc) {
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

// A Handler takes a task's JSON input to its JSON output.
type Handler func(ctx context.Context, payload []byte) ([]byte, error)

// Invoke makes a Handler a lambda.Handler.
func (h Handler) Invoke(ctx context.Context, payload []byte) ([]byte, error) { return h(ctx, payload) }

// Handlers returns the handlers by their placeholders in the definition.
func (w *Workflow) Handlers() map[string]Handler {
	return map[string]Handler{
		"ValidateTargetVersion": w.Step((*Workflow).ValidateTargetVersion),
		"Prepare":               w.Step((*Workflow).Prepare),
		"UpgradeSecondary":      w.Step((*Workflow).UpgradeSecondary),
		"UpgradePrimary":        w.Step((*Workflow).UpgradePrimary),
		"PollStatus":            w.Step((*Workflow).PollStatus),
		"CheckUpgradeLogs":      w.Step((*Workflow).CheckUpgradeLogs),
		"RestoreSettings":       w.Step((*Workflow).RestoreSettings),
		"InspectDatabase":       w.InspectDatabase,
		"Rehearse":              w.Step((*Workflow).Rehearse),
		"BlueGreen":             w.Step((*Workflow).BlueGreen),
		"RequestApproval":       w.RequestApproval,
		"Report":                w.Report,
	}
}

// A StepFunc updates the state and says where the run goes next.
type StepFunc func(w *Workflow, ctx context.Context, s *run.State) (run.Stage, error)

// Step is the edge of every handler but the last. Errors are classified here, once: what may pass
// is left to the definition's Retry, and anything else becomes a blocker.
func (w *Workflow) Step(step StepFunc) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		s, err := decodeState(payload)
		if err != nil {
			return nil, err
		}
		if s.Next, err = step(w.For(s.Request), ctx, s); err != nil {
			if IsTransient(err) {
				w.releaseIfEnded(ctx, s)
				return nil, Named(err)
			}
			s.Next = run.ToReport
			s.Findings.Add(trouble(s, err))
		}
		s.WaitSeconds, s.Findings = progress.WaitSeconds(s, w.Now()), s.Findings.Fit(findingsLimit)
		w.checkpoint(ctx, s)
		w.Log.InfoContext(ctx, "step done", "execution", s.Execution.Name, "database", s.Request.Database, "hop", s.Hop, "next", s.Next, "waiting", s.Waiting)
		return json.Marshal(s)
	}
}

func decodeState(payload []byte) (*run.State, error) {
	var s run.State
	if err := json.Unmarshal(payload, &s); err != nil {
		return nil, named(Fatal, fmt.Errorf("reading the run's state: %w", err))
	}
	if s.SchemaVersion > api.SchemaVersion {
		return nil, named(Fatal, fmt.Errorf("the run's state is of format %d, from a later release than this function", s.SchemaVersion))
	}
	s.SchemaVersion = api.SchemaVersion
	return &s, nil
}

// refresh reads the database into the state.
func (w *Workflow) refresh(ctx context.Context, s *run.State) error {
	db, err := w.RDS.Read(ctx, s.Database.Ref)
	if err != nil {
		return err
	}
	if len(db.Members) == 0 {
		return fmt.Errorf("%s has no members left", db.ID)
	}
	s.Database, s.ReadAt = db, w.Now()
	return nil
}

// tags returns the tags of everything that a run creates.
func tags(s *run.State) map[string]string {
	return map[string]string{"stepup:database": s.Real().ARN, "stepup:target": s.Plan.To}
}
