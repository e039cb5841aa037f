package store

import (
	"context"
	"errors"
	"time"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
)

const kindCopy = "copy"

// A Copy is a rehearsal's copy, noted before it is made so that a sweep knows where to look.
type Copy struct {
	database.Ref
	// Of is the ARN of the database, and RoleARN the way into its account.
	Of        string        `json:"of"`
	RoleARN   string        `json:"roleArn,omitempty"`
	Owner     run.Execution `json:"owner"`
	KeptUntil time.Time     `json:"keptUntil,omitzero"`
	Removed   bool          `json:"removed,omitempty"`
}

// NoteCopy records a copy, or what has become of it.
func (s *Store) NoteCopy(ctx context.Context, c Copy) error {
	return put(ctx, s, Key{kindCopy, c.Region + " " + c.ID}, c, nil)
}

// DueCopies returns the copies that are no longer wanted: past their keeping, or left by a run that
// no longer holds their database.
func (s *Store) DueCopies(ctx context.Context) ([]Copy, error) {
	var left, due []Copy
	err := each(ctx, s, kindCopy, func(c Copy) bool {
		if !c.Removed && !s.Now().Before(c.KeptUntil) {
			left = append(left, c)
		}
		return true
	})
	for _, c := range left {
		lease, _, unread := get[Lease](ctx, s, lockKey(c.Of))
		if inUse := lease.Owner == c.Owner && c.KeptUntil.IsZero() && s.stillHeld(ctx, lease); unread == nil && !inUse {
			due = append(due, c)
		}
		err = errors.Join(err, unread)
	}
	return due, err
}
