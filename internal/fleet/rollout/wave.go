package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/run"
)

// StartWave opens the next wave, and gives the Map its lanes.
func (w Workflow) StartWave(ctx context.Context, s State) (State, error) {
	state, err := w.load(ctx, s.Execution.Name)
	if err == nil {
		err = w.hold(ctx, state)
	}
	if err != nil {
		return s, err
	} else if state.Stopped() {
		return w.save(ctx, state, s, run.ToReport)
	}
	s.Wave++
	state.StartWave(s.Wave, w.Now())
	for i := range state.Lanes {
		s.Lanes = append(s.Lanes, Lane{Place: Place{Fleet: s.Execution.Name, Number: i}})
	}
	// The pins are kept before anything is upgraded to them.
	if err := w.Store.Remember(ctx, state.Key, state.Memory); err != nil {
		return s, err
	}
	return w.save(ctx, state, s, toLanes)
}

// CheckWave lets the next wave start, or the fleet end, once this one has ended well, has baked, and has left every alarm OK.
func (w Workflow) CheckWave(ctx context.Context, s State) (State, error) {
	state, err := w.load(ctx, s.Execution.Name)
	if err != nil {
		return s, err
	}
	state.EndWave(w.Now())
	s.Lanes, s.WaitSeconds = nil, state.BakeSeconds(w.Now())
	next := toWave
	if state.LastWave() {
		next = run.ToReport
	}
	switch {
	case state.Stopped() || state.LastWave() && !state.OwesBake():
		next = run.ToReport
	case s.WaitSeconds > 0:
		next = run.ToWait
	default:
		if err := w.checkAlarms(ctx, state); err != nil {
			return s, err
		} else if !state.Stopped() {
			state.Memory.Baked = max(state.Memory.Baked, state.Wave)
		}
	}
	s, err = w.save(ctx, state, s, next)
	return s, cmp.Or(err, w.Store.Remember(ctx, state.Key, state.Memory))
}

// checkAlarms reads the wave's alarms where its databases' own runs did: in their primaries' regions.
func (w Workflow) checkAlarms(ctx context.Context, state *fleet.Run) error {
	request := state.File.RequestOf(state.Wave - 1)
	if len(request.Alarms) == 0 {
		return nil
	}
	from, to := state.WaveBounds()
	entries, err := w.Store.Entries(ctx, state.Execution.Name, from, to)
	var read []string
	for i := 0; i < len(entries) && err == nil; i++ {
		if region := entries[i].Region; !slices.Contains(read, region) {
			var alarms []api.Alarm
			alarms, err = w.RDS.As(request.RoleARN).Alarms(ctx, region, request.Alarms)
			state.CheckAlarms(alarms)
			read = append(read, region)
		}
	}
	return err
}
