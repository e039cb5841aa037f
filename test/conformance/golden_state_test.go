package conformance

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/run"
)

// moved says where version 2 of a state keeps each field of version 1. JOB is the job that the run
// was upgrading. The fields that the definition reads have stayed where they were.
var moved = map[string]string{
	"execution": "execution", "next": "next", "waitSeconds": "waitSeconds", "tidy": "tidy", "answer": "answer", "crash": "crash",
	"request": "run.request", "startedAt": "run.startedAt", "claimed": "run.claimed", "created": "run.created",
	"analysis": "run.analysis", "rehearsal": "run.rehearsal", "green": "run.green",
	"snapshot": "run.snapshot.arn", "snapshotVersion": "run.snapshot.version", "restore": "run.snapshot.restore",
	"pausedAt": "run.gates.pausedAt", "opensAt": "run.gates.opensAt", "approval": "run.gates.approval", "alarms": "run.gates.alarms",
	"database": "JOB.database", "began": "JOB.shape", "plan": "JOB.plan", "hop": "JOB.hop", "findings": "JOB.findings",
	"readAt": "JOB.readAt", "changedAt": "JOB.changedAt", "paused": "JOB.paused", "acted": "JOB.acted",
	"waiting": "JOB.waiting", "waitingSince": "JOB.waitingSince", "prepared": "JOB.status", "completed": "JOB.status",
}

// inVersion2 rearranges a state of version 1, apart from the product's migration, which it checks.
func inVersion2(t *testing.T, state []byte) []byte {
	t.Helper()
	old, next := decode[map[string]json.RawMessage](t, state), map[string]any{}
	put := func(fields map[string]json.RawMessage, job string) {
		for name, value := range fields {
			if moved[name] == "" {
				t.Fatalf("version 2 has no place for %s", name)
			}
			path, at := strings.Split(strings.Replace(moved[name], "JOB", job, 1), "."), next
			for _, step := range path[:len(path)-1] {
				if at[step] == nil {
					at[step] = map[string]any{}
				}
				at, _ = at[step].(map[string]any)
			}
			at[path[len(path)-1]] = value
		}
	}
	delete(old, "schemaVersion")
	for _, status := range []string{"prepared", "completed"} {
		if old[status] != nil {
			delete(old, "prepared")
			old[status] = encode(t, status)
		}
	}
	if green := old["green"]; green != nil { // whether it stood at the gates is now told by the phase
		fields := decode[map[string]json.RawMessage](t, green)
		delete(fields, "atGates")
		old["green"] = encode(t, fields)
	}
	if aside := old["aside"]; aside != nil { // the request that was made up for the copy or green gives way to the real one
		delete(old, "aside")
		put(old, "run.trial")
		put(decode[map[string]json.RawMessage](t, aside), "run.production")
	} else {
		put(old, "run.production")
	}
	return encode(t, next)
}

func TestGoldenStatesAreMigratedWhole(t *testing.T) {
	var states [][]byte
	for _, path := range glob(t, filepath.Join(golden, "state-*.json")) {
		states = append(states, read(t, path))
	}
	for _, path := range glob(t, golden+"/executions/*.json") {
		for _, stop := range decode[recording](t, read(t, path)).Stops {
			states = append(states, stop.State)
		}
	}
	for _, state := range slices.DeleteFunc(states, func(s []byte) bool { return decode[struct{ Input json.RawMessage }](t, s).Input != nil }) {
		wantWhole(t, inVersion2(t, state), decode[run.State](t, state))
	}
}
