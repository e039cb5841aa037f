package workflow

import (
	"context"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// queryFaults is how many slices may fail: a database that has just restarted drops connections.
const queryFaults = 3

// OnQueries takes a slice of measuring or comparing the queries on a copy or green, after ANALYZE
// there, and reports whether that is over. The request asks for it, so failing to is a blocker.
func (w *Workflow) OnQueries(ctx context.Context, s *run.State, action sqltask.Action, trial database.Member) (findings api.Findings, over bool) {
	q := &s.Queries
	task := s.SQLTask(action)
	task.Green, task.Queries, task.Cursor = sqltask.At(trial), *s.Request.Queries, q.Cursor
	analyzing := q.AnalyzedOn != trial.Version && s.Green == nil // green has been analyzed if it needed that
	if analyzing {
		task.Action, task.Cursor = sqltask.AnalyzeGreen, q.Analysis
	}
	s.Production.Waiting = "the queries are being run on " + trial.ID
	ctx, cancel := Share(ctx, 0.9)
	defer cancel()
	answer, err := w.SQL(ctx, task)
	switch {
	case err != nil:
		if q.Faults++; q.Faults < queryFaults {
			return nil, false
		}
		return api.Findings{api.Block(api.QueriesNotChecked, s.Production.Database.ID, fmt.Sprintf("The queries could not be compared: %.500s.", err),
			"Clear that cause, or leave queries out of the request.")}, true
	case analyzing:
		if q.Analysis = answer.Cursor; !answer.Again {
			q.AnalyzedOn = trial.Version
			return w.OnQueries(ctx, s, action, trial)
		}
		return nil, false
	}
	q.Cursor = answer.Cursor
	return answer.Findings.About(s.Production.Database.ID), !answer.Again
}
