package rollout

import (
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/store"
)

// A View follows a fleet's execution in the store. Each look reads only what can have changed.
type View struct {
	Store *store.Store
	Name  string

	entries []fleet.Entry
}

// Look returns the run and its entries, which the next look overwrites; no run if there is none yet.
func (v *View) Look(ctx context.Context) (*fleet.Run, []fleet.Entry, error) {
	run, err := v.Store.Fleet(ctx, v.Name)
	if err != nil || run == nil {
		return nil, nil, err
	}
	if len(v.entries) != run.Size() || !run.FinishedAt.IsZero() {
		v.entries, err = v.Store.Entries(ctx, v.Name, 0, run.Size())
		return run, v.entries, err
	}
	for first := 0; first < run.Next; first += fleet.PageSize {
		started := v.entries[first:min(first+fleet.PageSize, run.Next)]
		if slices.ContainsFunc(started, func(e fleet.Entry) bool { return !e.Ended() }) {
			fresh, err := v.Store.Entries(ctx, v.Name, first, first+len(started))
			if err != nil {
				return nil, nil, err
			}
			copy(started, fresh)
		}
	}
	return run, v.entries, nil
}

// Children names the child executions that a fleet has going.
func Children(ctx context.Context, s *store.Store, run *fleet.Run) ([]string, error) {
	var names []string
	for _, slot := range run.Lanes {
		if slot.Busy {
			entries, err := s.Entries(ctx, run.Execution.Name, slot.Entry, slot.Entry+1)
			if err != nil {
				return names, err
			}
			names = append(names, run.ChildName(slot, entries[0]))
		}
	}
	return names, nil
}
