package bluegreen

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/wayback"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Inspect implements strategy.Strategy.
func (Strategy) Inspect(ctx context.Context, w *workflow.Workflow, s *run.State) {
	checkBlue(ctx, w, s)
	wayback.Inspect(ctx, w, s)
}

// checkBlue adds what replication to green would break or leave behind.
func checkBlue(ctx context.Context, w *workflow.Workflow, s *run.State) {
	j := &s.Production
	if s.Request.SQL == nil || !plan.SpeaksSQL(j.Database) {
		return
	}
	ctx, cancel := workflow.Share(ctx, 0.5)
	defer cancel()
	primary := j.Database.Primary().ID
	if answer, err := w.SQL(ctx, s.SQLTask(sqltask.CheckBlue)); err != nil {
		j.Findings.Add(workflow.Skipped(primary, "blue for data that would not reach green, and for tables without a key", err))
	} else {
		j.Findings = Merge(j.Findings, answer.Findings.About(primary))
	}
}

// Merge puts what has been found on blue in the place of earlier findings of those kinds. The checks
// of a major take a deployment's own replication slots for the user's.
func Merge(earlier, onBlue api.Findings) api.Findings {
	merged := slices.DeleteFunc(slices.Clone(earlier), func(f api.Finding) bool {
		return f.Code == "logical-replication-slots" || f.Code == "logical-slot-unconsumed-wal" || f.Code == "data-left-behind"
	})
	merged.Add(onBlue...)
	merged.Sort()
	return merged
}

func losesStatistics(db database.Database, p plan.Plan) bool {
	_, major := p.FirstMajor()
	return major && version.IsPostgres(db.Engine)
}

// warnOfWhatIsUnseen says what is at stake in a deployment whose request gives no way into the database.
func warnOfWhatIsUnseen(d *plan.Draft) {
	db := d.Database
	look := fmt.Sprintf(`Run 'stepup check --dsn DSN --to %s --strategy blue-green', or add "sql": {"secretArn": "..."} to the request.`, d.To)
	switch {
	case logical(db, d.Plan):
		d.Findings.Add(api.Warn(api.BlueUnchecked, db.ID,
			"Data could be lost: the rows of unlogged tables, and all large objects, do not reach green. While green exists, UPDATE and DELETE fail in production "+
				"on every table without a primary key, and a logical replication slot fails the deployment. Without sql, stepup cannot look for these.", look))
	case version.IsAurora(db.Engine):
		d.Findings.Add(api.Warn(api.BlueUnchecked, db.ID, "Data could be lost: a database named tmp is not copied to green. Without sql, stepup cannot look for one.", look))
	}
	if losesStatistics(db, d.Plan) {
		d.Findings.Add(withoutStatistics(db.ID, "the request has no sql",
			`Add "sql": {"secretArn": "..."}. Or add "approval": true, and run 'stepup finish --dsn DSN' on green before you approve.`))
	}
}

func withoutStatistics(resource, why, fix string) api.Finding {
	return api.Warn(api.GreenWithoutStatistics, resource, "Green goes live without planner statistics, so queries can be very slow until ANALYZE has run: "+why+".", fix)
}

// analyzeGreen takes a slice of ANALYZE, and reports whether that is over. If it fails, the step is left for after the switchover.
func (w deployer) analyzeGreen(ctx context.Context, green database.Database) bool {
	s, j := w.state, w.blue
	steps := j.Steps(api.Analyze)
	if len(steps) == 0 || s.Green.Analyzed || !losesStatistics(j.Database, j.Plan) {
		return true
	}
	task := s.SQLTask(sqltask.AnalyzeGreen)
	task.Green, task.Cursor = sqltask.At(green.Primary()), s.Analysis.Cursor
	ctx, cancel := workflow.Share(ctx, 0.9)
	defer cancel()
	step, began := steps[0], w.Now()
	answer, err := w.SQL(ctx, task)
	switch s.Analysis.Take(step, answer.Cursor, err, began, w.Now()); step.Status {
	case api.StepDone:
		j.Findings.Add(answer.Findings...)
	case api.StepFailed:
		j.Findings.Add(withoutStatistics(j.Database.ID, cmp.Or(s.Analysis.Trouble, "it ran out of time on green"), "Nothing: stepup tries again after the switchover."))
		step.Hop, step.Status, step.Summary = len(j.Plan.Hops), api.StepPlanned, "Run ANALYZE in every database"
		step.StartedAt, step.FinishedAt, s.Analysis = time.Time{}, time.Time{}, run.Analysis{}
	default:
		j.Waiting = "ANALYZE on green"
		return false
	}
	s.Green.Analyzed = true
	return true
}

// compareQueries plans the statements on both sides and runs them on green. It reports whether the switchover may follow.
func (w deployer) compareQueries(ctx context.Context, green database.Database) bool {
	if !w.state.QueriesAreDue() {
		return true
	}
	findings, over := w.OnQueries(ctx, w.state, sqltask.CompareQueries, green.Primary())
	if w.blue.Findings.Add(findings...); over {
		w.state.Queries = run.Queries{Compared: true}
	}
	return over && !findings.Blocked()
}
