package rollout

import (
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/fleet"
)

// A View follows a fleet's execution in the store. Each look reads only what can have changed.
type View struct {
	Store *store.Store
	Name  string

	entries []fleet.Entry
}

// Look returns the run and its entries, which the next look overwrites; no run if there is none yet.
func (v *View) Look(ctx context.Context) (*fleet.Run, []fleet.Entry, error) {
	state, err := v.Store.Fleet(ctx, v.Name)
	if err != nil || state == nil {
		return nil, nil, err
	}
	if len(v.entries) != state.Size() || !state.FinishedAt.IsZero() {
		v.entries, err = v.Store.Entries(ctx, v.Name, 0, state.Size())
		return state, v.entries, err
	}
	for first := 0; first < state.Next; first += fleet.PageSize {
		started := v.entries[first:min(first+fleet.PageSize, state.Next)]
		if slices.ContainsFunc(started, func(e fleet.Entry) bool { return !e.Ended() }) {
			fresh, err := v.Store.Entries(ctx, v.Name, first, first+len(started))
			if err != nil {
				return nil, nil, err
			}
			copy(started, fresh)
		}
	}
	return state, v.entries, nil
}

// Children names the child executions that a fleet has going.
func Children(ctx context.Context, s *store.Store, state *fleet.Run) ([]string, error) {
	var names []string
	for _, slot := range state.Lanes {
		if slot.Busy {
			entries, err := s.Entries(ctx, state.Execution.Name, slot.Entry, slot.Entry+1)
			if err != nil {
				return names, err
			}
			names = append(names, state.ChildName(slot, entries[0]))
		}
	}
	return names, nil
}
