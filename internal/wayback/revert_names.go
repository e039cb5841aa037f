package wayback

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// renamed reports whether a cluster or an instance has its new name.
func (r runner) renamed(ctx context.Context, rename run.Rename) (bool, error) {
	m, err := r.RDS.Node(ctx, rename.Target())
	if err != nil && rds.Classify(err) == rds.NotFound {
		return false, nil
	}
	return m.ResourceID == rename.ResourceID, err
}

// renameLag is how long an accepted rename may show nothing before it is sent again, which does no harm.
const renameLag = 2 * time.Minute

// rename takes one rename on, and reports whether it is done.
func (r runner) rename(ctx context.Context, rename run.Rename) (bool, error) {
	if done, err := r.renamed(ctx, rename); done || err != nil {
		return done, err
	}
	j, key := r.job, "rename "+rename.ResourceID
	j.Waiting = fmt.Sprintf("%s is being renamed to %s", rename.From.ID, rename.To)
	m, err := r.RDS.Node(ctx, rename.From)
	switch {
	case err != nil && rds.Classify(err) == rds.NotFound, err == nil && m.ResourceID != rename.ResourceID:
		return false, fmt.Errorf("%w to show %s under its new name", errNotYet, rename.From.ID)
	case err != nil:
		return false, err
	case !m.Ready() || r.Now().Sub(j.Acted[key]) < renameLag:
		return false, nil
	}
	if err = r.RDS.Rename(ctx, rename.From, rename.To); err == nil || rds.Classify(err) == rds.Unanswered {
		j.NoteActed(key, r.Now())
		return false, nil
	} else if rds.Classify(err) == rds.Exists { // the name is not quite free yet, or is reserved for this very rename
		return false, fmt.Errorf("%w to free the name %s", errNotYet, rename.To)
	}
	return false, err
}

// renameAll takes some renames on side by side. RDS may turn one away while it is at another, so that is waited for.
func (r runner) renameAll(ctx context.Context, renames []run.Rename) (bool, error) {
	all := true
	for _, rename := range renames {
		done, err := r.rename(ctx, rename)
		if all = all && done; err != nil {
			return false, err
		}
	}
	return all, nil
}

// setAside takes production's names from the upgraded database. Old blue gets none until all are
// free, so that two databases never answer to them.
func (r runner) setAside(ctx context.Context, step *api.Step) (bool, error) {
	b := r.record
	first := b.Revert.Status != run.Renaming && b.Revert.Status != run.Reverted
	if first {
		b.Revert.Status = run.Renaming
		if err := r.Store.SaveWayBack(ctx, b); err != nil {
			return false, err
		}
	}
	done, err := r.renameAll(ctx, b.Revert.Aside)
	// Only the invocation that began the renaming knows for certain that no call of it is under way.
	if err == nil || !first || len(r.job.Acted) > 0 {
		return done, err
	}
	if b.Revert.Status, step.Status = "", api.StepPlanned; b.SQL != nil {
		b.Revert.Status = run.WritesStopped
	}
	if saveErr := r.Store.SaveWayBack(ctx, b); saveErr != nil {
		return false, saveErr
	}
	r.job.MarkUndone(r.Now())
	r.job.Findings.Add(api.Block(api.RevertFailed, b.Before.ID, "RDS did not accept the rename, so no name has moved: "+rds.Explain(err)+".", "Clear that cause, and revert again."))
	return false, nil
}

func (r runner) takeName(ctx context.Context, _ *api.Step) (bool, error) {
	if done, err := r.endIsolation(ctx); !done {
		return false, err
	}
	return r.renameAll(ctx, r.record.Revert.Back)
}

// open reads the old version back under production's name, and sees that it takes writes.
func (r runner) open(ctx context.Context, step *api.Step) (bool, error) {
	j, b := r.job, r.record
	if err := r.Refresh(ctx, j); err != nil {
		return false, err
	}
	primary := j.Database.Primary()
	if primary.ResourceID != b.Revert.Back[0].ResourceID || primary.Version != b.From() {
		j.Findings.Add(api.Block(api.RevertFailed, primary.ID, fmt.Sprintf("%s is on %s, and should be the old database on %s.", primary.ID, primary.Version, b.From()),
			"Read its events in the RDS console."))
		return true, nil
	}
	if _, what, busy := j.Database.BusyWith(j.Database.Members); busy && !slices.ContainsFunc(j.Database.Members, database.Member.Broken) {
		j.Waiting = what
		return false, nil
	}
	if b.Green == nil {
		r.state.Created = slices.DeleteFunc(r.state.Created, func(c api.Created) bool { return c.Kind == "restore" }) // it is production now
		if done, err := r.applyRealGroups(ctx); !done {
			return false, err
		}
	} else if done, err := r.applyGroup(ctx, primary.Node); !done {
		return false, err
	}
	if b.SQL != nil {
		answer, err := r.SQL(ctx, task(sqltask.CheckOpen, b, primary, database.Member{}))
		if err != nil {
			r.waitOut(step, err)
			return false, nil
		}
		j.Findings.Add(answer.Findings.About(primary.ID)...)
	}
	j.Findings.Add(run.Verify(j.Database.Members, b.From())...)
	j.Findings.Add(r.retire(ctx)...)
	if b.Revert.Status = run.Reverted; b.Replication.Exists() {
		b.Replication.Status = run.Removed
	}
	return true, r.Store.SaveWayBack(ctx, b)
}

// retire leaves the upgraded database marked, readable and idle, and says that it is kept.
func (r runner) retire(ctx context.Context) api.Findings {
	b, name := r.record, r.record.Revert.Aside[0].To
	var names []string
	for _, rename := range b.Revert.Aside {
		names = append(names, rename.To)
	}
	findings := api.Findings{api.Warn(api.SetAsideKept, name, fmt.Sprintf("The upgraded database is kept as %s, and is billed until you delete it.", name),
		"Delete it in the RDS console when you no longer need what was written to it.", names...)}
	aside, err := r.RDS.Node(ctx, b.Revert.Aside[0].Target())
	if err == nil {
		r.BestEffort(ctx, "mark the database that was set aside", func(ctx context.Context) error {
			return r.RDS.Tag(ctx, aside.Region, aside.ARN, map[string]string{api.SetAsideTag: b.Before.ARN})
		})
	}
	if err == nil && b.SQL != nil {
		_, err = r.SQL(ctx, task(sqltask.Retire, b, database.Member{}, aside))
	}
	if err != nil || b.SQL == nil {
		why := "the upgrade had no sql"
		if err != nil {
			why = rds.Explain(err)
		}
		findings.Add(api.Warn(api.SetAsideKept, name, fmt.Sprintf("%s may still run its subscriptions and scheduled jobs, and its databases may refuse connections: %.300s.", name, why),
			"Disable its subscriptions, pg_cron jobs and events. To read a closed PostgreSQL database, run this from template1:\nALTER DATABASE name ALLOW_CONNECTIONS true;"))
	}
	return findings
}
