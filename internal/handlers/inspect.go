package handlers

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

const (
	// analyzeFor is how long a run goes on with ANALYZE before it leaves the rest to a person.
	analyzeFor = 12 * time.Hour
	// analyzeFaults is how many slices may fail: a database that has just restarted drops connections.
	analyzeFaults = 3
)

// InspectDatabase checks the inside of the database before the first change, and analyzes it after
// the last. It runs in the database's network, so it calls neither RDS nor the store.
func InspectDatabase(w *workflow.Workflow) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		task, err := readTask(w, payload)
		if err != nil {
			return nil, err
		}
		if s := task.State; s.Phase == run.Analyzing {
			s.Enter(analyze(ctx, w, s), run.ToAnalyze, w.Now())
		} else {
			inspect(ctx, w, s)
			s.Enter(afterPlanning(s), run.ToInspect, w.Now())
		}
		return json.Marshal(task.State)
	}
}

func inspect(ctx context.Context, w *workflow.Workflow, s *run.State) {
	j := &s.Production
	primary := j.Database.Primary()
	if w.Inspector == nil { // a function outside the database's network, planning a fleet
		j.Findings.Add(api.Warn(api.CheckSkipped, primary.ID, "The SQL checks run only once this database's own upgrade has begun.",
			"To know sooner, run 'stepup check --dsn DSN --to "+j.Plan.To+"'."))
		return
	}
	ctx, cancel := workflow.Share(ctx, 0.95) // a check that is too slow is a warning, and no crash
	defer cancel()
	findings, err := w.Inspector.Check(ctx, *s.Request.SQL, primary, j.Plan.To)
	if err != nil {
		j.Findings.Add(workflow.Skipped(primary.ID, "the database with SQL", err))
	}
	for _, f := range findings.About(primary.ID) {
		// Green follows blue through slots of its own, and does not inherit the others.
		if f.Code == "logical-replication-slots" && s.Request.Strategy == api.BlueGreen {
			f.Severity = api.Warning
		}
		j.Findings.Add(f)
	}
}

func analyze(ctx context.Context, w *workflow.Workflow, s *run.State) run.Phase {
	j := &s.Production
	step := j.Steps(api.Analyze)[0]
	if step.Status == api.StepPlanned {
		step.Begin(api.StepRunning, w.Now())
	}
	cursor, missed, err := w.Inspector.Analyze(ctx, *s.Request.SQL, j.Database.Primary(), s.Analysis.Cursor)
	if s.Analysis.Cursor = cursor; err != nil {
		s.Analysis.Faults++
		s.Analysis.Trouble = fmt.Sprintf("%.500s", err)
	}
	switch {
	case err == nil && cursor == nil:
		step.End(api.StepDone, w.Now())
		j.Findings.Add(missed...)
	case s.Analysis.Faults >= analyzeFaults || w.Now().Sub(step.StartedAt) >= analyzeFor:
		step.End(api.StepFailed, w.Now())
	default:
		return run.Analyzing
	}
	return run.Ending
}
