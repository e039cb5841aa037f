package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// StartWave opens the next wave, and gives the Map its lanes.
func (w Workflow) StartWave(ctx context.Context, s State) (State, error) {
	run, err := w.load(ctx, s.Execution.Name)
	if err == nil {
		err = w.hold(ctx, run)
	}
	if err != nil {
		return s, err
	} else if run.Stopped() {
		return w.save(ctx, run, s, upgrade.ToReport)
	}
	s.Wave++
	run.StartWave(s.Wave, w.Now())
	for i := range run.Lanes {
		s.Lanes = append(s.Lanes, Lane{Place: Place{Fleet: s.Execution.Name, Number: i}})
	}
	// The pins are kept before anything is upgraded to them.
	if err := w.Store.Remember(ctx, run.Key, run.Memory); err != nil {
		return s, err
	}
	return w.save(ctx, run, s, toLanes)
}

// CheckWave lets the next wave start once this one has ended well, has baked, and has left every alarm OK.
func (w Workflow) CheckWave(ctx context.Context, s State) (State, error) {
	run, err := w.load(ctx, s.Execution.Name)
	if err != nil {
		return s, err
	}
	run.EndWave(w.Now())
	s.Lanes, s.WaitSeconds = nil, run.BakeSeconds(w.Now())
	next := toWave
	switch {
	case run.Stopped() || run.LastWave():
		next = upgrade.ToReport
	case s.WaitSeconds > 0:
		next = upgrade.ToWait
	default:
		if err := w.checkAlarms(ctx, run); err != nil {
			return s, err
		} else if !run.Stopped() {
			run.Memory.Baked = max(run.Memory.Baked, run.Wave)
		}
	}
	s, err = w.save(ctx, run, s, next)
	return s, cmp.Or(err, w.Store.Remember(ctx, run.Key, run.Memory))
}

// checkAlarms reads the wave's alarms where its databases' own runs did: in their primaries' regions.
func (w Workflow) checkAlarms(ctx context.Context, run *fleet.Run) error {
	request := run.File.RequestOf(run.Wave - 1)
	if len(request.Alarms) == 0 {
		return nil
	}
	from, to := run.WaveBounds()
	entries, err := w.Store.Entries(ctx, run.Execution.Name, from, to)
	var read []string
	for i := 0; i < len(entries) && err == nil; i++ {
		if region := entries[i].Region; !slices.Contains(read, region) {
			var alarms []upgrade.Alarm
			alarms, err = w.RDS.As(request.RoleARN).Alarms(ctx, region, request.Alarms)
			run.CheckAlarms(alarms)
			read = append(read, region)
		}
	}
	return err
}
