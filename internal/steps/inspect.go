package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// An Inspector looks inside a database. Its errors never hold a password.
type Inspector interface {
	Check(ctx context.Context, sql api.SQL, primary database.Member, to string) (api.Findings, error)
	// Analyze works from a cursor until shortly before ctx's deadline. When it is done it returns no
	// cursor, and warns of what it passed over.
	Analyze(ctx context.Context, sql api.SQL, primary database.Member, cursor json.RawMessage) (json.RawMessage, api.Findings, error)
}

const (
	// analyzeFor is how long a run goes on with ANALYZE before it leaves the rest to a person.
	analyzeFor = 12 * time.Hour
	// analyzeFaults is how many slices may fail: a database that has just restarted drops connections.
	analyzeFaults = 3
)

// InspectDatabase checks the inside of the database before the first change, and analyzes it after
// the last. It runs in the database's network, so it calls neither RDS nor the store.
func (w *Workflow) InspectDatabase(ctx context.Context, payload []byte) ([]byte, error) {
	s, err := decodeState(payload)
	if err != nil {
		return nil, err
	}
	if s.Completed {
		s.Next = w.analyze(ctx, s)
	} else {
		s.Next = w.lookInside(ctx, s)
	}
	s.WaitSeconds, s.Findings = 5, s.Findings.Fit(findingsLimit)
	return json.Marshal(s)
}

func (w *Workflow) lookInside(ctx context.Context, s *run.State) run.Stage {
	primary := s.Database.Primary()
	if w.Inspector == nil { // a function outside the database's network, planning a fleet
		s.Findings.Add(api.Warn(api.CheckSkipped, primary.ID, "The inside of the database is checked only once its own run has begun.",
			"To know sooner, run 'stepup check --dsn DSN --to "+s.Plan.To+"'."))
		return progress.AfterPlanning(s)
	}
	ctx, cancel := share(ctx, 0.95) // a check that is too slow is a warning, and no crash
	defer cancel()
	findings, err := w.Inspector.Check(ctx, *s.Request.SQL, primary, s.Plan.To)
	if err != nil {
		s.Findings.Add(skipped(primary.ID, "the inside of the database", err))
	}
	for _, f := range attribute(findings, primary) {
		// Green follows blue through slots of its own, and does not inherit the others.
		if f.Code == "logical-replication-slots" && s.Request.Strategy == api.BlueGreen {
			f.Severity = api.Warning
		}
		s.Findings.Add(f)
	}
	return progress.AfterPlanning(s)
}

func (w *Workflow) analyze(ctx context.Context, s *run.State) run.Stage {
	step := s.Steps(api.Analyze)[0]
	if step.Status == api.StepPlanned {
		step.Begin(api.StepRunning, w.Now())
	}
	cursor, missed, err := w.Inspector.Analyze(ctx, *s.Request.SQL, s.Database.Primary(), s.Analysis.Cursor)
	if s.Analysis.Cursor = cursor; err != nil {
		s.Analysis.Faults++
		s.Analysis.Trouble = fmt.Sprintf("%.500s", err)
	}
	switch {
	case err == nil && cursor == nil:
		step.End(api.StepDone, w.Now())
		s.Findings.Add(missed...)
	case s.Analysis.Faults >= analyzeFaults || w.Now().Sub(step.StartedAt) >= analyzeFor:
		step.End(api.StepFailed, w.Now())
	default:
		return run.ToWait
	}
	return run.ToReport
}
