package soak

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

var fleets = flag.Uint64("fleets", 30, "how many seeds of fleets to run")

const (
	oldMinor, newMinor = "8.0.40", "8.0.41"
	fleetBake          = 10 * time.Minute
)

// A fleetCase is two waves of small databases. What happens inside one database is the other seeds' subject.
type fleetCase struct {
	scenario  simulator.Scenario
	lanes     map[string]int // by wave, which begins each database's name
	tolerated int
	// fields are each wave's own in the file: what it selects, and whether it rehearses or uses blue/green.
	fields map[string]string
	// stop is "abort" or "cancel", on entering the stopAt'th state. Twice has every step invoked twice.
	stop   string
	stopAt int
	twice  bool
	traits []string
}

func generateFleet(seed uint64) fleetCase {
	dice := rand.New(rand.NewPCG(seed, 1))
	c := fleetCase{lanes: map[string]int{}, fields: map[string]string{}, tolerated: dice.IntN(3) / 2, stopAt: 1 + dice.IntN(30), scenario: simulator.Scenario{
		FormatVersion: simulator.FormatVersion, Date: epoch,
		Catalogue: simulator.Catalogue{Exclusive: true, Versions: []simulator.Version{{Engine: "mysql", Version: oldMinor, Targets: []string{newMinor}}}},
	}}
	has := func(percent int, trait string) bool {
		chosen := dice.IntN(100) < percent
		if chosen {
			c.traits = append(c.traits, trait)
		}
		return chosen
	}
	faults := &c.scenario.Faults
	for _, wave := range []string{"staging", "prod"} {
		c.lanes[wave] = 1 + dice.IntN(3)
		for n := range 1 + dice.IntN(4) {
			instance := simulator.Instance{
				ID: fmt.Sprintf("%s-%d", wave, n), Engine: "mysql", Version: oldMinor, Tags: map[string]string{"env": wave},
				UpgradeTakes: simulator.Duration(time.Duration(10+dice.IntN(60)) * time.Second),
			}
			if has(10, "a database is there already") {
				instance.Version = newMinor
			} else if has(12, "a database rolls back") {
				faults.Upgrades = append(faults.Upgrades, simulator.UpgradeFault{Database: instance.ID, Count: 1, Hidden: true, Reason: "a precheck failed"})
			}
			c.scenario.Instances = append(c.scenario.Instances, instance)
		}
	}
	if has(25, "throttling") {
		faults.Calls = append(faults.Calls, simulator.CallFault{Kind: simulator.Throttle, Skip: dice.IntN(60), Count: 1 + dice.IntN(30)})
	}
	if has(25, "a lost reply") {
		faults.Calls = append(faults.Calls, simulator.CallFault{Kind: simulator.LostReply, Action: "ModifyDBInstance", Skip: dice.IntN(3), Count: 1})
	}
	if c.twice = has(20, "steps invoked twice"); has(20, "abort") {
		c.stop = "abort"
	} else if has(20, "cancel") {
		c.stop = "cancel"
	}
	c.scenario.Timing = simulator.Timing{Create: simulator.Duration(time.Minute), Restore: simulator.Duration(time.Minute), Delete: simulator.Duration(20 * time.Second)}
	for _, wave := range []string{"staging", "prod"} {
		c.fields[wave] = fmt.Sprintf(`"tags": {"env": %q}`, wave)
		members := where(c.scenario.Instances, func(i simulator.Instance) bool { return waveOf(i.ID) == wave })
		switch {
		case has(20, "a wave uses blue/green"):
			c.fields[wave] += `, "strategy": "blue-green"`
		case has(25, "a wave is rehearsed"):
			c.fields[wave] += `, "rehearse": "first"`
		default:
			continue
		}
		// A copy or green that is slow is still being upgraded when a sibling halts the fleet.
		slow := slices.IndexFunc(c.scenario.Instances, func(i simulator.Instance) bool { return i.ID == members[len(members)/2].ID })
		c.scenario.Instances[slow].UpgradeTakes = simulator.Duration(15 * time.Minute)
	}
	return c
}

func waveOf(database string) string {
	wave, _, _ := strings.Cut(database, "-")
	return wave
}

func (c fleetCase) file() []byte {
	return fmt.Appendf(nil, `{"targetVersion": "latest-minor", "snapshot": false, "toleratedFailures": %d, "waves": [
		{"name": "staging", %s, "maxConcurrency": %d, "bake": %q},
		{"name": "prod", %s, "maxConcurrency": %d}]}`, c.tolerated, c.fields["staging"], c.lanes["staging"], fleetBake, c.fields["prod"], c.lanes["prod"])
}

// first runs the fleet with its faults.
func (c fleetCase) first(t *testing.T, w *local.World) local.FleetEnding {
	ctx, abort := context.WithCancel(t.Context())
	defer abort()
	runner := w.Fleet()
	if c.twice {
		for name, handler := range runner.Handlers {
			runner.Handlers[name] = func(ctx context.Context, payload []byte) ([]byte, error) {
				_, _ = handler(ctx, payload) // its reply is lost
				return handler(ctx, payload)
			}
		}
	}
	var mu sync.Mutex
	entered := 0
	runner.Observe = func(asl.Transition) {
		mu.Lock()
		defer mu.Unlock()
		if entered++; entered == c.stopAt && c.stop == "abort" {
			abort()
		} else if entered == c.stopAt && c.stop == "cancel" {
			if err := w.Store.Cancel(ctx, "first", "a person"); err != nil {
				t.Error(err)
			}
		}
	}
	ending, err := runner.Run(ctx, "first", c.file())
	if err != nil {
		t.Fatal(err)
	}
	return ending
}

// checkClaims holds a fleet's result to RDS's record.
func checkClaims(t *testing.T, w *local.World, result fleet.Result) {
	versions := map[string]string{}
	for _, db := range w.RDS.Databases() {
		if strings.Contains(db.ID, "-old") && (db.Version != oldMinor || strings.Count(db.ID, "-old") > 1) {
			t.Errorf("old blue was upgraded: %s is on %s", db.ID, db.Version)
		}
		if db.CreatedBy != "" && !db.Promoted || strings.Contains(db.ID, "-old") {
			continue
		}
		if versions[db.ID] = db.Version; result.Outcome.Succeeded() && db.Version != newMinor {
			t.Errorf("the fleet is %s, and %s is on %s", result.Outcome, db.ID, db.Version)
		}
	}
	for _, e := range result.Databases {
		done := e.Outcome == api.Upgraded || e.Outcome == api.Unchanged
		if untouched := e.Outcome == api.Failed || e.Outcome == api.Refused || e.Outcome == api.Cancelled && e.FromVersion == oldMinor; done && versions[e.Database] != newMinor || untouched && versions[e.Database] != oldMinor {
			t.Errorf("%s is said to be %s, and is on %s", e.Database, e.Outcome, versions[e.Database])
		}
	}
	if leases, err := w.Store.Leases(t.Context()); err != nil || len(leases) > 0 {
		t.Errorf("locks are left: %v, %v", leases, err)
	}
}

// checkWaves holds one run's upgrades to the waves' order, bake, concurrency and tolerance.
func (c fleetCase) checkWaves(t *testing.T, upgrades []simulator.Upgrade) {
	waveOf := func(u simulator.Upgrade) string { return waveOf(cmp.Or(u.CopyOf, u.Resource)) }
	for _, u := range upgrades {
		going, failures := 0, 0
		for _, other := range upgrades {
			ended := !other.End.IsZero() && !other.End.After(u.Accepted)
			if waveOf(other) == waveOf(u) && !other.Accepted.After(u.Accepted) && !ended {
				going++
			}
			// A failure takes a poll to be seen, and a database that was started meanwhile a while to be sent.
			// That of a copy or green counts only once it has been removed, which is for checkHalt.
			if ended && other.CopyOf == "" && other.Outcome == simulator.RolledBack && u.Accepted.Sub(other.End) > 5*time.Minute {
				failures++
			}
			early := !ended || other.CopyOf == "" && other.Outcome == simulator.Succeeded && u.Accepted.Sub(other.End) < fleetBake
			if waveOf(u) == "prod" && waveOf(other) == "staging" && early {
				t.Errorf("%s began before %s had ended and baked", u.Resource, other.Resource)
			}
			if other.Resource == u.Resource && other.Accepted.After(u.Accepted) {
				t.Errorf("%s was started twice in one run", u.Resource)
			}
		}
		if going > c.lanes[waveOf(u)] || failures > c.tolerated {
			t.Errorf("%s began with %d going and after %d failures", u.Resource, going, failures)
		}
	}
}

// switchovers returns each switchover among some calls as an upgrade of production that takes no time.
func switchovers(t *testing.T, w *local.World, calls []simulator.Call) (all []simulator.Upgrade) {
	for _, call := range where(calls, func(c simulator.Call) bool { return c.Action == "SwitchoverBlueGreenDeployment" && c.ErrorCode == "" }) {
		greens := where(w.RDS.Upgrades(), func(u simulator.Upgrade) bool { return u.Via == call.Params.Get("BlueGreenDeploymentIdentifier") })
		if len(greens) != 1 {
			t.Fatalf("%s switches over to %d greens", call.Params.Encode(), len(greens))
		}
		all = append(all, simulator.Upgrade{Resource: greens[0].CopyOf, Accepted: call.Time, End: call.Time, Outcome: simulator.Succeeded})
	}
	return all
}

// checkHalt forbids taking production down once one database too many has ended badly. One that was
// past its last check at that moment gets five minutes to be sent.
func (c fleetCase) checkHalt(t *testing.T, result fleet.Result, upgrades []simulator.Upgrade) {
	for _, u := range where(upgrades, func(u simulator.Upgrade) bool { return u.CopyOf == "" }) {
		failures := where(result.Databases, func(e fleet.Entry) bool {
			return fleet.IsFailure(e.Outcome) && !e.FinishedAt.IsZero() && u.Accepted.Sub(e.FinishedAt) > 5*time.Minute
		})
		if len(failures) > c.tolerated {
			t.Errorf("%s was upgraded after %s had halted the fleet", u.Resource, failures[0].Database)
		}
	}
}

func TestFleetSeeds(t *testing.T) {
	var mu sync.Mutex
	tally := map[string]int{}
	t.Cleanup(func() {
		for _, trait := range slices.Sorted(maps.Keys(tally)) {
			fmt.Printf("%6d  fleet: %s\n", tally[trait], trait)
		}
	})
	for seed := *first; seed < *first+*fleets; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := generateFleet(seed)
			t.Cleanup(func() {
				if scenario, _ := json.Marshal(c.scenario); t.Failed() {
					t.Logf("%v\n%s\n%s\nreplay: go test ./test/soak -run FleetSeeds -first %d -fleets 1", c.traits, c.file(), scenario, seed)
				}
			})
			outcome := c.play(t)
			mu.Lock()
			defer mu.Unlock()
			for _, trait := range append(c.traits, "outcome: "+string(outcome)) {
				tally[trait]++
			}
		})
	}
}

// play runs a fleet, and then the same file again, once for each fault that it has yet to meet, until it is done.
func (c fleetCase) play(t *testing.T) api.Outcome {
	w, err := local.NewWorld(c.scenario)
	if err != nil {
		t.Fatal(err)
	}
	ending, earlier, earlierCalls := c.first(t, w), 0, 0
	outcome := ending.Result.Outcome
	for reruns := 0; ; reruns++ {
		checkClaims(t, w, ending.Result)
		upgrades := slices.Concat(w.RDS.Upgrades()[earlier:], switchovers(t, w, w.RDS.Calls()[earlierCalls:]))
		c.checkWaves(t, upgrades)
		c.checkHalt(t, ending.Result, upgrades)
		if ending.Result.Outcome.Succeeded() {
			return outcome
		} else if reruns > len(c.scenario.Faults.Upgrades) {
			t.Fatalf("no rerun finishes the job: %s", ending.Result.Summary)
		}
		if err := w.Clock.Sleep(t.Context(), time.Hour); err != nil {
			t.Fatal(err)
		}
		earlier, earlierCalls = len(w.RDS.Upgrades()), len(w.RDS.Calls())
		if ending, err = w.ExecuteFleet(t.Context(), c.file()); err != nil {
			t.Fatal(err)
		}
	}
}
