// Package live does to real PostgreSQL and MySQL servers what RDS does to a database: it creates,
// restarts, copies and upgrades them, and runs blue/green replication between them. It knows
// nothing of RDS's API or of simulated time, which belong to package simulator.
package live

import (
	"context"
	"errors"
	"maps"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// Every live database has this master user, who owns this database.
const (
	MasterUser     = "master"
	MasterPassword = "master-password"
	AppDatabase    = "app"
)

// Parameters are the values of a parameter group, by RDS's names.
type Parameters map[string]string

// A Script is SQL that the master user runs once, in a new database.
type Script struct{ Name, Text string }

// An engine is what differs between PostgreSQL and MySQL. Each holds one server.
type engine interface {
	// start starts the server, which is stopped, with these parameters.
	start(ctx context.Context, parameters Parameters) error
	stop(ctx context.Context) error
	// change puts one parameter into effect on the running server.
	change(ctx context.Context, name, value string) error
	// provision creates what RDS gives every database, and runs the script.
	provision(ctx context.Context, setup Script) error
	// duplicate returns a physical copy that has not been started.
	duplicate(ctx context.Context) (engine, error)
	// upgrade moves the data to a running server of a later major version. If that fails, the old one is left stopped.
	upgrade(ctx context.Context, to server.Installation, parameters Parameters) server.Outcome
	// endSessions returns once no client is connected.
	endSessions(ctx context.Context) error
	// readOnlyParameter names the parameter through which RDS stops writes.
	readOnlyParameter() string
	port() int
	remove()
}

// A Database is the server behind an instance or a cluster, or the files of a snapshot. The zero
// value has none until Create, CopyFrom or NewReplication gives it one. It is not safe for concurrent use.
type Database struct {
	engine     engine
	parameters Parameters
	readOnly   bool
	// follows is set while this is green.
	follows *Replication
}

// errGone is the error for work on a database that was never made, or has been removed.
var errGone = errors.New("its server is gone")

// Create makes and starts a server, with the master user and the script's objects.
func (d *Database) Create(ctx context.Context, w *server.Workspace, i server.Installation, parameters Parameters, setup Script) (err error) {
	create := newPostgres
	if i.Engine == server.MySQL {
		create = newMySQL
	}
	if d.engine, err = create(ctx, w, i, parameters); err != nil {
		return err
	}
	if err := d.Restart(ctx, parameters); err != nil {
		return err
	}
	return d.engine.provision(ctx, setup)
}

// Address is where the server listens. It changes with a major upgrade, and is empty if there is no server.
func (d *Database) Address() string {
	if d.engine == nil {
		return ""
	}
	return server.Address(d.engine.port())
}

// Stop shuts the server down.
func (d *Database) Stop(ctx context.Context) error {
	if d.engine == nil {
		return errGone
	}
	return d.engine.stop(ctx)
}

// Restart starts the server anew, with those of the parameters that its engine knows.
func (d *Database) Restart(ctx context.Context, parameters Parameters) error {
	if err := d.Stop(ctx); err != nil {
		return err
	}
	d.parameters = maps.Clone(parameters)
	return d.engine.start(ctx, d.fenced(parameters))
}

// fenced returns the parameters with writes stopped, if they should be.
func (d *Database) fenced(parameters Parameters) Parameters {
	parameters = maps.Clone(parameters)
	if d.readOnly {
		parameters[d.engine.readOnlyParameter()] = "1"
	}
	return parameters
}

// Change puts a dynamic parameter into effect at once.
func (d *Database) Change(ctx context.Context, name, value string) error {
	if d.engine == nil {
		return errGone
	}
	d.parameters[name] = value
	return d.engine.change(ctx, name, d.fenced(d.parameters)[name])
}

// SetReadOnly stops writes or allows them again, at once and through any restart.
func (d *Database) SetReadOnly(ctx context.Context, readOnly bool) error {
	if d.engine == nil {
		return errGone
	}
	d.readOnly = readOnly
	name := d.engine.readOnlyParameter()
	value, set := d.fenced(d.parameters)[name]
	if !set || !usable(name, value) {
		value = "0"
	}
	return d.engine.change(ctx, name, value)
}

// CopyFrom makes this a physical copy of source, which Restart then starts. A copy of green does not follow blue.
func (d *Database) CopyFrom(ctx context.Context, source *Database) error {
	if source.engine == nil {
		return errGone
	}
	return source.whileDetached(ctx, func() (err error) {
		d.engine, err = source.engine.duplicate(ctx)
		return err
	})
}

// Upgrade stops the server and runs the engine's own major upgrade. If that fails, the old server
// is started again, with its data and its parameters.
func (d *Database) Upgrade(ctx context.Context, to server.Installation, parameters Parameters) (outcome server.Outcome) {
	if d.engine == nil {
		return server.Outcome{Err: errGone}
	}
	outcome.Err = d.whileDetached(ctx, func() error {
		if outcome = d.engine.upgrade(ctx, to, d.fenced(parameters)); outcome.Err != nil {
			return errors.Join(outcome.Err, d.Restart(ctx, d.parameters))
		}
		d.parameters = maps.Clone(parameters)
		return nil
	})
	return outcome
}

// LogicalSlots counts the logical replication slots, which only PostgreSQL has.
func (d *Database) LogicalSlots(ctx context.Context) (int, error) {
	p, isPostgres := d.engine.(*postgres)
	if !isPostgres {
		return 0, nil
	}
	return queryOne[int](ctx, p, adminDatabase, "SELECT count(*) FROM pg_replication_slots WHERE slot_type = 'logical'")
}

// DropLogicalSlots drops them all.
func (d *Database) DropLogicalSlots(ctx context.Context) error {
	p, isPostgres := d.engine.(*postgres)
	if !isPostgres {
		return nil
	}
	return p.exec(ctx, adminDatabase, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_type = 'logical'")
}

// BindRetention has MySQL refuse to set its binlog retention while it is read-only.
func (d *Database) BindRetention(ctx context.Context) error {
	m, isMySQL := d.engine.(*mysql)
	if !isMySQL {
		return nil
	}
	return m.Run(ctx, "SET sql_log_bin = 0; UPDATE mysql.rds_configuration SET bound_by_read_only = true;")
}

// whileDetached does something that green's link to blue would not survive.
func (d *Database) whileDetached(ctx context.Context, do func() error) error {
	if d.follows == nil {
		return do()
	}
	if err := d.follows.link.detach(ctx); err != nil {
		return err
	}
	return errors.Join(do(), d.follows.link.attach(ctx))
}

// Remove stops the server and deletes its files.
func (d *Database) Remove() {
	if d.engine != nil {
		d.engine.remove()
		d.engine = nil
	}
}
