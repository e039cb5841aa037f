package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect/checksum"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// checkWayBack looks on blue for what the login may not do, and for what would write to old blue.
func (p *pair) checkWayBack(ctx context.Context, answer *sqltask.Answer) (err error) {
	if p.Databases, err = p.blue.list(ctx); err != nil {
		return err
	}
	for _, name := range p.replicated() {
		obstacles, err := ask[struct{ What, Fix string }](ctx, p.blue, name, "way_back_obstacles", len(p.replicated()))
		if err != nil {
			return err
		}
		for _, o := range obstacles {
			answer.Findings.Add(api.Block(api.WayBackUnsupported, "", "Old blue could not follow production: "+o.What+".", o.Fix))
		}
	}
	return nil
}

// publish has green keep its own changes. The publication lists its tables, so that a table which is
// created later without a key can still be updated. It must come before the slot, which could not use a later one.
func (p *pair) publish(ctx context.Context, answer *sqltask.Answer) (err error) {
	if p.Databases, err = p.green.list(ctx); err != nil {
		return err
	}
	answer.Databases = p.Databases
	for _, name := range p.replicated() {
		if err := p.testPath(ctx, name); err != nil {
			return err
		}
		keyless, err := lines(ctx, p.green, name, "unpublishable")
		if err != nil {
			return err
		} else if len(keyless) > 0 {
			return fmt.Errorf("publishing these tables of %s would make UPDATE fail, for want of a usable replica identity: %s", name, strings.Join(keyless, ", "))
		}
		if err := p.green.mend(ctx, name, "publish", wayBack, slotOf(name)); err != nil {
			return err
		}
		if b, err := p.skipBluesChanges(ctx, name); err != nil {
			return err
		} else if b.FirstOwn != nil { // none of these can be told from what production will write
			return errors.Join(fmt.Errorf("green has changes in %s that are not marked as coming from blue: something writes to green, or RDS does not mark its own", name), p.unpublish(ctx, answer))
		}
	}
	caps, err := lines(ctx, p.green, control, "wal_cap")
	if slices.Contains(caps, "-1") {
		answer.Findings.Add(api.Warn(api.WayBackBestEffort, "", "max_slot_wal_keep_size is not set on green, so only the sweep stops a stuck way back from filling production's storage.",
			"Set it in the new version's parameter group."))
	}
	return err
}

// testPath connects from green to blue just as old blue will connect to production: by the same
// name and login, between the same security groups. Blue itself may have no subscription yet.
func (p *pair) testPath(ctx context.Context, database string) error {
	err := p.green.subscribe(ctx, database, p.blue.server, "BEGIN", "enabled = false, slot_name = NONE")
	if err = errors.Join(err, p.green.exec(ctx, database, "ROLLBACK")); err != nil {
		return fmt.Errorf("green cannot subscribe to blue, so old blue could not reach production; let the database's security group admit itself: %w", err)
	}
	return nil
}

// subscribe creates the way back's subscription after a first statement. The subscription holds the
// password, so it is kept out of the server's log where the login may turn that off.
func (s *side) subscribe(ctx context.Context, database string, source *pgx.ConnConfig, first, options string) error {
	for _, quiet := range []string{"log_statement = none", "log_min_error_statement = panic", "log_min_duration_statement = -1", "pg_stat_statements.track_utility = off", "pgaudit.log = none"} {
		_ = s.exec(ctx, database, "SET "+quiet)
	}
	word := strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace
	mode := map[bool]string{true: "prefer", false: "require"}[len(source.Fallbacks) > 0]
	address := fmt.Sprintf("host='%s' port=%d dbname='%s' user='%s' password='%s' sslmode=%s connect_timeout=15",
		word(source.Host), source.Port, word(database), word(source.User), word(source.Password), mode)
	return s.exec(ctx, database, "SET standard_conforming_strings = on", first, fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION %[1]s WITH (copy_data = false, create_slot = false, %[3]s)",
		wayBack, strings.ReplaceAll(address, "'", "''"), options))
}

// A backlog is what a slot holds: where the last transaction from blue ends, and the first of green's own.
type backlog struct {
	LastForwarded, FirstOwn *string
	// Mixed is set if green wrote before blue's last change had arrived.
	Mixed bool
}

// skipBluesChanges moves a slot past the transactions that came from blue, which has them already.
func (p *pair) skipBluesChanges(ctx context.Context, database string) (backlog, error) {
	found, err := ask[backlog](ctx, p.green, database, "backlog", slotOf(database), wayBack)
	if err != nil {
		return backlog{}, err
	}
	if b := found[0]; b.LastForwarded != nil && !b.Mixed {
		_, err = p.green.sessions[database].Exec(ctx, "SELECT pg_replication_slot_advance($1, $2::pg_lsn)", slotOf(database), *b.LastForwarded)
	}
	return found[0], err
}

// follow subscribes old blue. It never makes a slot: one made now would have missed writes.
func (p *pair) follow(ctx context.Context, answer *sqltask.Answer) error {
	if err := p.judgeSlots(ctx, answer); err != nil || answer.Lost {
		return err
	}
	if err := p.setReadOnly(ctx, p.blue, true); err != nil {
		return err
	}
	for _, name := range p.replicated() {
		if existing, err := lines(ctx, p.blue, name, "unsubscribe", wayBack); err != nil {
			return err
		} else if len(existing) > 0 {
			continue
		}
		if b, err := p.skipBluesChanges(ctx, name); err != nil {
			return err
		} else if b.Mixed {
			answer.Lost, answer.Trouble = true, "something wrote to green before the switchover, in the database "+name
			return nil
		}
		if err := p.blue.subscribe(ctx, name, p.green.server, "SELECT", "synchronous_commit = local, slot_name = "+slotOf(name)); err != nil {
			return err
		}
	}
	err := p.catchUp(ctx, answer)
	answer.Again = answer.Trouble != ""
	return err
}

// judgeSlots finds what has ended the way back for good, or would hurt production if it went on.
func (p *pair) judgeSlots(ctx context.Context, answer *sqltask.Answer) error {
	for _, name := range p.replicated() {
		troubles, err := lines(ctx, p.green, name, "slot_trouble", slotOf(name), wayBack, p.CapMB)
		if err != nil {
			return err
		} else if len(troubles) > 0 {
			answer.Lost, answer.Trouble = true, troubles[0]+", in the database "+name
			return nil
		}
	}
	return nil
}

// catchUp is CatchUp for every database, with an old blue that stays behind as the answer's Trouble.
func (p *pair) catchUp(ctx context.Context, answer *sqltask.Answer) error {
	for _, name := range p.replicated() {
		if err := p.CatchUp(ctx, name); errors.Is(err, checksum.ErrBehind) {
			answer.Trouble = err.Error()
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *pair) watch(ctx context.Context, answer *sqltask.Answer) error {
	if err := p.judgeSlots(ctx, answer); err != nil || answer.Lost {
		return err
	}
	if changes, err := p.schemaChanges(ctx); err != nil {
		return err
	} else if changes != nil {
		answer.Trouble = "production has run DDL, which is not replicated (" + changes[0].Objects[0] + ")"
		return nil
	}
	return p.catchUp(ctx, answer)
}

func (p *pair) schemaChanges(ctx context.Context) (api.Findings, error) {
	var schemas [2][]string
	for i, s := range []*side{p.green, p.blue} {
		databases, err := ask[database](ctx, s, control, "databases")
		for _, d := range databases {
			if known := slices.ContainsFunc(p.Databases, func(k sqltask.Database) bool { return k.Name == d.Name }); err == nil && known {
				var objects []string
				objects, err = lines(ctx, s, d.Name, "schema", wayBack)
				schemas[i] = append(schemas[i], objects...)
			} else if d.open() && !d.Template {
				schemas[i] = append(schemas[i], "database "+d.Name)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return checksum.SchemaChanges(schemas[0], schemas[1]), nil
}

// unpublish sees to production whatever becomes of old blue, since only production can be hurt.
func (p *pair) unpublish(ctx context.Context, _ *sqltask.Answer) error {
	if p.blue.server != nil {
		_, _ = p.unsubscribe(ctx), p.copySequences(ctx) // without its slot, a subscription that is left can do nothing
	}
	databases, err := ask[sqltask.Database](ctx, p.green, control, "user_databases")
	for _, d := range databases {
		err = errors.Join(err, p.green.exec(ctx, d.Name, "DROP PUBLICATION IF EXISTS "+wayBack))
	}
	for range 50 { // a slot is in use until its sender has gone
		if left, failure := lines(ctx, p.green, control, "drop_slots", wayBack); failure != nil || len(left) == 0 {
			return errors.Join(err, failure)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return errors.New("the way back's replication slots are still in use")
}

func (p *pair) unsubscribe(ctx context.Context) error {
	for _, name := range p.replicated() {
		if err := p.blue.mend(ctx, name, "unsubscribe", wayBack); err != nil {
			return err
		}
	}
	return nil
}
