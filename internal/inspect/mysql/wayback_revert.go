package mysql

import (
	"context"
	"errors"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect/checksum"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

func (p *pair) checkRevert(ctx context.Context, answer *sqltask.Answer) (err error) {
	if answer.Databases, err = p.green.list(ctx); err != nil || !p.Following {
		return err
	}
	p.Databases = answer.Databases
	return p.checkFollowing(ctx, answer)
}

// checkFollowing adds a blocker unless old blue catches up with production, and then has its schema.
func (p *pair) checkFollowing(ctx context.Context, answer *sqltask.Answer) error {
	status, err := p.green.replicaStatus(ctx)
	if err != nil {
		return err
	} else if status.running() {
		answer.Findings.Add(checksum.WouldLose("Production is itself a replica, and a revert cannot stop the writes that reach it that way.", "Stop that replication. ", status["Source_Host"])...)
	}
	if err := p.catchUp(ctx, answer); err != nil {
		return err
	} else if answer.Trouble != "" {
		answer.Findings.Add(checksum.Behind(answer.Trouble, p.Blue.ID)...)
		return nil
	}
	changes, err := p.schemaChanges(ctx)
	answer.Findings.Add(changes...)
	return err
}

func (p *pair) compare(ctx context.Context, answer *sqltask.Answer) error {
	return checksum.CompareSlice(ctx, p, p.Task, answer)
}

// stopWrites has no counters to copy: each row that old blue applies moves its AUTO_INCREMENT on.
func (p *pair) stopWrites(ctx context.Context, answer *sqltask.Answer) error {
	if p.green.release < readOnlySchemas { // publish has refused such a production a replica
		answer.Findings.Add(api.Warn(api.WayBackLimits, "", "MySQL has no read-only schemas before 8.0.22, so the upgraded database takes writes until it is renamed.",
			"Copy what you need from the upgraded database afterwards."))
		return nil
	}
	if err := p.green.fence(ctx); err != nil || !p.Following {
		return err
	}
	if err := p.checkFollowing(ctx, answer); err != nil || answer.Findings.Blocked() {
		return err
	}
	return checksum.CompareRest(ctx, p, p.Task, answer)
}

func (p *pair) reopen(ctx context.Context, _ *sqltask.Answer) error { return p.unfence(ctx, p.green) }

// release leaves the rest to checkOpen on an instance, which is read-only until its rename has rebooted it.
func (p *pair) release(ctx context.Context, _ *sqltask.Answer) error {
	if err := p.blue.forgetSource(ctx); err != nil {
		return err
	}
	if readOnly, err := p.blue.readOnly(ctx); err != nil || readOnly {
		return err
	}
	return p.unfence(ctx, p.blue)
}

// checkOpen also undoes what following has left on old blue: read-only schemas, and disabled events that ran on production.
func (p *pair) checkOpen(ctx context.Context, answer *sqltask.Answer) error {
	if readOnly, err := p.blue.readOnly(ctx); err != nil {
		return err
	} else if readOnly {
		return errors.New("it is still read-only")
	} else if p.Binlog.File == "" { // it has never followed
		return nil
	}
	if err := p.unfence(ctx, p.blue); err != nil {
		return err
	}
	events, err := p.blue.events(ctx, disabledOnReplica)
	var left []string
	for _, e := range events {
		if err == nil && slices.Contains(p.known(e.schema).Events, e.name) {
			if err = p.blue.alterEvent(ctx, e, "ENABLE"); refusedWith(err) {
				left, err = append(left, quoted(e.schema, e.name)), nil
			}
		}
	}
	if left != nil {
		answer.Findings.Add(api.Warn(api.WayBackLimits, "", "Some events ran on the upgraded database and are disabled now, because the login may not enable them for their definer.",
			"Run ALTER EVENT name ENABLE for each, as its definer.", left...))
	}
	return err
}

// retire opens a schema for as long as it takes to disable its events. No client knows the database's new name.
func (p *pair) retire(ctx context.Context, _ *sqltask.Answer) error {
	g := p.green
	_, errStop := g.stopReplication(ctx)
	events, err := g.events(ctx, enabled)
	for _, e := range events {
		if g.release >= readOnlySchemas {
			err = errors.Join(err, g.setReadOnly(ctx, e.schema, 0))
		}
		failure := g.alterEvent(ctx, e, "DISABLE")
		if refusedWith(failure) { // here it matters more that it stops than who its definer is
			failure = g.exec(ctx, "ALTER EVENT "+quoted(e.schema, e.name)+" DISABLE")
		}
		err = errors.Join(err, failure)
	}
	if g.release >= readOnlySchemas {
		err = errors.Join(err, g.fence(ctx))
	}
	return errors.Join(errStop, err, p.restoreRetention(ctx))
}
