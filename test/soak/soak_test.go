package soak

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/simulator"
)

var (
	seed     = flag.Uint64("seed", 0, "replay this seed, and print its scenario, states and calls")
	first    = flag.Uint64("first", 1, "the first seed")
	seeds    = flag.Uint64("seeds", 300, "how many seeds to run")
	duration = flag.Duration("duration", 0, "run seeds for this long instead")
	until    = flag.String("until", "", "stop at the first violation that this checker finds")
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // a seed makes much garbage and keeps none
	os.Exit(m.Run())
}

func play(t *testing.T, c Case) *Record {
	t.Helper()
	r, err := Play(c)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestReplay(t *testing.T) {
	if *seed == 0 {
		t.Skip("no -seed was given")
	}
	r := play(t, Generate(*seed))
	fmt.Print(r)
	for _, v := range Check(r) {
		t.Error(v)
	}
}

func TestSeeds(t *testing.T) {
	var (
		workers sync.WaitGroup
		taken   atomic.Uint64
		found   atomic.Bool
		mu      sync.Mutex
		ran     int
	)
	tally, began := NewTally(), time.Now()
	more := func(n uint64) bool {
		return !found.Load() && (*duration == 0 && n < *seeds || time.Since(began) < *duration)
	}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := taken.Add(1) - 1; more(n); n = taken.Add(1) - 1 {
				r, err := Play(Generate(*first + n))
				if err != nil {
					t.Errorf("seed %d: %v", *first+n, err)
					continue
				}
				if report(t, r)[*until] {
					found.Store(true)
				}
				mu.Lock()
				tally.Add(r)
				ran++
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	if testing.Verbose() {
		fmt.Printf("%s%d seeds from %d in %s on %d cores\n", tally, ran, *first, time.Since(began).Round(time.Second), runtime.GOMAXPROCS(0))
	}
	// Among fewer seeds, a rare fault may be missing by chance.
	if never := tally.Never(); ran >= 2000 && len(never) > 0 {
		t.Errorf("these never occurred: %q", never)
	}
}

// report fails the test with each checker's first violation, and returns the checkers that found one.
func report(t *testing.T, r *Record) map[string]bool {
	t.Helper()
	failed := map[string]bool{}
	for _, v := range Check(r) {
		if !failed[v.Checker] {
			t.Errorf("seed %d: %s\nreplay: go test ./test/soak -run Replay -v -seed %[1]d", r.Case.Seed, v)
		}
		failed[v.Checker] = true
	}
	return failed
}

func TestASeedAlwaysGoesTheSameWay(t *testing.T) {
	story := func(seed uint64) []Line {
		return where(play(t, Generate(seed)).Trace, func(l Line) bool { return !l.Read })
	}
	for n := range *seeds / 10 {
		if diff := cmp.Diff(story(*first+n), story(*first+n)); diff != "" {
			t.Errorf("seed %d differs between two runs:\n%s", *first+n, diff)
		}
	}
}

func TestEverySwitchIsTried(t *testing.T) {
	for field := range reflect.TypeFor[simulator.Behaviour]().Fields() {
		if field.Type.Kind() != reflect.Bool && switchValues[field.Name] == nil {
			t.Errorf("switchValues has nothing for %s", field.Name)
		}
	}
}

// The seeds all but never come to this state.
func TestAnExecutionStoppedWhileItWaitsForALog(t *testing.T) {
	for _, kind := range []FaultKind{Abort, Vanish} {
		keepsPromises(t, handWritten(t, `
clusters: [{id: db, engine: aurora-postgresql, version: "15.10"}]
faults: {upgrades: [{count: 1, reason: "Upgrade prechecks failed. For more details, see the pg_upgrade_precheck.log file."}]}
request: {database: db, targetVersion: "16.8", allowMajor: true}`,
			Fault{Kind: kind, State: "WaitForLogs"}))
	}
}
