package inplace

import (
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

func TestToSpotCheck(t *testing.T) {
	const all, old, busy = "", "available 15.5", "upgrading 15.5"
	replicas := func(status api.StepStatus, described string, ids ...string) *run.Job {
		parts := []part{primary("planned", old)}
		for _, id := range ids {
			parts = append(parts, replica(id, "primary", status, described))
		}
		return jobOf(parts...)
	}
	for name, tc := range map[string]struct {
		job   *run.Job
		round int
		after time.Duration
		want  string
	}{
		"one of those at work":            {replicas("running", busy, "a", "b"), 0, time.Minute, "a"},
		"and then the next":               {replicas("running", busy, "a", "b"), 1, time.Minute, "b"},
		"each that has yet to begin":      {replicas("requested", old, "a", "b"), 0, time.Minute, "a b"},
		"too many to read in a row":       {replicas("requested", old, "a", "b", "c", "d", "e"), 0, time.Minute, all},
		"a full reading is due":           {replicas("running", busy, "a"), 0, run.FullReadingEvery, all},
		"a call went unanswered":          {replicas("uncertain", old, "a"), 0, time.Minute, all},
		"someone else's work is watched":  {replicas("watching", busy, "a"), 0, time.Minute, all},
		"the primary's outage comes next": {replicas("done", "available 15.7", "a"), 0, time.Minute, all},
	} {
		if got := names(toSpotCheck(tc.job, tc.round, start.Add(tc.after))); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestWhateverMayEndAStepCallsForAFullReading(t *testing.T) {
	read := func(described string) part { return primary("running", described) }
	lagging := read("available 15.7").with(withInstance("upgrading 15.5"))
	for name, tc := range map[string]struct {
		was, is part
		waiting bool
	}{
		"yet to begin":                {read("available 15.5 15.7"), read("available 15.5 15.7"), true},
		"begun":                       {read("available 15.5"), read("upgrading 15.5"), true},
		"an instance is at work":      {lagging, lagging, true},
		"the instance has finished":   {lagging, read("available 15.7").with(withInstance("available 15.7")), false},
		"finished":                    {read("upgrading 15.5"), read("available 15.7"), false},
		"finished between two polls":  {read("available 15.5"), read("available 15.7"), false},
		"rolled back":                 {read("upgrading 15.5"), read("available 15.5"), false},
		"the pending version is gone": {read("available 15.5 15.7"), read("available 15.5"), false},
		"broken":                      {read("upgrading 15.5"), read("storage-full 15.5"), false},
		"cut off":                     {read("available 15.5"), read("available 15.5").with(cutOff), false},
	} {
		if got := stillWaiting(&tc.was.step, tc.was.Member, tc.is.Member); got != tc.waiting {
			t.Errorf("%s: still waiting is %t", name, got)
		}
	}
}
