package rollout_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

func TestWavesGoInOrderWithFullLanes(t *testing.T) {
	t.Parallel()
	file := twoWaves("", `, "maxConcurrency": 2, "bake": "10m"`, `, "maxConcurrency": 3`)
	run := func() (*local.World, local.FleetEnding) {
		w := must(local.NewWorld(account([]int{4, 1, 1}, []int{1, 1, 2, 1})))
		return w, execute(t, w, "first", file, nil, api.Upgraded, strings.TrimSpace(strings.Repeat("upgraded ", 7)))
	}
	w, ending := run()
	db := ending.Result.Databases
	if staging, prod := peak(w.RDS.Upgrades(), "staging"), peak(w.RDS.Upgrades(), "prod"); staging != 2 || prod != 3 {
		t.Errorf("%d and %d ran at once, want 2 and 3", staging, prod)
	}
	if !db[2].StartedAt.Equal(db[1].FinishedAt) {
		t.Errorf("a lane stood idle from %s to %s", db[1].FinishedAt, db[2].StartedAt)
	}
	if bake := db[3].StartedAt.Sub(db[0].FinishedAt); bake != 10*time.Minute {
		t.Errorf("the bake took %s", bake)
	}
	if bound := must(w.Store.Fleet(t.Context(), "first")).Events(); ending.Events > bound {
		t.Errorf("the history has %d events, and the bound is %d", ending.Events, bound)
	}
	if _, again := run(); !cmp.Equal(ending.Result, again.Result) {
		t.Errorf("a second world went otherwise:\n%s", cmp.Diff(ending.Result, again.Result))
	}
	rerun := execute(t, w, "second", file, nil, api.Unchanged, strings.TrimSpace(strings.Repeat("unchanged ", 7)))
	if rerun.Result.FinishedAt.Sub(rerun.Result.StartedAt) > time.Minute {
		t.Error("a fleet with nothing to do waited")
	}
}

func TestAFailureHaltsAndARerunKeepsThePin(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1, 3, 1}, []int{1})
	scenario.Faults.Upgrades = []simulator.UpgradeFault{{Database: "staging-1", Reason: "It broke.", Hidden: true}}
	file := twoWaves("", `, "maxConcurrency": 2, "bake": "5m"`, "")
	w := must(local.NewWorld(scenario))
	halted := execute(t, w, "first", file, nil, api.Unfinished, "failed upgraded not-started not-started")
	var cause fleet.Result
	if err := json.Unmarshal([]byte(halted.Cause), &cause); err != nil || halted.Error != "unfinished" || !cause.Findings.Has(fleet.Halted) {
		t.Errorf("the execution failed with %s: %s", halted.Error, halted.Cause)
	}

	// AWS releases a newer minor before the second run.
	scenario.Faults, scenario.Instances[1].Version = simulator.Faults{}, "8.0.41"
	scenario.Catalogue.Versions = []simulator.Version{
		{Engine: "mysql", Version: "8.0.40", Targets: []string{"8.0.41", "8.0.42"}}, {Engine: "mysql", Version: "8.0.41", Targets: []string{"8.0.42"}},
	}
	later := must(local.NewWorld(scenario))
	later.Store.Table = w.Store.Table
	second := execute(t, later, "second", file, nil, api.Upgraded, "upgraded unchanged upgraded upgraded")
	third := execute(t, later, "third", file, nil, api.Upgraded, "upgraded upgraded upgraded upgraded")
	if got := []string{second.Result.Databases[3].Version, third.Result.Databases[3].Version}; !cmp.Equal(got, []string{"8.0.41", "8.0.42"}) {
		t.Errorf("production got %v, want the pin, and the newer minor only once the fleet was done", got)
	}
}

func TestAToleratedFailureIsStillNoSuccess(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1, 1}, []int{1})
	scenario.Instances[0].Status = "stopped"
	w := must(local.NewWorld(scenario))
	refused := execute(t, w, "strict", twoWaves(`, "dryRun": true`, "", ""), nil, api.Refused, "refused planned planned")
	if causes := refused.Result.Causes; len(w.RDS.Upgrades()) > 0 || len(causes) == 0 || causes[0].Code != api.MemberUnavailable || refused.Result.PlanID != "" {
		t.Errorf("got the causes %+v, the planId %q and the upgrades %v", causes, refused.Result.PlanID, w.RDS.Upgrades())
	}
	execute(t, w, "dry", twoWaves(`, "toleratedFailures": 1, "dryRun": true`, "", ""), nil, api.Planned, "refused planned planned")
	execute(t, w, "halting", twoWaves("", "", ""), nil, api.Unfinished, "refused not-started not-started")
	execute(t, w, "tolerant", twoWaves(`, "toleratedFailures": 1`, "", ""), nil, api.Unfinished, "refused upgraded upgraded")
}

func TestAnAlarmAfterTheBakeHalts(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1}, []int{1})
	scenario.Alarms = []simulator.Alarm{{Name: "errors"}}
	scenario.Happenings = []simulator.Happening{
		{Alarm: "errors", After: simulator.Duration(8 * time.Minute)}, {Alarm: "errors", State: "OK", After: simulator.Duration(15 * time.Minute)},
	}
	w, file := must(local.NewWorld(scenario)), twoWaves("", `, "bake": "10m", "alarms": ["errors"]`, "")
	if ending := execute(t, w, "first", file, nil, api.Unfinished, "upgraded not-started"); !ending.Result.Findings.Has(api.AlarmNotOK) {
		t.Errorf("got %+v", ending.Result.Findings)
	}
	second := execute(t, w, "second", file, nil, api.Upgraded, "unchanged upgraded").Result
	if waited := second.Databases[1].StartedAt.Sub(second.StartedAt); waited != 10*time.Minute {
		t.Errorf("production began after %s, want the bake that was not seen through", waited)
	}
}

func TestCancelEndsABake(t *testing.T) {
	t.Parallel()
	w := must(local.NewWorld(account([]int{1}, []int{1})))
	ending := execute(t, w, "first", twoWaves("", `, "bake": "10h"`, ""), func(state string) {
		if state == "Bake" {
			must(0, w.Store.Cancel(t.Context(), "first", "Ada"))
		}
	}, api.Unfinished, "upgraded not-started")
	if r := ending.Result; r.FinishedAt.Sub(r.StartedAt) > time.Hour || !strings.Contains(r.Summary, "Ada cancelled") {
		t.Errorf("it ended at %s: %s", r.FinishedAt, r.Summary)
	}
}

func TestAHaltCallsOffThoseWaitingForAWindow(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1, 1}, []int{1})
	scenario.Instances[0].Window, scenario.Instances[1].Window = "tue:08:30-tue:10:00", "fri:03:00-fri:04:00"
	scenario.Faults.Upgrades = []simulator.UpgradeFault{{Database: "staging-1", Reason: "It broke.", Hidden: true}}
	execute(t, must(local.NewWorld(scenario)), "first", twoWaves("", `, "maxConcurrency": 2, "window": "maintenance"`, ""), nil,
		api.Unfinished, "failed cancelled not-started")
}

func TestASecondRunOfTheFileIsRefused(t *testing.T) {
	t.Parallel()
	w, file := must(local.NewWorld(account([]int{1}, []int{1}))), twoWaves("", "", "")
	execute(t, w, "first", file, func(state string) {
		if state == "CheckWave" && !execute(t, w, "second", file, nil, api.Refused, "").Result.Findings.Has(api.Locked) {
			t.Error("the second run was not told of the first")
		}
	}, api.Upgraded, "upgraded upgraded")
}

func TestEveryStepCanBeRepeated(t *testing.T) {
	t.Parallel()
	w := must(local.NewWorld(account([]int{1, 2, 1}, []int{1})))
	runner := w.Fleet()
	for name, handler := range runner.Handlers {
		runner.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
			must(handler(ctx, payload)) // and its reply is lost
			return handler(ctx, payload)
		}
	}
	check(t, must(runner.Run(t.Context(), "first", twoWaves("", `, "maxConcurrency": 2, "bake": "1m"`, ""))), api.Upgraded, "upgraded upgraded upgraded upgraded")
	if len(w.RDS.Upgrades()) != 4 {
		t.Errorf("got %v", w.RDS.Upgrades())
	}
}

func TestALostLaneLeavesItsSiblingsWatched(t *testing.T) {
	t.Parallel()
	w := must(local.NewWorld(account([]int{1, 3}, []int{1})))
	runner, calls := w.Fleet(), 0
	next := runner.Handlers["NextDatabase"]
	runner.Handlers["NextDatabase"] = func(ctx context.Context, payload []byte) ([]byte, error) {
		if calls++; calls == 3 {
			return nil, errors.New("broken")
		}
		return next(ctx, payload)
	}
	check(t, must(runner.Run(t.Context(), "first", twoWaves("", `, "maxConcurrency": 2`, ""))), api.Unfinished, "upgraded upgraded not-started")
}

func TestAnAbortedFleetIsJudgedAndCarriesOn(t *testing.T) {
	t.Parallel()
	w, file := must(local.NewWorld(account([]int{2, 2}, []int{1}))), twoWaves("", `, "maxConcurrency": 2`, "")
	ctx, abort := context.WithCancel(t.Context())
	defer abort()
	runner := w.Fleet()
	runner.Children.Observe = func(transition asl.Transition) {
		if transition.State == "PollStatus" {
			abort()
		}
	}
	check(t, must(runner.Run(ctx, "first", file)), api.Unfinished, "unfinished unfinished not-started")
	execute(t, w, "second", file, nil, api.Upgraded, "upgraded upgraded upgraded")
	if len(w.RDS.Upgrades()) != 3 {
		t.Errorf("got %v", w.RDS.Upgrades())
	}
}

func TestAWrongSelectionIsRefusedByName(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1}, []int{1})
	scenario.Instances[1].Replicas = []simulator.Instance{{ID: "reports"}}
	for waves, want := range map[string]string{
		`{"name": "a", "tags": {"env": "prod"}}, {"name": "b", "databases": ["PROD-1"]}`:      "prod-1 is in the waves a and b.",
		`{"name": "a", "tags": {"env": "Prod"}}`:                                              "The wave a selects nothing",
		`{"name": "a", "tags": {"env": "prod"}, "engine": "postgres"}`:                        "no postgres database in us-east-1",
		`{"name": "a", "tags": {"env": "prod"}, "regions": ["eu-west-1"]}`:                    "no database in eu-west-1",
		`{"name": "a", "databases": ["prod-1", "prod-9"]}`:                                    "lists prod-9",
		`{"name": "a", "databases": ["reports"]}`:                                             "is a member of prod-1",
		`{"name": "a", "databases": ["prod-1"], "maxConcurrency": 41}`:                        "maxConcurrency cannot be 41",
		`{"name": "a", "databases": ["prod-1"]}], "planId": "f0000000000000000", "alarms": [`: "no longer those of the plan",
	} {
		w := must(local.NewWorld(scenario))
		r := must(w.ExecuteFleet(t.Context(), []byte(`{"targetVersion": "8.0.41", "waves": [`+waves+`]}`))).Result
		if r.Outcome != api.Refused || !strings.Contains(r.Summary, want) || len(w.RDS.Upgrades()) > 0 {
			t.Errorf("%s: got %s: %s", waves, r.Outcome, r.Summary)
		}
	}
}

func TestTheLastWaveBakes(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1}, []int{1})
	scenario.Alarms = []simulator.Alarm{{Name: "errors"}}
	scenario.Happenings = []simulator.Happening{
		{Alarm: "errors", After: simulator.Duration(30 * time.Minute)}, {Alarm: "errors", State: "OK", After: simulator.Duration(150 * time.Minute)},
	}
	w, file := must(local.NewWorld(scenario)), twoWaves("", "", `, "bake": "1h", "alarms": ["errors"]`)
	if ending := execute(t, w, "first", file, nil, api.Unfinished, "upgraded upgraded"); !ending.Result.Findings.Has(api.AlarmNotOK) {
		t.Errorf("got %+v", ending.Result.Findings)
	}
	execute(t, w, "still alarmed", file, nil, api.Unfinished, "unchanged unchanged")
	for _, want := range []time.Duration{time.Hour, 0} {
		result := execute(t, w, "baked for "+want.String(), file, nil, api.Unchanged, "unchanged unchanged").Result
		if took := result.FinishedAt.Sub(result.StartedAt).Truncate(time.Hour); took != want {
			t.Errorf("the rerun took %s, want %s", took, want)
		}
	}
}

func TestTagsSelectProductionAlone(t *testing.T) {
	t.Parallel()
	scenario := account([]int{1}, []int{1, 1, 1, 1})
	scenario.Instances[2].ID, scenario.Instances[3].ID = "stepup-copy-prod-1-0a1b2c3d", "shop-green-worker"
	scenario.Instances[4].ID, scenario.Instances[4].Tags["stepup:set-aside"] = "prod-1-upgraded-abcd", "true"
	scenario.Behaviour.GreenUnlisted = true
	w, file := must(local.NewWorld(scenario)), twoWaves(`, "strategy": "blue-green"`, "", "")
	execute(t, w, "first", file, nil, api.Upgraded, "upgraded upgraded upgraded")
	var left []string
	for _, f := range execute(t, w, "second", file, nil, api.Unchanged, "unchanged unchanged unchanged").Result.Findings {
		left = append(left, f.Objects...)
	}
	slices.Sort(left)
	if want := []string{"prod-1-old1", "prod-1-upgraded-abcd", "shop-green-worker-old1", "staging-1-old1", "stepup-copy-prod-1-0a1b2c3d"}; !cmp.Equal(left, want) {
		t.Errorf("the findings name %v, want %v", left, want)
	}
}
