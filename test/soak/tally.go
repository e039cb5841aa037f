package soak

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// A Tally counts the seeds in which each thing came about. A fault counts only if it struck; a switch, if it was set.
type Tally map[string]int

// NewTally returns a tally with a zero for each fault and outcome, so that one which never occurs shows.
func NewTally() Tally {
	t := Tally{}
	for _, kind := range faultKinds {
		t["fault: "+string(kind)] = 0
	}
	for _, name := range []string{"two executions at once", "failover", "automatic minor", "queued change", "passing status", "alarm", "approval: reject", "approval: ignore"} {
		t["fault: "+name] = 0
	}
	for _, o := range []simulator.Outcome{simulator.Succeeded, simulator.RolledBack, simulator.NeverStarted, simulator.ReplicaBroken, simulator.Running} {
		t["upgrade: "+string(o)] = 0
	}
	for _, o := range []api.Outcome{api.Unchanged, api.Planned, api.Upgraded, api.Unfinished, api.Cancelled, api.Failed, api.Refused} {
		t["outcome: "+string(o)] = 0
	}
	for name, values := range switchValues {
		for _, value := range values {
			t[switchTrait(name, value)] = 0
		}
	}
	return t
}

// Add counts a record.
func (t Tally) Add(r *Record) {
	names := slices.Clone(r.Case.Traits)
	for i, e := range r.Executions {
		names = append(names, e.tallied()...)
		if i > 0 && !e.Before.At.After(r.Executions[i-1].After.At) {
			names = append(names, "fault: two executions at once")
		}
	}
	for i, h := range r.Case.Scenario.Happenings {
		during := func(e *Execution) bool { return e.spans(r.Happened[i]) }
		if slices.ContainsFunc(r.Executions, during) {
			names = append(names, "fault: "+happeningName(h))
		}
	}
	for _, u := range r.Last.Upgrades {
		names = append(names, "upgrade: "+string(u.Outcome))
	}
	if obstacle := r.obstacle(); obstacle != "" {
		names = append(names, "rerun excused: "+obstacle)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		t[name]++
	}
}

func (e *Execution) tallied() []string {
	stage := "outcome: "
	if e.Rerun {
		stage = "rerun: "
	}
	names := []string{stage + cmp.Or(string(e.Outcome()), "never reported")}
	for _, kind := range e.Struck {
		names = append(names, "fault: "+string(kind))
	}
	for _, answer := range where(e.Answers, func(a Answer) bool { return a != Approve }) {
		names = append(names, "fault: approval: "+string(answer))
	}
	if e.Stopped {
		names = append(names, "aborted in: "+e.States[len(e.States)-1])
	}
	return names
}

func happeningName(h simulator.Happening) string {
	switch {
	case h.Alarm != "":
		return "alarm"
	case h.Failover:
		return "failover"
	case h.AutoMinor != "":
		return "automatic minor"
	case h.Status != "":
		return "passing status"
	default:
		return "queued change"
	}
}

// Never returns what has not occurred.
func (t Tally) Never() []string {
	return where(slices.Sorted(maps.Keys(t)), func(name string) bool { return t[name] == 0 })
}

func (t Tally) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&b, "%8d  %s\n", t[name], name)
	}
	return b.String()
}
