package live

import (
	"context"
	"errors"
)

// A physicalLink has green stream blue's WAL as a standby, which takes no writes at all.
type physicalLink struct{ blue, green *postgres }

func beginPhysical(ctx context.Context, blue *postgres, green *Database) (link, error) {
	l := &physicalLink{blue: blue}
	var err error
	if l.green, err = blue.baseBackup(ctx, "--write-recovery-conf", "--create-slot", "--slot="+rdsName); err != nil {
		return l, err
	}
	green.engine = l.green
	return l, green.Restart(ctx, green.parameters)
}

// A standby follows for as long as it is one, through any restart.
func (*physicalLink) attach(context.Context) error { return nil }
func (*physicalLink) detach(context.Context) error { return nil }

func (l *physicalLink) outsiders(ctx context.Context) (bool, error) {
	return l.blue.replicatesOutside(ctx)
}

func (l *physicalLink) health(ctx context.Context) (h Health, err error) {
	h.Lag, err = queryOne[float64](ctx, l.green, adminDatabase, `
		SELECT CASE WHEN NOT EXISTS (SELECT FROM pg_stat_wal_receiver) THEN -1
			WHEN pg_last_wal_receive_lsn() <= pg_last_wal_replay_lsn() THEN 0
			ELSE coalesce(extract(epoch FROM now() - pg_last_xact_replay_timestamp()), 0) END::float8`)
	return h, err
}

func (l *physicalLink) mark(ctx context.Context) (func() (int64, error), error) {
	lsn, err := l.blue.flushWAL(ctx)
	return func() (int64, error) {
		return queryOne[int64](ctx, l.green, adminDatabase, "SELECT ($1::pg_lsn - pg_last_wal_replay_lsn())::bigint", lsn)
	}, err
}

func (l *physicalLink) promote(ctx context.Context) (Coordinates, error) {
	return Coordinates{}, l.release(ctx)
}

// release promotes green too: without its slot it could not go on as a standby.
func (l *physicalLink) release(ctx context.Context) (err error) {
	if l.green.Running() {
		err = l.green.Promote(ctx)
	}
	return errors.Join(err, until(ctx, func() (bool, error) {
		senders, err := queryOne[int](ctx, l.blue, adminDatabase, "SELECT count(pg_terminate_backend(active_pid)) FROM "+ourSlots)
		return senders == 0, err
	}), l.blue.exec(ctx, adminDatabase, "SELECT pg_drop_replication_slot(slot_name) FROM "+ourSlots))
}
