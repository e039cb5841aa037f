package wayback

import (
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// sql runs a task on old blue and production, under the names that they have before the revert.
func (r runner) sql(ctx context.Context, action sqltask.Action) (sqltask.Answer, error) {
	var old database.Member // a restore is left as it was made
	if r.record.Green != nil {
		var err error
		if old, err = r.RDS.Node(ctx, r.record.Revert.Back[0].From); err != nil {
			return sqltask.Answer{}, err
		}
	}
	t := task(action, r.record, old, primaryOf(r.job.Database))
	if action == sqltask.Release { // production has no name by now
		t.Green = sqltask.Server{}
	}
	t.Cursor = r.state.Comparison.Cursor
	ctx, cancel := workflow.Share(ctx, 0.8)
	defer cancel()
	return r.SQL(ctx, t)
}

// compare takes a slice of the comparison that is made while production is serving. It outlasts a
// new plan, so that a window is not spent on repeating it.
func (r runner) compare(ctx context.Context, _ *api.Step) (bool, error) {
	c := &r.state.Comparison
	if !c.Done {
		answer, err := r.sql(ctx, sqltask.Compare)
		if err != nil && workflow.IsTransient(err) {
			return false, err
		} else if err != nil {
			r.job.Findings.Add(unreachable(r.record, err))
			return true, nil
		}
		c.Cursor, c.Done = answer.Cursor, !answer.Again
		c.Findings.Add(answer.Findings.About(r.job.Database.ID)...)
	}
	r.job.Findings.Add(consented(r.state.Request, slices.Clone(c.Findings))...)
	return c.Done, nil
}

// stopWrites closes production, and lets old blue catch up. If anything is wrong then, the report opens production again.
func (r runner) stopWrites(ctx context.Context, _ *api.Step) (bool, error) {
	b := r.record
	b.Revert.Status = run.WritesStopped
	if err := r.Store.SaveWayBack(ctx, b); err != nil {
		return false, err
	}
	answer, err := r.sql(ctx, sqltask.StopWrites)
	if r.job.Findings.Add(consented(r.state.Request, answer.Findings.About(b.Before.ID))...); err != nil {
		r.job.Findings.Add(unreachable(b, err))
	}
	return true, nil
}

// release ends the replication on old blue before it takes production's name, which is its source's.
func (r runner) release(ctx context.Context, step *api.Step) (bool, error) {
	if moved, err := r.renamed(ctx, r.record.Revert.Back[0]); moved || err != nil || r.record.Revert.Released {
		return err == nil, err
	}
	if _, err := r.sql(ctx, sqltask.Release); err != nil {
		r.waitOut(step, err)
		return false, nil
	}
	r.record.Revert.Released = true
	return true, r.Store.SaveWayBack(ctx, r.record)
}

// waitOut waits out an error inside a database, which may be restarting or have a name that does not resolve yet.
func (r runner) waitOut(step *api.Step, err error) {
	if r.job.Waiting = rds.Explain(err); r.Now().Sub(step.StartedAt) >= followPatience {
		r.job.Findings.Add(unreachable(r.record, err))
	}
}
