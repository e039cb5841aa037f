package rollout_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
)

const (
	rehearsed = `, "rehearse": "first"`
	blueGreen = `, "strategy": "blue-green"`
)

// wantDatabases checks every database that is left once RDS has finished deleting, as "ID VERSION".
func wantDatabases(t *testing.T, w *local.World, want ...string) {
	t.Helper()
	must(0, w.Clock.Sleep(t.Context(), time.Hour))
	var got []string
	for _, db := range w.RDS.Databases() {
		got = append(got, db.ID+" "+db.Version)
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestOneWaveIsRehearsedAndTheNextSwitchedOver(t *testing.T) {
	t.Parallel()
	w := must(local.NewWorld(account([]int{1}, []int{1})))
	execute(t, w, "first", twoWaves("", rehearsed, blueGreen), nil, api.Upgraded, "upgraded upgraded")
	var order []string
	for _, u := range w.RDS.Upgrades() {
		if u.CopyOf != "" {
			u.Resource = "a copy of " + u.CopyOf
		}
		order = append(order, u.Resource)
	}
	if got := strings.Join(order, ", "); got != "a copy of staging-1, staging-1, a copy of prod-1" {
		t.Errorf("RDS upgraded %s", got)
	}
	wantDatabases(t, w, "prod-1 8.0.41", "prod-1-old1 8.0.40", "staging-1 8.0.41")
}

func TestAHaltCallsOffThoseBusyWithACopyOrGreen(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ field, each string }{
		"copy":  {rehearsed, "refused cancelled not-started"},
		"green": {blueGreen, "failed cancelled not-started"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := account([]int{1, 45}, []int{1})
			scenario.Faults.Upgrades = []simulator.UpgradeFault{{Database: "staging-1", Reason: "It broke."}}
			w := must(local.NewWorld(scenario))
			execute(t, w, "first", twoWaves(tc.field, `, "maxConcurrency": 2`, ""), nil, api.Unfinished, tc.each)
			if !slices.ContainsFunc(w.RDS.Upgrades(), func(u simulator.Upgrade) bool { return u.CopyOf == "staging-2" }) {
				t.Errorf("the halt came before the %s of staging-2 was being upgraded", name)
			}
			wantDatabases(t, w, "prod-1 8.0.40", "staging-1 8.0.40", "staging-2 8.0.40")
		})
	}
}
