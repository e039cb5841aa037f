package soak

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// checkSettings demands that after a success every setting is in effect, on whichever group.
func checkSettings(r *Record, e *Execution, complain complaint) {
	if e.Outcome() == api.Upgraded || e.Outcome() == api.Unchanged {
		for _, loss := range r.lostSettings(e.After) {
			complain("ended %s, but %s", e.Outcome(), loss)
		}
	}
}

func (r *Record) lostSettings(t Truth) (losses []string) {
	for _, was := range r.First.nodes(r.Case.Request.AbandonReplicas...) {
		is, _ := t.database(was.ID)
		kind := simulator.KindParameterGroup
		if was.Kind == simulator.KindCluster {
			kind = simulator.KindClusterParameterGroup
		}
		had, has := r.First.group(kind, was.Region, was.ParameterGroup), t.group(kind, is.Region, is.ParameterGroup)
		for _, name := range slices.Sorted(maps.Keys(had.Parameters)) {
			if has.Parameters[name] != had.Parameters[name] && !slices.Contains(r.Case.Request.DropParameters, name) {
				losses = append(losses, fmt.Sprintf("%s has lost %s: it is on %s", is.ID, name, is.ParameterGroup))
			}
		}
		if len(had.Parameters) > 0 && is.ApplyStatus != was.ApplyStatus {
			losses = append(losses, fmt.Sprintf("%s is %s on %s", is.ParameterGroup, is.ApplyStatus, is.ID))
		}
		options := t.group(simulator.KindOptionGroup, is.Region, is.OptionGroup).Options
		for _, option := range r.First.group(simulator.KindOptionGroup, was.Region, was.OptionGroup).Options {
			if !slices.ContainsFunc(options, func(o simulator.Option) bool { return o.Name == option.Name && includes(o.Settings, option.Settings) }) {
				losses = append(losses, fmt.Sprintf("%s has lost the option %s: it is on %s", is.ID, option.Name, is.OptionGroup))
			}
		}
	}
	return losses
}

func includes(all, some map[string]string) bool {
	for name, value := range some {
		if all[name] != value {
			return false
		}
	}
	return true
}

// checkSetOff forbids applying what someone else had queued, if it could be seen before the call.
func checkSetOff(r *Record, w Write, complain complaint) {
	db, _ := w.subject()
	if w.Stale || db.Kind == simulator.KindCluster && r.Case.Scenario.Behaviour.ClustersHidePending {
		return // RDS did not show it
	}
	for _, change := range w.SetOff {
		// Mandatory maintenance is RDS's and nobody's change, and the design makes it a warning.
		if change != "system-update" {
			complain("set off %s on %s", change, db.ID)
		}
	}
}

// checkProperty demands that what was there at the start is there at the end, and the owner's groups untouched.
func checkProperty(r *Record, complain complaint) {
	for _, db := range r.First.Databases {
		if _, ok := r.Last.database(db.ID); !ok {
			complain("%s is gone", db.ID)
		}
	}
	for _, g := range r.First.Groups {
		if !reflect.DeepEqual(g, r.Last.group(g.Kind, g.Region, g.Name)) {
			complain("the group %s in %s has been changed", g.Name, g.Region)
		}
	}
	for _, s := range r.First.Snapshots {
		if !slices.ContainsFunc(r.Last.Snapshots, func(kept simulator.SnapshotState) bool { return reflect.DeepEqual(s, kept) }) {
			complain("the snapshot %s has been changed", s.ID)
		}
	}
}
