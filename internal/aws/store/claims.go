package store

import (
	"context"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/run"
)

const kindClaims = "claims"

// claimsKey has the start in it, since an execution's name can be used again while its items are kept.
func claimsKey(state *run.State) Key {
	return Key{kindClaims, state.Execution.Name + " " + state.StartedAt.UTC().Format(time.RFC3339)}
}

// Claims returns a run's last claim for each member, in the order in which they were made.
func (s *Store) Claims(ctx context.Context, state *run.State) ([]run.Claim, error) {
	claims, _, err := get[[]run.Claim](ctx, s, claimsKey(state))
	return claims, err
}

// Claim gives one invocation the right to make a call. Any other that asks for the same number gets ErrConflict.
func (s *Store) Claim(ctx context.Context, state *run.State, claim run.Claim) error {
	claims, revision, err := get[[]run.Claim](ctx, s, claimsKey(state))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(claims, func(c run.Claim) bool { return c.Number >= claim.Number }) {
		return ErrConflict
	}
	claims = slices.DeleteFunc(claims, func(c run.Claim) bool { return c.Member == claim.Member })
	return put(ctx, s, claimsKey(state), append(claims, claim), &revision)
}
