package live

import (
	"context"
	"errors"
	"maps"
	"time"
)

// A link is one way for green to follow blue: logical, physical or binlog replication.
type link interface {
	// attach has green follow from where its data stands, and detach stops that and notes where it stands.
	attach(ctx context.Context) error
	detach(ctx context.Context) error
	// outsiders reports whether blue replicates with anything but green.
	outsiders(ctx context.Context) (bool, error)
	health(ctx context.Context) (Health, error)
	// mark notes how far blue has written. The function then says how far green is from there, where 0 is arrived.
	mark(ctx context.Context) (behind func() (int64, error), err error)
	// promote makes green, which has caught up, fit to take writes. It returns MySQL's binary log position.
	promote(ctx context.Context) (Coordinates, error)
	// release removes from blue what green needed of it.
	release(ctx context.Context) error
}

// Health is how green is following blue.
type Health struct {
	// Lag is in bytes of WAL for logical replication, and otherwise in seconds. It is -1 while nothing replicates.
	Lag float64
	// Degraded is set once blue has had DDL, or a change to a large object, that logical replication cannot carry.
	Degraded bool
	// Failed is set while replication is stopped by an error.
	Failed bool
}

// Coordinates are a position in a binary log. PostgreSQL has none.
type Coordinates struct {
	File     string
	Position int64
}

// The errors of a deployment that are blue's own doing.
var (
	ErrExternalReplication = errors.New("blue has replication of its own")
	ErrDegraded            = errors.New("blue has had DDL or a change to a large object")
	ErrBehind              = errors.New("green did not catch up")
)

// A Replication is green following blue. The zero value follows nothing until Begin.
type Replication struct {
	blue, green *Database
	link        link
}

// Begin makes green a running, read-only copy of blue that follows it. For PostgreSQL, logical
// chooses logical replication over physical.
func (r *Replication) Begin(ctx context.Context, blue, green *Database, parameters Parameters, logical bool) (err error) {
	r.blue, r.green = blue, green
	green.readOnly, green.parameters = true, maps.Clone(parameters)
	switch source := blue.engine.(type) {
	case *mysql:
		r.link, err = beginBinlog(ctx, source, green)
	case *postgres:
		if logical {
			r.link, err = beginLogical(ctx, source, green)
		} else {
			r.link, err = beginPhysical(ctx, source, green)
		}
	default:
		return errGone
	}
	if err != nil {
		return errors.Join(err, r.End(ctx))
	}
	green.follows = r
	return r.link.attach(ctx)
}

func (r *Replication) active() bool {
	return r.link != nil && r.blue.engine != nil && r.green.engine != nil
}

// Health measures the replication.
func (r *Replication) Health(ctx context.Context) (Health, error) {
	if !r.active() {
		return Health{}, errGone
	}
	return r.link.health(ctx)
}

// stallLimit is how long green may come no closer before it counts as stuck.
const stallLimit = 10 * time.Second

// CatchUp waits until green has all that blue has written so far. It gives up after limit, or when green is stuck.
func (r *Replication) CatchUp(ctx context.Context, limit time.Duration) error {
	if !r.active() {
		return errGone
	}
	behind, err := r.link.mark(ctx)
	if err != nil {
		return err
	}
	began, moved, last := time.Now(), time.Now(), int64(0)
	return until(ctx, func() (bool, error) {
		distance, err := behind()
		if distance != last {
			moved, last = time.Now(), distance
		}
		if err == nil && distance > 0 && (time.Since(began) > limit || time.Since(moved) > stallLimit) {
			err = ErrBehind
		}
		return distance <= 0, err
	})
}

// SwitchOver stops writes on blue, lets green catch up, and opens green for writes. Blue stays
// read-only. If that cannot be done in time, blue is opened again and green goes on following.
func (r *Replication) SwitchOver(ctx context.Context, timeout time.Duration) (Coordinates, error) {
	if !r.active() {
		return Coordinates{}, errGone
	}
	if outsiders, err := r.link.outsiders(ctx); err != nil {
		return Coordinates{}, err
	} else if outsiders {
		return Coordinates{}, ErrExternalReplication
	}
	if err := r.drain(ctx, timeout); err != nil {
		return Coordinates{}, errors.Join(err, r.blue.SetReadOnly(ctx, false))
	}
	at, err := r.link.promote(ctx)
	if err != nil {
		return Coordinates{}, errors.Join(err, r.blue.SetReadOnly(ctx, false))
	}
	r.link, r.green.follows = nil, nil
	return at, r.green.SetReadOnly(ctx, false)
}

func (r *Replication) drain(ctx context.Context, timeout time.Duration) error {
	// The sessions end first, since MySQL's read_only would wait for their locks.
	if err := errors.Join(r.blue.engine.endSessions(ctx), r.green.engine.endSessions(ctx), r.blue.SetReadOnly(ctx, true)); err != nil {
		return err
	}
	if health, err := r.link.health(ctx); err != nil {
		return err
	} else if health.Degraded {
		return ErrDegraded
	}
	return r.CatchUp(ctx, timeout)
}

// End stops a replication that has not been switched over, and leaves green as a database of its own.
func (r *Replication) End(ctx context.Context) (err error) {
	if r.link == nil {
		return nil
	}
	if r.green.follows != nil && r.green.engine != nil {
		err = errors.Join(r.link.detach(ctx), r.green.SetReadOnly(ctx, false))
	}
	if r.blue.engine != nil {
		err = errors.Join(err, r.link.release(ctx))
	}
	r.link, r.green.follows = nil, nil
	return err
}

// until asks again and again, until the answer is yes or an error.
func until(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
