package mysql

import (
	"maps"
	"testing"

	"github.com/stepup-rds/stepup/internal/sqltask"
)

func TestAReplicaIsJudgedByItsThreads(t *testing.T) {
	const purged = "production cannot send the binary log that it needs (Could not find first log file)"
	for name, c := range map[string]struct {
		change        replicaStatus
		stopped, lost string
	}{
		"running":          {},
		"connecting":       {change: replicaStatus{"Replica_IO_Running": "Connecting", "Last_IO_Errno": "2003"}},
		"without an error": {change: replicaStatus{"Replica_SQL_Running": "No"}, stopped: "its SQL thread has stopped"},
		"at a statement": {
			change:  replicaStatus{"Replica_SQL_Running": "No", "Last_SQL_Error": "Error 'no such plugin' on query. Query: 'CREATE USER ann IDENTIFIED AS hash'"},
			stopped: "its SQL thread has stopped (Error 'no such plugin' on query)",
		},
		"not receiving": {change: replicaStatus{"Replica_IO_Running": "No"}, stopped: "its I/O thread has stopped"},
		"purged":        {replicaStatus{"Replica_IO_Running": "No", "Last_IO_Errno": "13114", "Last_IO_Error": "Could not find first log file"}, purged, purged},
		"reset":         {replicaStatus{"Source_Host": ""}, "its replication has been reset", "its replication has been reset"},
	} {
		status := replicaStatus{"Source_Host": "app", "Replica_IO_Running": "Yes", "Replica_SQL_Running": "Yes"}
		if maps.Copy(status, c.change); status.stopped() != c.stopped || status.lost() != c.lost {
			t.Errorf("%s: stopped is %q, and lost %q", name, status.stopped(), status.lost())
		}
	}
}

func TestPositionsAreOrderedByTheNumberOfTheirFile(t *testing.T) {
	status := replicaStatus{"Relay_Source_Log_File": "log.1000000", "Exec_Source_Log_Pos": "500"}
	for mark, want := range map[sqltask.Coordinates]bool{
		{File: "log.999999", Position: 900}: true, {File: "log.1000000", Position: 500}: true,
		{File: "log.1000000", Position: 501}: false, {File: "log.1000001", Position: 4}: false,
	} {
		if status.reached(mark) != want {
			t.Errorf("%v is reached: %t", mark, !want)
		}
	}
}

func TestABoundStaysAValue(t *testing.T) {
	for _, c := range []struct{ keyType, bound, want string }{
		{"bigint", "2d3132", "-12"},
		{"int", "31204f522031", "_utf8mb4 X'31204f522031'"},
		{"varbinary", "00ff", "X'00ff'"},
		{"varchar", "27' OR 1", "_utf8mb4 X'27'"},
	} {
		if got := keyLiteral(c.keyType, c.bound); got != c.want {
			t.Errorf("%s %s gives %s", c.keyType, c.bound, got)
		}
	}
}
