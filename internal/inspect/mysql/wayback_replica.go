package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stepup-rds/stepup/internal/inspect/checksum"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// A replicaStatus is the row of SHOW REPLICA STATUS, by the column names of 8.4. It is empty if the server has no source.
type replicaStatus map[string]string

var newWords = strings.NewReplacer("Master", "Source", "Slave", "Replica")

func (s *side) replicaStatus(ctx context.Context) (replicaStatus, error) {
	statement := "SHOW REPLICA STATUS"
	if s.release < readOnlySchemas {
		statement = "SHOW SLAVE STATUS"
	}
	rows, err := s.conn.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	names, err := rows.Columns()
	if err != nil || !rows.Next() {
		return nil, errors.Join(err, rows.Err())
	}
	values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	status, err := replicaStatus{}, rows.Scan(targets...)
	for i, name := range names {
		status[newWords.Replace(name)] = values[i].String
	}
	return status, err
}

func (r replicaStatus) hasSource() bool { return r["Source_Host"] != "" }
func (r replicaStatus) receiving() bool { return r["Replica_IO_Running"] == "Yes" }
func (r replicaStatus) applying() bool  { return r["Replica_SQL_Running"] == "Yes" }

// running includes a receiver that is still trying to connect.
func (r replicaStatus) running() bool {
	return r.hasSource() && (r.applying() || r["Replica_IO_Running"] != "No")
}

// lost says why the replica can never catch up, if that is so.
func (r replicaStatus) lost() string {
	switch number := r["Last_IO_Errno"]; {
	case !r.hasSource():
		return "its replication has been reset"
	case r["Replica_IO_Running"] == "No" && (number == "1236" || number == "13114"):
		return "production cannot send the binary log that it needs" + because(r["Last_IO_Error"])
	}
	return ""
}

// stopped says which thread has stopped. It goes by their states, since some failures leave no error.
func (r replicaStatus) stopped() string {
	switch {
	case r.lost() != "":
		return r.lost()
	case !r.applying():
		return "its SQL thread has stopped" + because(r["Last_SQL_Error"])
	case r["Replica_IO_Running"] == "No":
		return "its I/O thread has stopped" + because(r["Last_IO_Error"])
	}
	return ""
}

// because leaves out the statement that an error quotes, which may hold data or a password's hash.
func because(message string) string {
	if message, _, _ = strings.Cut(message, "Query:"); message == "" {
		return ""
	}
	return fmt.Sprintf(" (%.300s)", strings.TrimRight(message, ". "))
}

// reached reports whether the replica has applied its source's log up to a place.
func (r replicaStatus) reached(mark sqltask.Coordinates) bool {
	file, wanted := fileNumber(r["Relay_Source_Log_File"]), fileNumber(mark.File)
	return file > wanted || file == wanted && number(r["Exec_Source_Log_Pos"]) >= mark.Position
}

func fileNumber(name string) int64 { return number(name[strings.LastIndex(name, ".")+1:]) }

// number reads a server's number, with NULL as 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// position returns where the server's binary log ends.
func (s *side) position(ctx context.Context) (sqltask.Coordinates, error) {
	statement := "SHOW BINARY LOG STATUS"
	if s.release < binaryLogStatus {
		statement = "SHOW MASTER STATUS"
	}
	rows, err := s.query(ctx, statement)
	if err != nil {
		return sqltask.Coordinates{}, err
	} else if len(rows) == 0 {
		return sqltask.Coordinates{}, errors.New("the new version keeps no binary log; turn on its automated backups, or on Aurora set binlog_format")
	}
	return sqltask.Coordinates{File: rows[0][0], Position: number(rows[0][1])}, nil
}

// CatchUp implements checksum.Pair. One binary log serves every database.
func (p *pair) CatchUp(ctx context.Context, _ string) error {
	mark, err := p.green.position(ctx)
	if err != nil {
		return err
	}
	for began := time.Now(); ; time.Sleep(20 * time.Millisecond) {
		switch status, err := p.blue.replicaStatus(ctx); {
		case err != nil:
			return err
		case status.stopped() != "":
			return fmt.Errorf("%w, because %s", checksum.ErrBehind, status.stopped())
		case status.receiving() && status.reached(mark):
			return nil
		case time.Since(began) < checksum.CatchUpTime:
		case !status.receiving():
			return fmt.Errorf("%w, because it cannot connect to production%s; let the database's security group admit itself", checksum.ErrBehind, because(status["Last_IO_Error"]))
		default:
			return fmt.Errorf("%w, and is %d seconds behind", checksum.ErrBehind, number(status["Seconds_Behind_Source"]))
		}
	}
}

// catchUp is CatchUp with an old blue that stays behind as the answer's Trouble.
func (p *pair) catchUp(ctx context.Context, answer *sqltask.Answer) error {
	err := p.CatchUp(ctx, "")
	if !errors.Is(err, checksum.ErrBehind) {
		return err
	}
	answer.Trouble = err.Error()
	status, err := p.blue.replicaStatus(ctx)
	if err == nil && status.lost() != "" {
		answer.Lost, answer.Trouble = true, status.lost()
	}
	return err
}

// stopReplication stops the server's following its source, if it does. It reports whether there is a source.
func (s *side) stopReplication(ctx context.Context) (hasSource bool, _ error) {
	status, err := s.replicaStatus(ctx)
	if err == nil && status.running() {
		err = s.call(ctx, "rds_stop_replication")
	}
	return status.hasSource(), err
}

// forgetSource ends the server's replication, which also removes the password that it holds.
func (s *side) forgetSource(ctx context.Context) error {
	if hasSource, err := s.stopReplication(ctx); err != nil || !hasSource {
		return err
	}
	return s.call(ctx, "rds_reset_external_source")
}
