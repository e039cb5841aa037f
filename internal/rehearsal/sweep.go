package rehearsal

import (
	"context"
	"errors"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/version"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Sweep removes the copies that aborted runs have left, and those that have been kept long enough.
// It returns the names of those that are gone; the next sweep tries the others again.
func Sweep(ctx context.Context, w *workflow.Workflow) (removed []string, err error) {
	due, err := w.Store.DueCopies(ctx)
	for _, c := range due {
		if failure := removeCopy(ctx, w.For(api.Request{RoleARN: c.RoleARN}), c); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %s", c.ID, rds.Explain(failure)))
		} else {
			removed = append(removed, c.ID)
		}
	}
	return removed, err
}

// sweepEarlier does the same for the copies that earlier runs made of this run's database.
func sweepEarlier(ctx context.Context, w *workflow.Workflow, s *run.State) {
	w.BestEffort(ctx, "remove the copies of earlier runs", func(ctx context.Context) error {
		due, err := w.Store.DueCopies(ctx)
		for _, c := range due {
			if c.Of == s.Production.Database.ARN && c.Owner != s.Execution {
				err = errors.Join(err, removeCopy(ctx, w, c))
			}
		}
		return err
	})
}

// removeCopy deletes a copy with the snapshots that RDS took of it. It returns nil once RDS has accepted all of that.
func removeCopy(ctx context.Context, w *workflow.Workflow, c store.Copy) error {
	db, err := w.RDS.Read(ctx, c.Ref)
	exists := err == nil
	if !exists && rds.Classify(err) != rds.NotFound {
		return err
	}
	if exists && db.Primary().Status != "deleting" && !isCopy(db.Primary().Node) {
		forgetCopy(ctx, w, c) // a person has taken it over
		return fmt.Errorf("it lacks the tag %s, so it is not stepup's to delete", api.CopyTag)
	}
	if exists {
		if err := deleteCopy(ctx, w, db.Primary()); err != nil {
			return err
		}
	}
	// Only now can RDS take no more of them.
	if err := deleteSnapshots(ctx, w, c); err != nil {
		return err
	}
	forgetCopy(ctx, w, c)
	return nil
}

func forgetCopy(ctx context.Context, w *workflow.Workflow, c store.Copy) {
	c.Removed = true
	w.BestEffort(ctx, "take the copy off the sweep's list", func(ctx context.Context) error { return w.Store.NoteCopy(ctx, c) })
}

func deleteCopy(ctx context.Context, w *workflow.Workflow, m database.Member) error {
	for _, i := range m.Instances {
		if version.IsAurora(m.Engine) && isCopy(i.Node) && i.Status != "deleting" {
			if err := w.RDS.Delete(ctx, i.Ref, true); err != nil {
				return err
			}
		}
	}
	if m.Status == "deleting" {
		return nil
	}
	return w.RDS.Delete(ctx, m.Ref, false)
}

func deleteSnapshots(ctx context.Context, w *workflow.Workflow, c store.Copy) error {
	snapshots, err := w.RDS.Snapshots(ctx, c.Ref)
	if err != nil && rds.Classify(err) != rds.NotFound {
		return err
	}
	for _, snapshot := range snapshots {
		if isSnapshotOfCopy(snapshot.Name) && snapshot.Status != "deleting" {
			if err := w.RDS.DeleteSnapshot(ctx, c.Ref, snapshot.Name); err != nil {
				return err
			}
		}
	}
	if c.Kind == database.KindInstance { // it may have been restored from a snapshot of its own name
		return w.RDS.DeleteSnapshot(ctx, c.Ref, c.ID)
	}
	return nil
}
