package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/run"
)

// leaseMargin outlasts a task that is retried. It counts only where the holder's execution cannot be asked after.
const leaseMargin = 45 * time.Minute

// hold takes or renews the run's lease on its database, to cover a wait. If another run has it, it
// adds the blocker.
func (w *Workflow) hold(ctx context.Context, s *run.State, wait time.Duration) error {
	lease := store.Lease{Database: s.Real().ARN, Owner: s.Execution, Since: s.StartedAt, Until: w.Now().Add(wait + leaseMargin)}
	if !s.Request.ScheduledTime.IsZero() {
		lease.Delivery = store.Delivery{Time: s.Request.ScheduledTime, Execution: s.Execution.Name}
	}
	err := w.Store.Hold(ctx, lease)
	if held, ok := errors.AsType[store.HeldError](err); ok {
		s.Findings.Add(api.Block(api.Locked, s.Database.ID, fmt.Sprintf("Another run is at work on %s: %v.", s.Database.ID, held),
			fmt.Sprintf("Follow it with 'stepup watch %s', or stop it with 'stepup cancel %[1]s'.", held.Holder.Owner.Name), held.Holder.Owner.Name))
		return nil
	}
	if duplicate, ok := errors.AsType[store.DuplicateError](err); ok {
		s.Findings.Add(api.Block(api.DuplicateDelivery, s.Database.ID, fmt.Sprintf("The schedule has delivered this request twice: %v.", duplicate),
			"Nothing.", duplicate.First.Execution))
		return nil
	}
	return err
}

// mayChange is asked before each change: is the lease still ours, and has nobody cancelled? A no
// comes with its blocker, or with the store's error.
func (w *Workflow) mayChange(ctx context.Context, s *run.State) (bool, error) {
	if err := w.hold(ctx, s, 0); err != nil {
		return false, err
	}
	by, err := w.Store.CancelledBy(ctx, s.Execution.Name)
	if by != "" {
		s.Findings.Add(api.Block(api.CancelledByPerson, s.Database.ID, by+" cancelled the run.", "To carry on from here, start the same request again."))
	}
	return err == nil && !s.Findings.Has(api.CancelledByPerson) && !s.Findings.Has(api.Locked), err
}

// checkpoint renews the lease and records the state. A store that is down must not blind a run to
// an upgrade in flight, so only the next change waits for it.
func (w *Workflow) checkpoint(ctx context.Context, s *run.State) {
	if s.Next == run.ToReport {
		w.releaseIfEnded(ctx, s)
		return
	}
	w.BestEffort(ctx, "renew the lock and record the state", func(ctx context.Context) error {
		err := errors.Join(w.hold(ctx, s, time.Duration(s.WaitSeconds)*time.Second), w.Store.SaveState(ctx, s))
		if errors.Is(err, store.ErrEnded) {
			return w.release(ctx, s)
		}
		return err
	})
}

// releaseIfEnded is for a step that records nothing. Its execution may have been stopped and
// reported under it, and then nobody else will free a lease that it has taken since.
func (w *Workflow) releaseIfEnded(ctx context.Context, s *run.State) {
	w.BestEffort(ctx, "free the lock of a run that has ended", func(ctx context.Context) error {
		run, err := w.Store.Run(ctx, s.Execution.Name)
		if run.Result == nil {
			return err
		}
		return w.release(ctx, s)
	})
}

// release frees the run's lease. A run that crashed may not know which database it had locked.
func (w *Workflow) release(ctx context.Context, s *run.State) error {
	if s.Database.ARN != "" {
		return w.Store.Release(ctx, s.Real().ARN, s.Execution)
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
