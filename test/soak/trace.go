package soak

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Line is one entry of a trace: a state entered, a call, a fault or an ending.
type Line struct {
	At        time.Duration
	Execution string
	Text      string
	Read      bool
}

func (w *world) note(e *Execution, format string, args ...any) {
	w.Trace = append(w.Trace, Line{At: w.since(), Execution: e.Name, Text: fmt.Sprintf(format, args...)})
}

func (l Line) String() string {
	if l.Read {
		l.Text = "    read " + l.Text
	}
	return fmt.Sprintf("%12s %s %s", l.At, l.Execution, l.Text)
}

func (w Write) String() string {
	words := []string{w.Region, w.Action}
	for _, name := range slices.Sorted(maps.Keys(w.Params)) {
		if name != "Action" && name != "Version" && !strings.HasPrefix(name, "Tags.") {
			words = append(words, name+"="+w.Params.Get(name))
		}
	}
	return "WRITE " + strings.Join(words, " ") + " -> " + cmp.Or(w.ErrorCode, "accepted")
}

// String tells the whole story: the case, the states and calls, and what RDS really did.
func (r *Record) String() string {
	var b strings.Builder
	c, _ := json.Marshal(r.Case) // a case has nothing that JSON cannot hold
	fmt.Fprintf(&b, "case %s\n", c)
	for _, line := range r.Trace {
		fmt.Fprintln(&b, line)
	}
	epoch := r.First.At.Add(time.Duration(r.Case.Scenario.Behaviour.ClockSkew))
	for _, u := range r.Last.Upgrades {
		fmt.Fprintf(&b, "RDS: %s from %s to %s, accepted at %s: %s", u.Resource, u.From, u.To, u.Accepted.Sub(epoch), u.Outcome)
		if !running(u) {
			fmt.Fprintf(&b, " at %s", u.End.Sub(epoch))
		}
		fmt.Fprintln(&b)
	}
	for _, db := range r.Last.nodes() {
		fmt.Fprintf(&b, "RDS: %s is %s on %s with %s (%s) %s\n", db.ID, db.Status, db.Version, db.ParameterGroup, db.ApplyStatus, db.Replication)
	}
	return b.String()
}
