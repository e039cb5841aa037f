package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/sqltask"
)

// Writes are stopped by making each schema read-only. Unlike the read_only parameter, that takes
// effect at once, binds Aurora's master user, and changes no group that other databases may share.
// It outlasts a restart, and lets replication through.

// ofUsers ends a condition on a schema's name.
const ofUsers = " NOT IN " + system

func identifier(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// list returns the user's schemas, with the events that are enabled in each.
func (s *side) list(ctx context.Context) (all []sqltask.Database, _ error) {
	statement := "SELECT schema_name, options FROM information_schema.schemata_extensions"
	if s.release < readOnlySchemas {
		statement = "SELECT schema_name, '' FROM information_schema.schemata"
	}
	schemas, err := s.query(ctx, statement+" WHERE schema_name"+ofUsers+" ORDER BY 1")
	if err != nil {
		return nil, err
	}
	events, err := s.events(ctx, enabled)
	for _, schema := range schemas {
		d := sqltask.Database{Name: schema[0], ReadOnly: strings.Contains(schema[1], "READ ONLY=1")}
		for _, e := range events {
			if e.schema == d.Name {
				d.Events = append(d.Events, e.name)
			}
		}
		all = append(all, d)
	}
	return all, err
}

// known returns a schema as production had it before stepup changed anything.
func (p *pair) known(schema string) sqltask.Database {
	if i := slices.IndexFunc(p.Databases, func(d sqltask.Database) bool { return d.Name == schema }); i >= 0 {
		return p.Databases[i]
	}
	return sqltask.Database{}
}

func (s *side) readOnly(ctx context.Context) (bool, error) {
	on, err := s.value(ctx, "SELECT @@read_only OR @@innodb_read_only")
	return on == "1", err
}

// setReadOnly changes one schema. The master user cannot keep a statement out of the binary log, so
// the change is in a version comment, which an older replica skips. What is left for that replica
// gives the schema the collation that it has: 5.7 does not count an empty statement as applied.
func (s *side) setReadOnly(ctx context.Context, schema string, value int) error {
	collation, err := s.value(ctx, "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = ?", schema)
	if err != nil {
		return err
	}
	return s.exec(ctx, fmt.Sprintf("ALTER SCHEMA %s COLLATE %s /*!%d READ ONLY = %d */", identifier(schema), identifier(collation), s.release, value))
}

// grace is how long open transactions have to end by themselves.
const grace = time.Second

// fence makes every schema read-only. Each change waits for the transactions that use its schema, and holds new ones back.
func (s *side) fence(ctx context.Context) error {
	schemas, err := s.list(ctx)
	if err != nil {
		return err
	}
	own, err := s.value(ctx, "SELECT connection_id()")
	for _, d := range schemas {
		if err != nil || d.ReadOnly {
			continue
		}
		ended := make(chan error, 1)
		overdue := time.AfterFunc(grace, func() { ended <- s.endSessions(ctx, own) })
		if err = s.setReadOnly(ctx, d.Name, 1); overdue.Stop() {
			ended <- nil
		}
		if failure := <-ended; err != nil {
			err = fmt.Errorf("making %s read-only: %w", d.Name, errors.Join(err, failure))
		}
	}
	return err
}

// endSessions ends every client's session but one. RDS's own sessions and those of replicas stay.
func (s *side) endSessions(ctx context.Context, except string) error {
	other, err := openSide(ctx, s.server)
	if err != nil {
		return err
	}
	defer other.close()
	ids, err := other.lines(ctx, "SELECT id FROM information_schema.processlist WHERE id NOT IN (connection_id(), ?) AND host <> 'localhost' "+
		"AND user NOT IN ('rdsadmin', 'rdsrepladmin', 'system user', 'event_scheduler') AND command NOT LIKE 'Binlog Dump%'", except)
	for _, id := range ids {
		const noSuchThread = 1094
		if failure := other.call(ctx, "rds_kill", number(id)); !refusedWith(failure, noSuchThread) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// unfence opens the schemas that their owner has not made read-only.
func (p *pair) unfence(ctx context.Context, s *side) error {
	schemas, err := s.list(ctx)
	for _, d := range schemas {
		if d.ReadOnly && !p.known(d.Name).ReadOnly {
			err = errors.Join(err, s.setReadOnly(ctx, d.Name, 0))
		}
	}
	return err
}

// fenceOldBlue keeps clients and events from writing to an old blue that RDS does not keep read-only.
// On 5.7 it can only stop the events; the comparison finds what a client has written.
func (p *pair) fenceOldBlue(ctx context.Context) error {
	if readOnly, err := p.blue.readOnly(ctx); err != nil || readOnly {
		return err
	} else if p.blue.release >= readOnlySchemas {
		return p.blue.fence(ctx)
	}
	events, err := p.blue.events(ctx, scheduled)
	for _, e := range events {
		err = errors.Join(err, p.blue.alterEvent(ctx, e, "DISABLE ON SLAVE"))
	}
	return err
}

type event struct{ schema, name, definer string }

// The states of an event. Replication leaves every event that it creates or alters disabled on the replica.
const (
	enabled           = "status = 'ENABLED'"
	scheduled         = enabled + " AND @@event_scheduler = 'ON'"
	disabledOnReplica = "status LIKE '%SIDE_DISABLED'"
)

func (s *side) events(ctx context.Context, condition string) (all []event, _ error) {
	rows, err := s.query(ctx, "SELECT event_schema, event_name, definer FROM information_schema.events WHERE "+condition+" AND event_schema"+ofUsers+" ORDER BY 1, 2")
	for _, row := range rows {
		all = append(all, event{row[0], row[1], row[2]})
	}
	return all, err
}

// alterEvent names the definer, or the event would run as the master user from then on.
func (s *side) alterEvent(ctx context.Context, e event, change string) error {
	at := strings.LastIndex(e.definer, "@")
	return s.exec(ctx, fmt.Sprintf("ALTER DEFINER = %s@%s EVENT %s %s", identifier(e.definer[:max(at, 0)]), identifier(e.definer[at+1:]), quoted(e.schema, e.name), change))
}
