package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// account has MySQL instances staging-1, prod-1 and so on, whose upgrades take the given minutes.
func account(staging, prod []int) simulator.Scenario {
	s := simulator.Scenario{
		FormatVersion: 1, Date: time.Date(2026, time.May, 12, 9, 0, 0, 0, time.UTC),
		Catalogue: simulator.Catalogue{Exclusive: true, Versions: []simulator.Version{{Engine: "mysql", Version: "8.0.40", Targets: []string{"8.0.41"}}}},
	}
	for i, minutes := range slices.Concat(staging, prod) {
		env, number := "staging", i+1
		if i >= len(staging) {
			env, number = "prod", number-len(staging)
		}
		s.Instances = append(s.Instances, simulator.Instance{
			ID: fmt.Sprintf("%s-%d", env, number), Engine: "mysql", Version: "8.0.40",
			UpgradeTakes: simulator.Duration(time.Duration(minutes) * time.Minute), Tags: map[string]string{"env": env},
		})
	}
	return s
}

// twoWaves is a fleet's file, with further fields for its top and for each wave.
func twoWaves(top, staging, prod string) []byte {
	return fmt.Appendf(nil, `{"targetVersion": "latest-minor", "snapshot": false %s, "waves": [
		{"name": "staging", "tags": {"env": "staging"} %s}, {"name": "prod", "tags": {"env": "prod"} %s}]}`, top, staging, prod)
}

// execute runs a fleet, calling at on entering each state, and checks its outcome and its databases', in order.
func execute(t *testing.T, w *local.World, name string, file []byte, at func(state string), outcome api.Outcome, each string) local.FleetEnding {
	t.Helper()
	runner := w.Fleet()
	if at != nil {
		runner.Observe = func(transition asl.Transition) { at(transition.State) }
	}
	return check(t, must(runner.Run(t.Context(), name, file)), outcome, each)
}

func check(t *testing.T, ending local.FleetEnding, outcome api.Outcome, each string) local.FleetEnding {
	t.Helper()
	var got []string
	for _, e := range ending.Result.Databases {
		got = append(got, string(e.Outcome))
	}
	if ending.Result.Outcome != outcome || strings.Join(got, " ") != each || ending.Succeeded != outcome.Succeeded() {
		t.Fatalf("got %s %v, want %s [%s]: %s %s", ending.Result.Outcome, got, outcome, each, ending.Result.Summary, ending.Cause)
	}
	return ending
}

// peak is the most upgrades that RDS had going at once, among the databases with a prefix.
func peak(upgrades []simulator.Upgrade, prefix string) (most int) {
	upgrades = slices.DeleteFunc(slices.Clone(upgrades), func(u simulator.Upgrade) bool { return !strings.HasPrefix(u.Resource, prefix) })
	for _, u := range upgrades {
		going := 0
		for _, other := range upgrades {
			if !other.Accepted.After(u.Accepted) && other.End.After(u.Accepted) {
				going++
			}
		}
		most = max(most, going)
	}
	return most
}
