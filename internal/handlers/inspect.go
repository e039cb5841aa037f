package handlers

import (
	"context"
	"encoding/json"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/strategy"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// InspectDatabase checks the inside of the database before the first change, and analyzes it after
// the last. It runs in the database's network, so it calls neither RDS nor the store, and it does
// the SQL of the other functions.
func InspectDatabase(w *workflow.Workflow) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		if call := (sqltask.Call{}); json.Unmarshal(payload, &call) == nil && call.Task != nil {
			return json.Marshal(w.SQL.Serve(ctx, *call.Task))
		}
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
	if plan.Inspectable(j.Database, j.Plan) {
		findings, err := w.Inspector.Check(ctx, *s.Request.SQL, primary, j.Plan.To)
		if err != nil {
			findings.Add(workflow.Skipped(primary.ID, "the inside of the database", err))
		}
		j.Findings.Add(findings.About(primary.ID)...)
	}
	strategy.Of(s).Inspect(ctx, w, s)
	for i, f := range j.Findings {
		if f.Code == "logical-replication-slots" && s.Request.Rehearse == api.Only { // they stop the real upgrade, and not that of a copy
			j.Findings[i].Severity = api.Warning
		}
	}
}

func analyze(ctx context.Context, w *workflow.Workflow, s *run.State) run.Phase {
	j := &s.Production
	step, began := j.Steps(api.Analyze)[0], w.Now()
	cursor, missed, err := w.Inspector.Analyze(ctx, *s.Request.SQL, j.Database.Primary(), s.Analysis.Cursor)
	j.Findings.Add(missed...)
	if s.Analysis.Take(step, cursor, err, began, w.Now()); step.Status.InFlight() {
		return run.Analyzing
	}
	return run.Ending
}
