package live

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
)

// A binlogLink has green replicate blue's binary log.
type binlogLink struct {
	blue, green *mysql
	// from is how far green's data has come in blue's log, while it is detached.
	from Coordinates
}

func beginBinlog(ctx context.Context, blue *mysql, green *Database) (link, error) {
	l := &binlogLink{blue: blue}
	if outsiders, err := l.outsiders(ctx); err != nil {
		return nil, err
	} else if outsiders {
		return nil, ErrExternalReplication
	}
	// The lock lasts as long as the session, and keeps the position true of the copy.
	err := blue.session(ctx, func(conn *sql.Conn) (err error) {
		if _, err = conn.ExecContext(ctx, "FLUSH TABLES WITH READ LOCK"); err != nil {
			return err
		}
		if l.from, err = blue.position(ctx); err == nil {
			green.engine, err = blue.duplicate(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	l.green = green.engine.(*mysql)
	return l, green.Restart(ctx, green.parameters)
}

func (m *mysql) position(ctx context.Context) (Coordinates, error) {
	row, err := m.row(ctx, "SHOW BINARY LOG STATUS")
	return coordinates(row["File"], row["Position"]), err
}

func coordinates(file, position string) Coordinates {
	offset, _ := strconv.ParseInt(position, 10, 64) // a server without a binary log has none
	return Coordinates{file, offset}
}

// ordinal puts the positions of one server's logs in order.
func (c Coordinates) ordinal() int64 {
	number, _ := strconv.ParseInt(c.File[strings.LastIndex(c.File, ".")+1:], 10, 64)
	return number<<40 + c.Position
}

// A replicaStatus is the part of SHOW REPLICA STATUS that matters here.
type replicaStatus struct {
	applied             Coordinates
	receiving, applying bool
	failed              bool
	secondsBehind       string
}

func (m *mysql) replicaStatus(ctx context.Context) (replicaStatus, error) {
	row, err := m.row(ctx, "SHOW REPLICA STATUS")
	column := func(name string) string { return row[inDialect(m.Installation, name)] }
	return replicaStatus{
		applied:   coordinates(column("Relay_Source_Log_File"), column("Exec_Source_Log_Pos")),
		receiving: column("Replica_IO_Running") == "Yes", applying: column("Replica_SQL_Running") == "Yes",
		failed:        row != nil && column("Last_SQL_Errno") != "0",
		secondsBehind: column("Seconds_Behind_Source"),
	}, err
}

// attach has one thread apply, so that the position read back is exact.
func (l *binlogLink) attach(ctx context.Context) error {
	return errors.Join(
		l.green.change(ctx, strings.ToLower(inDialect(l.green.Installation, "Replica_parallel_workers")), "1"),
		l.green.exec(ctx, "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = ?, SOURCE_USER = 'rdsrepladmin', "+
			"SOURCE_PASSWORD = 'replication-password', SOURCE_LOG_FILE = ?, SOURCE_LOG_POS = ?, SOURCE_CONNECT_RETRY = 1, GET_SOURCE_PUBLIC_KEY = 1",
			l.blue.Port, l.from.File, l.from.Position),
		l.green.exec(ctx, "START REPLICA"))
}

func (l *binlogLink) detach(ctx context.Context) error {
	if err := l.green.exec(ctx, "STOP REPLICA"); err != nil {
		return err
	}
	status, err := l.green.replicaStatus(ctx)
	if err != nil {
		return err
	}
	l.from = status.applied
	return l.green.exec(ctx, "RESET REPLICA ALL")
}

func (l *binlogLink) outsiders(ctx context.Context) (bool, error) {
	status, err := l.blue.replicaStatus(ctx)
	return status.receiving || status.applying, err
}

func (l *binlogLink) health(ctx context.Context) (Health, error) {
	status, err := l.green.replicaStatus(ctx)
	lag, unknown := strconv.ParseFloat(status.secondsBehind, 64)
	if unknown != nil {
		lag = -1
	}
	return Health{Lag: lag, Failed: status.failed}, err
}

func (l *binlogLink) mark(ctx context.Context) (func() (int64, error), error) {
	written, err := l.blue.position(ctx)
	return func() (int64, error) {
		status, err := l.green.replicaStatus(ctx)
		if err == nil && status.failed {
			err = ErrBehind
		}
		return written.ordinal() - status.applied.ordinal(), err
	}, err
}

func (l *binlogLink) promote(ctx context.Context) (Coordinates, error) {
	if err := l.detach(ctx); err != nil {
		return Coordinates{}, err
	}
	return l.green.position(ctx)
}

// release has nothing to do: a source keeps nothing for a replica.
func (*binlogLink) release(context.Context) error { return nil }
