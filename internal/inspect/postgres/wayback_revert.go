package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/inspect/checksum"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

func (p *pair) checkRevert(ctx context.Context, answer *sqltask.Answer) (err error) {
	if answer.Databases, err = p.green.list(ctx); err != nil {
		return err
	}
	if p.blue.server != nil {
		if _, err := p.blue.in(ctx, control); err != nil {
			return err
		}
	}
	return p.checkFollowing(ctx, answer)
}

// checkFollowing adds a blocker unless old blue has production's schema, and catches up with it.
func (p *pair) checkFollowing(ctx context.Context, answer *sqltask.Answer) (err error) {
	if !p.Following {
		return nil
	}
	if answer.Findings, err = p.schemaChanges(ctx); err != nil {
		return err
	}
	if err := p.judgeSlots(ctx, answer); err != nil {
		return err
	}
	if !answer.Lost && (answer.Findings == nil || p.Action == sqltask.StopWrites) {
		err = p.catchUp(ctx, answer)
	}
	if answer.Trouble != "" {
		answer.Findings.Add(checksum.Behind(answer.Trouble, p.Blue.ID)...)
	}
	return err
}

func (p *pair) compare(ctx context.Context, answer *sqltask.Answer) error {
	return checksum.CompareSlice(ctx, p, p.Task, answer)
}

// stopWrites closes production's databases to everyone, since a session can override read-only.
// Our own sessions and the senders to old blue are connected by then, and stay.
func (p *pair) stopWrites(ctx context.Context, answer *sqltask.Answer) error {
	var ours []uint32
	var names []string
	for _, d := range p.Databases {
		in, err := p.green.in(ctx, d.Name)
		if err != nil {
			return err
		}
		ours, names = append(ours, in.PgConn().PID()), append(names, d.Name)
	}
	if err := p.setReadOnly(ctx, p.green, true); err != nil {
		return err
	}
	if err := p.allowConnections(ctx, false); err != nil {
		return err
	}
	// A session that was being opened meanwhile shows a moment later, so it takes two empty rounds.
	for quiet := 0; quiet < 2; time.Sleep(50 * time.Millisecond) {
		ended, err := lines(ctx, p.green, control, "end_sessions", names, ours)
		if quiet++; err != nil {
			return err
		} else if len(ended) > 0 {
			quiet = 0
		}
	}
	if p.blue.server == nil {
		return nil
	}
	return errors.Join(p.drain(ctx, answer), p.copySequences(ctx))
}

// drain lets old blue catch up with a production that has stopped, and shows that the two are equal.
func (p *pair) drain(ctx context.Context, answer *sqltask.Answer) error {
	if err := p.checkFollowing(ctx, answer); err != nil || !p.Following || answer.Findings.Blocked() {
		return err
	}
	prepared, err := lines(ctx, p.green, control, "prepared_names")
	if answer.Findings.Add(checksum.WouldLose("Production has prepared transactions, which are not replicated.", "Commit them or roll them back. ", prepared...)...); err != nil {
		return err
	}
	return checksum.CompareRest(ctx, p, p.Task, answer)
}

// copySequences sets old blue's sequences to production's. Replication carries the rows, and not them.
func (p *pair) copySequences(ctx context.Context) error {
	type position struct {
		Value  int64
		Called bool
	}
	for _, d := range p.Databases {
		names, err := lines(ctx, p.green, d.Name, "sequences")
		if err != nil {
			return err
		} else if len(names) == 0 {
			continue
		}
		positions, read, write := make([]position, len(names)), &pgx.Batch{}, &pgx.Batch{}
		for i, name := range names {
			read.Queue("SELECT last_value, is_called FROM " + name).QueryRow(func(row pgx.Row) error { return row.Scan(&positions[i].Value, &positions[i].Called) })
			write.Queue("SELECT setval(to_regclass($1), $2, $3)", name, &positions[i].Value, &positions[i].Called)
		}
		old, err := p.blue.in(ctx, d.Name)
		if err == nil {
			err = p.green.sessions[d.Name].SendBatch(ctx, read).Close()
		}
		if err == nil {
			err = old.SendBatch(ctx, write).Close()
		}
		if err != nil {
			return fmt.Errorf("copying the sequences of %s: %w", d.Name, err)
		}
	}
	return nil
}

// allowConnections leaves the empty databases open, for monitoring and for RDS itself.
func (p *pair) allowConnections(ctx context.Context, allow bool) error {
	return p.alter(ctx, p.green, fmt.Sprint("ALLOW_CONNECTIONS ", allow), func(d sqltask.Database) bool { return !d.Empty })
}

func (p *pair) reopen(ctx context.Context, _ *sqltask.Answer) error {
	if err := p.setReadOnly(ctx, p.green, false); err != nil { // first, or the first sessions would stay read-only
		return err
	}
	return p.allowConnections(ctx, true)
}

func (p *pair) release(ctx context.Context, _ *sqltask.Answer) error {
	if err := p.unsubscribe(ctx); err != nil {
		return err
	}
	return p.setReadOnly(ctx, p.blue, false)
}

func (p *pair) checkOpen(ctx context.Context, _ *sqltask.Answer) error {
	closed, err := lines(ctx, p.blue, control, "read_only_by_default")
	if err == nil && len(closed) > 0 {
		return errors.New("it is still read-only")
	}
	return err
}

func (p *pair) retire(ctx context.Context, answer *sqltask.Answer) error {
	err := p.allowConnections(ctx, true)
	for _, name := range p.replicated() {
		if err == nil {
			err = p.green.mend(ctx, name, "stop_jobs")
		}
	}
	if err != nil {
		return err
	}
	return p.unpublish(ctx, answer)
}
