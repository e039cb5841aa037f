package acceptance

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
)

// sent lists the calls that carried a version, as "ACTION RESOURCE VERSION" and any error code.
func (r execution) sent() []string {
	var lines []string
	for _, c := range r.upgradeCalls() {
		resource := cmp.Or(c.Params.Get("GlobalClusterIdentifier"), c.Params.Get("DBClusterIdentifier"), c.Params.Get("DBInstanceIdentifier"))
		lines = append(lines, strings.TrimSpace(strings.Join(list(c.Action, resource, c.Params.Get("EngineVersion"), c.ErrorCode), " ")))
	}
	return lines
}

// upgradeCalls leaves out those to a copy or a green.
func (r execution) upgradeCalls() []simulator.Call {
	return where(r.calls, func(c simulator.Call) bool {
		params := c.Params.Encode()
		return c.Write && c.Params.Has("EngineVersion") && c.Action != "RestoreDBClusterFromSnapshot" && !strings.Contains(params, "Identifier=stepup-copy-") && !strings.Contains(params, "-green-")
	})
}

// writes lists every call that changes something, as "ACTION REGION".
func (r execution) writes() []string {
	var lines []string
	for _, c := range r.calls {
		if c.Write {
			lines = append(lines, c.Action+" "+c.Region)
		}
	}
	return lines
}

func (a account) callsOf(action string) []simulator.Call {
	return where(a.RDS.Calls(), func(c simulator.Call) bool { return c.Action == action })
}

// truth returns a cluster or an instance as it really is.
func (a account) truth(id string) simulator.DatabaseState {
	a.t.Helper()
	found := where(a.RDS.Databases(), func(db simulator.DatabaseState) bool { return db.ID == id })
	if len(found) != 1 {
		a.t.Fatalf("%d databases are called %s", len(found), id)
	}
	return found[0]
}

func (a account) group(region, name string) simulator.GroupState {
	a.t.Helper()
	found := where(a.RDS.Groups(), func(g simulator.GroupState) bool { return g.Region == region && g.Name == name })
	if len(found) != 1 {
		a.t.Fatalf("%d custom groups in %s are called %s", len(found), region, name)
	}
	return found[0]
}

// wantSettings checks the values in effect on a cluster or an instance, as name and value in turn.
func (a account) wantSettings(id string, pairs ...string) {
	a.t.Helper()
	want := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		want[pair[0]] = pair[1]
	}
	db := a.truth(id)
	equal(a.t, a.group(db.Region, db.ParameterGroup).Parameters, want)
	equal(a.t, id+" "+db.ApplyStatus, id+" in-sync")
}

// ownSnapshots returns the snapshots that stepup took.
func (a account) ownSnapshots() []simulator.SnapshotState {
	return where(a.RDS.Snapshots(), func(s simulator.SnapshotState) bool { return strings.HasPrefix(s.ID, "stepup-") })
}

// attempt returns the one upgrade that RDS set going on a member.
func (a account) attempt(id string) simulator.Upgrade {
	a.t.Helper()
	found := where(a.RDS.Upgrades(), func(u simulator.Upgrade) bool { return u.Resource == id })
	if len(found) != 1 {
		a.t.Fatalf("RDS made %d attempts on %s, want one", len(found), id)
	}
	return found[0]
}

// inOrder checks that each member's upgrade was asked for only after that of the one before had ended.
func inOrder(ids ...string) func(*testing.T, execution) {
	return func(t *testing.T, r execution) {
		for i, id := range ids[1:] {
			if before, after := r.attempt(ids[i]), r.attempt(id); after.Accepted.Before(before.End) {
				t.Errorf("%s was sent at %v, before %s ended at %v", id, after.Accepted, ids[i], before.End)
			}
		}
	}
}

// lasting checks how long the run took on the virtual clock.
func lasting(least, most time.Duration) func(*testing.T, execution) {
	return func(t *testing.T, r execution) {
		if took := r.FinishedAt.Sub(r.StartedAt); took < least || took > most {
			t.Errorf("the run took %v, want %v to %v", took, least, most)
		}
	}
}

func wroteNothing(t *testing.T, r execution) { equal(t, r.writes(), nil) }

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
