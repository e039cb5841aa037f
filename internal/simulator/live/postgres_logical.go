package live

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// rdsName is the name of RDS's publication and subscription, and begins those of its slots.
const rdsName = "rds_blue_green"

//go:embed schema_checksum.sql
var schemaChecksum string

// A logicalLink publishes all tables of each of blue's databases, and has green subscribe.
type logicalLink struct {
	blue, green *postgres
	databases   []publishedDatabase
}

type publishedDatabase struct {
	name, slot string
	// schema is the checksum from when green was copied.
	schema int64
}

func beginLogical(ctx context.Context, blue *postgres, green *Database) (link, error) {
	l := &logicalLink{blue: blue}
	if outsiders, err := l.outsiders(ctx); err != nil {
		return nil, err
	} else if outsiders {
		return nil, ErrExternalReplication
	}
	names, err := queryAll[string](ctx, blue, adminDatabase, "SELECT datname FROM pg_database WHERE datallowconn AND NOT datistemplate AND datconnlimit <> -2")
	for i := 0; i < len(names) && err == nil; i++ {
		err = l.publish(ctx, names[i])
	}
	if err != nil {
		return l, err
	}
	if l.green, err = blue.baseBackup(ctx); err != nil {
		return l, err
	}
	green.engine = l.green
	if err := green.Restart(ctx, green.parameters); err != nil {
		return l, err
	}
	// The slots are older than the copy, which has everything up to where its recovery ended.
	copied, err := queryOne[string](ctx, l.green, adminDatabase, "SELECT pg_last_wal_replay_lsn()::text")
	for _, db := range l.databases {
		err = errors.Join(err, l.advance(ctx, db, copied),
			l.green.exec(ctx, db.name, "DROP PUBLICATION "+rdsName, "SELECT lo_unlink(oid) FROM pg_largeobject_metadata"))
	}
	return l, err
}

// publish makes the publication before the slot, which could not use a later one.
func (l *logicalLink) publish(ctx context.Context, name string) (err error) {
	db := publishedDatabase{name: name, slot: rdsName + "_" + strconv.Itoa(len(l.databases))}
	if db.schema, err = queryOne[int64](ctx, l.blue, name, schemaChecksum); err != nil {
		return err
	}
	l.databases = append(l.databases, db)
	return l.blue.exec(ctx, name, "DROP PUBLICATION IF EXISTS "+rdsName, "CREATE PUBLICATION "+rdsName+" FOR ALL TABLES",
		"SELECT pg_create_logical_replication_slot('"+db.slot+"', 'pgoutput')")
}

// advance has a slot skip what green has already.
func (l *logicalLink) advance(ctx context.Context, db publishedDatabase, lsn string) error {
	_, err := queryAll[string](ctx, l.blue, db.name,
		"SELECT pg_replication_slot_advance(slot_name, $2::pg_lsn)::text FROM pg_replication_slots WHERE slot_name = $1 AND confirmed_flush_lsn < $2::pg_lsn", db.slot, lsn)
	return err
}

func (l *logicalLink) attach(ctx context.Context) (err error) {
	for _, db := range l.databases {
		err = errors.Join(err, l.green.session(ctx, db.name, func(conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "CREATE SUBSCRIPTION "+rdsName+" CONNECTION $1 PUBLICATION "+rdsName+
				" WITH (copy_data = false, create_slot = false, slot_name = $2, synchronous_commit = local)",
				l.blue.DSN("postgres")+" dbname="+server.Quote(db.name), db.slot)
			return err
		}))
	}
	return err
}

// detach leaves green's position in blue's slots, since pg_upgrade does not keep a subscription's.
func (l *logicalLink) detach(ctx context.Context) (err error) {
	for _, db := range l.databases {
		err = errors.Join(err, l.green.exec(ctx, db.name, "ALTER SUBSCRIPTION "+rdsName+" DISABLE"))
	}
	if err = errors.Join(err, l.endSenders(ctx)); err != nil {
		return err
	}
	for _, db := range l.databases {
		applied, errApplied := queryOne[string](ctx, l.green, db.name, `
			SELECT coalesce(max(remote_lsn::text), '0/0') FROM pg_replication_origin_status JOIN pg_subscription s ON external_id = 'pg_' || s.oid
			WHERE subname = $1 AND subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())`, rdsName)
		err = errors.Join(err, errApplied, l.advance(ctx, db, applied),
			l.green.exec(ctx, db.name, "ALTER SUBSCRIPTION "+rdsName+" SET (slot_name = NONE)", "DROP SUBSCRIPTION "+rdsName))
	}
	return err
}

const ourSlots = "pg_replication_slots WHERE slot_name LIKE '" + rdsName + "%'"

// endSenders returns once green applies nothing, and blue's slots are free.
func (l *logicalLink) endSenders(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		workers, err := queryOne[int](ctx, l.green, adminDatabase, "SELECT count(pid) FROM pg_stat_subscription WHERE subname = $1", rdsName)
		if err != nil || !l.blue.Running() {
			return workers == 0, err
		}
		senders, err := queryOne[int](ctx, l.blue, adminDatabase, "SELECT count(pg_terminate_backend(active_pid)) FROM "+ourSlots)
		return workers+senders == 0, err
	})
}

func (l *logicalLink) outsiders(ctx context.Context) (bool, error) {
	return l.blue.replicatesOutside(ctx)
}

// replicatesOutside reports whether the server is a publisher or a subscriber for someone other than RDS.
func (p *postgres) replicatesOutside(ctx context.Context) (bool, error) {
	return queryOne[bool](ctx, p, adminDatabase, `
		SELECT EXISTS (SELECT FROM pg_replication_slots WHERE slot_type = 'logical' AND active AND slot_name NOT LIKE $1)
			OR EXISTS (SELECT FROM pg_subscription WHERE subenabled)`, rdsName+"%")
}

func (l *logicalLink) health(ctx context.Context) (h Health, err error) {
	for _, db := range l.databases {
		schema, err := queryOne[int64](ctx, l.blue, db.name, schemaChecksum)
		if err != nil {
			return h, err
		}
		h.Degraded = h.Degraded || schema != db.schema
	}
	h.Lag, err = queryOne[float64](ctx, l.blue, adminDatabase, "SELECT coalesce(max(pg_current_wal_lsn() - confirmed_flush_lsn), -1)::float8 FROM "+ourSlots)
	return h, err
}

func (l *logicalLink) mark(ctx context.Context) (func() (int64, error), error) {
	lsn, err := l.blue.flushWAL(ctx)
	return func() (int64, error) {
		behind, err := queryOne[*int64](ctx, l.blue, adminDatabase,
			"SELECT max($1::pg_lsn - confirmed_flush_lsn)::bigint FROM "+ourSlots+" HAVING count(*) = "+strconv.Itoa(len(l.databases)), lsn)
		if err != nil || behind == nil {
			return 0, fmt.Errorf("%w: a slot of the deployment is gone", errors.Join(ErrBehind, err))
		}
		return *behind, nil
	}, err
}

// flushWAL commits a record of its own, which flushes every earlier commit, and returns its position.
func (p *postgres) flushWAL(ctx context.Context) (string, error) {
	return queryOne[string](ctx, p, adminDatabase, "SELECT pg_logical_emit_message(true, $1, '')::text", rdsName)
}

// promote advances the sequences, which logical replication does not carry. Old blue keeps its publications.
func (l *logicalLink) promote(ctx context.Context) (Coordinates, error) {
	for _, db := range l.databases {
		statements, err := queryAll[string](ctx, l.blue, db.name, `
			SELECT format('SELECT setval(%L, %s)', format('%I.%I', schemaname, sequencename), last_value)
			FROM pg_sequences WHERE last_value IS NOT NULL AND schemaname !~ '^pg_temp_'`)
		if err = errors.Join(err, l.green.exec(ctx, db.name, statements...)); err != nil {
			return Coordinates{}, err
		}
	}
	return Coordinates{}, errors.Join(l.detach(ctx), l.dropSlots(ctx))
}

func (l *logicalLink) dropSlots(ctx context.Context) error {
	return l.blue.exec(ctx, adminDatabase, "SELECT pg_drop_replication_slot(slot_name) FROM "+ourSlots)
}

func (l *logicalLink) release(ctx context.Context) error {
	err := l.dropSlots(ctx)
	for _, db := range l.databases {
		err = errors.Join(err, l.blue.exec(ctx, db.name, "DROP PUBLICATION IF EXISTS "+rdsName))
	}
	return err
}
