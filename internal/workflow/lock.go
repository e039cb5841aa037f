package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

// leaseMargin outlasts a task that is retried. It counts only where the holder's execution cannot be asked after.
const leaseMargin = 45 * time.Minute

// Hold takes or renews the run's lease on its database, to cover a wait. If another run has it, it
// adds the blocker.
func (w *Workflow) Hold(ctx context.Context, s *run.State, wait time.Duration) error {
	lease := store.Lease{Database: s.Production.Database.ARN, Owner: s.Execution, Since: s.StartedAt, Until: w.Now().Add(wait + leaseMargin)}
	if !s.Request.ScheduledTime.IsZero() {
		lease.Delivery = store.Delivery{Time: s.Request.ScheduledTime, Execution: s.Execution.Name}
	}
	err := w.Store.Hold(ctx, lease)
	if held, ok := errors.AsType[store.HeldError](err); ok {
		s.Job().Findings.Add(api.Block(api.Locked, s.Production.Database.ID, fmt.Sprintf("Another run is in progress on %s: %v.", s.Production.Database.ID, held),
			fmt.Sprintf("Follow it with 'stepup watch %s', or stop it with 'stepup cancel %[1]s'.", plan.ShellWord(held.Holder.Owner.Name)), held.Holder.Owner.Name))
		return nil
	}
	if duplicate, ok := errors.AsType[store.DuplicateError](err); ok {
		s.Job().Findings.Add(api.Block(api.DuplicateDelivery, s.Production.Database.ID, fmt.Sprintf("The schedule has delivered this request twice: %v.", duplicate),
			"Nothing.", duplicate.First.Execution))
		return nil
	}
	return err
}

// MayChange is asked before each change: is the lease still ours, and has nobody cancelled? A no
// comes with its blocker, or with the store's error.
func (w *Workflow) MayChange(ctx context.Context, s *run.State) (bool, error) {
	if err := w.Hold(ctx, s, 0); err != nil {
		return false, err
	}
	by, err := w.Store.CancelledBy(ctx, s.Execution.Name)
	if by != "" {
		s.Job().Findings.Add(api.Block(api.CancelledByPerson, s.Production.Database.ID, by+" cancelled the run.", "To carry on from here, start the same request again."))
	}
	return err == nil && !s.Job().Findings.Has(api.CancelledByPerson) && !s.Job().Findings.Has(api.Locked), err
}

// Checkpoint renews the lease and records the state. A store that is down must not blind a run to
// an upgrade in flight, so only the next change waits for it.
func (w *Workflow) Checkpoint(ctx context.Context, s *run.State) {
	if s.Phase == run.Ending && s.Production.Status != run.Completed { // a success is recorded, in case Report cannot run
		w.ReleaseIfEnded(ctx, s)
		return
	}
	w.BestEffort(ctx, "renew the lock and record the state", func(ctx context.Context) error {
		err := errors.Join(w.Hold(ctx, s, time.Duration(s.Pace.WaitSeconds)*time.Second), w.Store.SaveState(ctx, s))
		if errors.Is(err, store.ErrEnded) {
			return w.Release(ctx, s)
		}
		return err
	})
}

// ReleaseIfEnded is for a step that records nothing. Its execution may have been stopped and
// reported under it, and then nobody else will free a lease that it has taken since.
func (w *Workflow) ReleaseIfEnded(ctx context.Context, s *run.State) {
	w.BestEffort(ctx, "free the lock of a run that has ended", func(ctx context.Context) error {
		stored, err := w.Store.Run(ctx, s.Execution.Name)
		if stored.Result == nil {
			return err
		}
		return w.Release(ctx, s)
	})
}

// Release frees the run's lease. A run that crashed may not know which database it had locked.
func (w *Workflow) Release(ctx context.Context, s *run.State) error {
	if s.Production.Database.ARN != "" {
		return w.Store.Release(ctx, s.Production.Database.ARN, s.Execution)
	} else if s.Crash == nil {
		return nil
	}
	leases, err := w.Store.Leases(ctx)
	for _, lease := range leases {
		if lease.Owner == s.Execution {
			err = errors.Join(err, w.Store.Release(ctx, lease.Database, s.Execution))
		}
	}
	return err
}
