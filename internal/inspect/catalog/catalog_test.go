package catalog

import (
	"slices"
	"testing"
)

func TestMajors(t *testing.T) {
	for version, want := range map[string]Major{"16": 1600, "16.4": 1600, "9.6": 906, "9.6.24": 906, "11.22-rds.20240418": 1100, "9": 0, "8.0": 0, "160": 0, "": 0} {
		if got, err := PostgresMajor(version); got != want || (err != nil) != (want == 0) {
			t.Errorf("PostgresMajor(%q) = %v, %v", version, got, err)
		}
	}
	for version, want := range map[string]Major{"8.0": 800, "8.4.3": 804, "8.0.mysql_aurora.3.05.2": 800, "3.05.2": 800, "8.4.mysql_aurora.8.4.7": 804, "8": 0, "16": 0} {
		if got, err := MySQLMajor(version); got != want || (err != nil) != (want == 0) {
			t.Errorf("MySQLMajor(%q) = %v, %v", version, got, err)
		}
	}
}

func TestRemoved(t *testing.T) {
	for _, c := range []struct {
		history History
		kind    Kind
		name    string
		hop     Hop
		want    bool
	}{
		{Postgres, Column, "pg_catalog.pg_constraint.consrc", Hop{1100, 1200}, true},
		{Postgres, Column, "pg_catalog.pg_constraint.consrc", Hop{906, 1100}, false},
		{Postgres, Column, "pg_catalog.pg_constraint.consrc", Hop{1200, 1800}, false},
		{Postgres, Function, "pg_terminate_backend(integer)", Hop{1300, 1400}, true},
		{Postgres, Call, "pg_terminate_backend(integer)", Hop{1300, 1400}, false}, // it gained a default argument
		{Postgres, Library, "adminpack", Hop{1600, 1700}, true},
		{Postgres, Library, "hstore", Hop{905, 1800}, false},
		{MySQL, Identifier, "RANK", Hop{507, 800}, true},
		{MySQL, Identifier, "RANK", Hop{800, 804}, false},
	} {
		if got := slices.Contains(c.history.Removed(c.kind, c.hop), c.name); got != c.want {
			t.Errorf("%s %s is removed from %s to %s: %v", c.kind, c.name, c.hop.From, c.hop.To, got)
		}
	}
}
