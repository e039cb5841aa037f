package rehearsal

import (
	"context"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// measureQueries runs the statements on the copy before its upgrade, and reports whether that is over.
func measureQueries(ctx context.Context, w *workflow.Workflow, s *run.State, theCopy database.Member) bool {
	if s.Request.Queries == nil {
		return true
	}
	findings, over := w.OnQueries(ctx, s, sqltask.MeasureQueries, theCopy)
	s.Production.Findings.Add(findings.Blockers()...)
	return over && !findings.Blocked()
}

// compareQueries runs them again after it. It returns the phase to go on in, which is Ending once that is over.
func compareQueries(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j, r := &s.Production, s.Rehearsal
	if ok, err := w.MayChange(ctx, s); !ok {
		return run.ComparingQueries, err
	}
	theCopy, err := w.RDS.Node(ctx, r.Copy)
	if err != nil {
		return "", err
	}
	findings, over := w.OnQueries(ctx, s, sqltask.CompareQueries, theCopy)
	j.Findings.Add(findings.Blockers()...)
	if r.Findings.Add(findings.Without(j.Findings)...); !over {
		return run.ComparingQueries, nil
	}
	s.Queries, r.EndedAt = run.Queries{Compared: true}, w.Now()
	return run.Ending, nil
}
