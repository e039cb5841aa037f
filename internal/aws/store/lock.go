package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/run"
)

// A Lease is one execution's hold on a whole database. A released one has no owner.
type Lease struct {
	// Database is the ARN of the topology's root.
	Database string        `json:"database"`
	Owner    run.Execution `json:"owner"`
	Since    time.Time     `json:"since"`
	Until    time.Time     `json:"until"`
	// Delivery is the last delivery of a schedule that took the lease. It outlasts the release.
	Delivery Delivery `json:"delivery,omitzero"`
}

// A Delivery is one firing of a schedule, with the execution that acted on it.
type Delivery struct {
	Time      time.Time `json:"time"`
	Execution string    `json:"execution"`
}

// A HeldError says that another execution has the database.
type HeldError struct{ Holder Lease }

func (e HeldError) Error() string {
	return fmt.Sprintf("the execution %s has held it since %s", e.Holder.Owner.Name, e.Holder.Since.UTC().Format(time.RFC3339))
}

// A DuplicateError says that another execution has acted on the same firing of a schedule.
type DuplicateError struct{ First Delivery }

func (e DuplicateError) Error() string {
	return fmt.Sprintf("the execution %s has acted on the delivery of %s", e.First.Execution, e.First.Time.UTC().Format(time.RFC3339))
}

func lockKey(database string) Key { return Key{kindLock, strings.ToLower(database)} }

// Hold takes a lease, or renews it.
func (s *Store) Hold(ctx context.Context, want Lease) error {
	return s.update(ctx, want.Database, func(stored Lease) (Lease, bool, error) {
		if stored.Owner.ID != "" && stored.Owner.ID != want.Owner.ID && s.stillHeld(ctx, stored) {
			return stored, false, HeldError{stored}
		}
		lease := want
		if want.Delivery.Time.IsZero() {
			lease.Delivery = stored.Delivery
		} else if want.Delivery.Time.Equal(stored.Delivery.Time) && want.Delivery.Execution != stored.Delivery.Execution {
			return stored, false, DuplicateError{stored.Delivery}
		}
		return lease, true, nil
	})
}

// stillHeld asks after the holder first: one that has ended frees the lease at once, and one that
// is running keeps it even past its time. Whoever takes over reads RDS before acting, like any run.
func (s *Store) stillHeld(ctx context.Context, lease Lease) bool {
	if s.Running != nil {
		if running, err := s.Running(ctx, lease.Owner.ID); err == nil {
			return running
		}
	}
	return s.Now().Before(lease.Until)
}

// Held reports whether a run is at work on a database.
func (s *Store) Held(ctx context.Context, database string) (bool, error) {
	lease, _, err := get[Lease](ctx, s, lockKey(database))
	return err == nil && lease.Owner.ID != "" && s.stillHeld(ctx, lease), err
}

// Release gives up a lease, if the execution has it.
func (s *Store) Release(ctx context.Context, database string, owner run.Execution) error {
	return s.update(ctx, database, func(stored Lease) (Lease, bool, error) {
		return Lease{Database: database, Delivery: stored.Delivery}, stored.Owner.ID == owner.ID, nil
	})
}

// update changes a lease by what is stored, and starts again if someone else writes in between.
func (s *Store) update(ctx context.Context, database string, change func(stored Lease) (lease Lease, write bool, err error)) error {
	for {
		stored, revision, err := get[Lease](ctx, s, lockKey(database))
		if err != nil {
			return err
		}
		lease, write, err := change(stored)
		if err != nil || !write {
			return err
		}
		if err := put(ctx, s, lockKey(database), lease, &revision); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// Leases returns the leases that have not been released.
func (s *Store) Leases(ctx context.Context) ([]Lease, error) {
	var leases []Lease
	err := each(ctx, s, kindLock, func(lease Lease) bool {
		if lease.Owner.ID != "" {
			leases = append(leases, lease)
		}
		return true
	})
	return leases, err
}
