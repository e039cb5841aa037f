package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
)

// keepsSlots reports whether logical slots survive the upgrade. Where they do not, pg_upgrade
// drops them silently and RDS refuses to.
func (in *inspection) keepsSlots() bool { return in.From >= 1700 }

func (in *inspection) checkSlots(ctx context.Context) error {
	if in.keepsSlots() {
		return nil
	}
	slots, err := query[struct{ Name, Database, Drop string }](ctx, in.session, "logical_slots")
	for _, s := range slots {
		in.Add(api.Blocker, "logical-replication-slots",
			diagnose.Object{Database: s.Database, Path: []string{s.Name}, SQL: s.Drop, Evidence: rdsRule})
	}
	return err
}

// A slot is a logical slot that the upgrade would carry over.
type slot struct {
	Name, Plugin string
	// Behind is set if it has no consumer, and transactions have ended that it may not have sent.
	Invalid, Behind bool
}

func (in *inspection) checkSlotBacklog(ctx context.Context) error {
	if !in.keepsSlots() {
		return nil
	}
	slots, err := query[slot](ctx, in.session, "slot_backlog")
	for _, s := range slots {
		found := diagnose.Object{Database: in.database, Path: []string{s.Name}}
		switch {
		case s.Invalid:
			found.Evidence = s.Name + " is invalid."
			in.Add(api.Blocker, "logical-slot-unconsumed-wal", found)
		case s.Behind && in.mayHoldChanges(ctx, s):
			found.Evidence = s.Name + " is behind and has no consumer."
			in.Add(api.Blocker, "logical-slot-unconsumed-wal", found)
		default:
			found.NoSQL = true
			found.Evidence = s.Name + " must have sent everything when the server stops, and the new one needs wal_level = logical (on RDS and Aurora, rds.logical_replication = 1) and room for it."
			in.Add(api.Warning, "logical-slot-unconsumed-wal", found)
		}
	}
	return err
}

// mayHoldChanges peeks at a slot, which consumes nothing, as the WAL that it has not read may be
// all housekeeping or another database's. It reports false only if the peek shows that.
func (in *inspection) mayHoldChanges(ctx context.Context, s slot) bool {
	options := []string{}
	if s.Plugin == "pgoutput" {
		// The subscriber's publications are not known here. pgoutput looks for them at the first
		// change to any table, so with one that does not exist, an error is the sign of a change.
		options = []string{"proto_version", "1", "publication_names", "stepup_probe"}
	}
	var holds bool
	err := in.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_logical_slot_peek_binary_changes($1, NULL, 1, VARIADIC $2))", s.Name, options).Scan(&holds)
	const inUse = "55006" // its consumer has just come back
	if problem, ok := errors.AsType[*pgconn.PgError](err); ok && problem.Code == inUse {
		return false
	}
	return holds || err != nil
}

func (in *inspection) checkSubscriptions(ctx context.Context) error {
	if in.From < 1700 {
		return nil
	}
	return in.report(ctx, api.Blocker, "subscription-state", "subscriptions")
}
