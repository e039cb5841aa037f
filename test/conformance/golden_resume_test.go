package conformance

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/statemachine"
)

// An interrupted run is a global major, as version 1 left it while RDS was at work.
type interrupted struct {
	Scenario json.RawMessage `json:"scenario"`
	// Writes are its calls to RDS, with the tags by which it remembers the groups that it owes.
	Writes []write         `json:"writes"`
	At     time.Time       `json:"at"`
	In     string          `json:"in"`
	State  json.RawMessage `json:"state"`
}

type write struct {
	At     time.Time `json:"at"`
	Region string    `json:"region"`
	Form   string    `json:"form"`
}

func replayInterrupted(t *testing.T) (interrupted, *local.World) {
	stopped := decode[interrupted](t, read(t, golden+"/interrupted.json"))
	return stopped, replay(t, stopped.Scenario, stopped.Writes, stopped.At)
}

// replay returns a scenario's account as some calls have left it, at a time.
func replay(t *testing.T, scenario []byte, writes []write, at time.Time) *local.World {
	world := newWorld(t, parseScenario(t, scenario))
	for _, w := range writes {
		check(t, world.Clock.Sleep(t.Context(), w.At.Sub(world.Clock.Now())))
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(w.Form))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260512/"+w.Region+"/rds/aws4_request")
		reply := httptest.NewRecorder()
		if world.RDS.ServeHTTP(reply, request); reply.Code != http.StatusOK {
			t.Fatalf("%s gave %s", w.Form, reply.Body)
		}
	}
	check(t, world.Clock.Sleep(t.Context(), at.Sub(world.Clock.Now())))
	return world
}

// wantFinished goes by the simulator: one upgrade of each cluster, and each back on a group with its settings.
func wantFinished(t *testing.T, world *local.World, result api.Result) {
	t.Helper()
	if result.Outcome != api.Upgraded || len(world.RDS.Upgrades()) != 2 {
		t.Errorf("it ended %s after %d upgrades: %s", result.Outcome, len(world.RDS.Upgrades()), result.Summary)
	}
	for _, db := range world.RDS.Databases() {
		if db.Kind == simulator.KindCluster && (database.IsDefaultGroup(db.ParameterGroup) || db.ApplyStatus != "in-sync") {
			t.Errorf("%s is left with %s, %s", db.ID, db.ParameterGroup, db.ApplyStatus)
		}
	}
}

func TestAGoldenExecutionCarriesOnAfterADeployment(t *testing.T) {
	stopped, world := replayInterrupted(t)
	wantWhole(t, inVersion2(t, stopped.State), decode[run.State](t, stopped.State))
	wantFinished(t, world, carryOn(t, world, statemachine.Upgrade, stopped.In, stopped.State))
}

func TestANewRunPaysWhatGoldenTagsOwe(t *testing.T) {
	stopped, world := replayInterrupted(t)
	check(t, world.Clock.Sleep(t.Context(), 24*time.Hour))
	ended, err := world.Execute(t.Context(), encode(t, decode[run.State](t, stopped.State).Request))
	check(t, err)
	wantFinished(t, world, ended.Result)
}

func TestTagsKeepTheirSpelling(t *testing.T) {
	at := time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)
	tags := map[string]string{api.ManagedTag: "true", plan.EndedTag: string(api.Failed)}
	for _, kind := range []database.GroupKind{database.ClusterParameters, database.InstanceParameters, database.Options} {
		key, value := plan.Owing(database.Attachment{Node: "app", Group: database.Group{Kind: kind, Name: "carried"}}, at)
		tags[key] = value
	}
	key, value := plan.Paid(database.Attachment{Node: "app-1", Group: database.Group{Kind: database.InstanceParameters}}, at)
	tags[key] = value
	if diff := cmp.Diff(decode[map[string]string](t, read(t, golden+"/tags.json")), tags); diff != "" {
		t.Errorf("(-stored +today)\n%s", diff)
	}
}
