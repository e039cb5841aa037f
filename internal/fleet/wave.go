package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// StartWave opens a wave's lanes.
func (r *Run) StartWave(wave int, now time.Time) {
	r.Wave, r.ChangedAt, r.BakeUntil = wave, time.Time{}, time.Time{}
	r.Lanes = make([]Slot, min(r.File.Waves[wave-1].Concurrency(), r.Sizes[wave-1]))
	r.Memory.Since = cmp.Or(r.Memory.Since, now)
}

// Advance counts the entry that a lane has ended, if any, and gives it the next, if one may start.
// A turn that has been taken already changes nothing.
func (r *Run) Advance(lane, turn int, ended Entry, now time.Time) {
	slot := &r.Lanes[lane]
	if slot.Turn != turn {
		return
	}
	if slot.Busy {
		r.count(ended, now)
	}
	*slot = Slot{Turn: turn + 1}
	if _, end := r.WaveBounds(); r.Next < end && !r.Stopped() {
		slot.Entry, slot.Busy, slot.Since = r.Next, true, now
		r.Next++
	}
}

func (r *Run) count(e Entry, now time.Time) {
	switch {
	case e.Outcome == api.Upgraded:
		r.ChangedAt = now
	case e.Outcome == api.Cancelled && !r.Stopped(): // a "no" in staging must not let production go
		r.Findings.Add(api.Block(api.CancelledByPerson, e.Database, "The run of "+e.Database+" was cancelled, which stops the fleet.", carryOn))
	case IsFailure(e.Outcome):
		if r.Failures++; r.Failures == r.File.ToleratedFailures+1 && !r.Stopped() {
			r.Findings.Add(api.Block(Halted, e.Database,
				fmt.Sprintf("%s ended %s in the wave %s, and toleratedFailures is %d.", e.Database, e.Outcome, e.Wave, r.File.ToleratedFailures),
				"Clear the cause, and run the same file again: it carries on."))
		}
	}
}

// EndWave closes the current wave once its lanes have returned, and sets the end of its bake. A
// wave that changed nothing has nothing to bake, unless an earlier run changed it and stopped short.
func (r *Run) EndWave(now time.Time) {
	if _, end := r.WaveBounds(); !r.Stopped() && (r.Next < end || slices.ContainsFunc(r.Lanes, func(s Slot) bool { return s.Busy })) {
		r.Findings.Add(api.Block(api.StepCrashed, r.File.Title(),
			"The wave "+r.File.Waves[r.Wave-1].Name+" lost track of a database: the step NextDatabase failed, and so did its retries.", carryOn))
	}
	if !r.BakeUntil.IsZero() || r.ChangedAt.IsZero() && (!r.Resumed || r.Memory.Baked >= r.Wave) {
		return
	}
	r.Memory.Baked = min(r.Memory.Baked, r.Wave-1)
	if !r.Stopped() {
		r.BakeUntil = now.Add(time.Duration(r.File.Waves[r.Wave-1].Bake))
	}
}

// OwesBake reports whether the current wave has a bake to see through.
func (r *Run) OwesBake() bool {
	return r.Wave > 0 && r.File.Waves[r.Wave-1].Bake > 0 && r.Memory.Baked < r.Wave && (r.Resumed || !r.ChangedAt.IsZero())
}

// LastWave reports whether no wave follows the current one.
func (r *Run) LastWave() bool { return r.Wave == len(r.Sizes) }

// bakeRounds is how often, at most, a bake wakes to see whether it has been cancelled.
const bakeRounds = 30

// BakeSeconds is how long to wait before looking again; 0 once the bake is over.
func (r *Run) BakeSeconds(now time.Time) int {
	if !r.BakeUntil.After(now) {
		return 0
	}
	wait := min(r.BakeUntil.Sub(now), max(30*time.Second, time.Duration(r.File.Waves[r.Wave-1].Bake)/bakeRounds))
	return int((wait + time.Second - 1) / time.Second)
}

// CheckAlarms stops the fleet unless every alarm is OK after the current wave.
func (r *Run) CheckAlarms(alarms []api.Alarm) {
	for _, alarm := range alarms {
		if alarm.State != "OK" {
			r.Findings.Add(api.Block(api.AlarmNotOK, alarm.Name,
				fmt.Sprintf("The alarm %s is %s after the wave %s.", alarm.Name, alarm.State, r.File.Waves[r.Wave-1].Name),
				"Check whether the upgrade is the cause. When the alarm has cleared, run the same file again: it carries on.", alarm.Name))
		}
	}
}

// CheckPlans refuses the plan of a fleet that would halt. A run goes as far as it can.
func (r *Run) CheckPlans(entries []Entry) {
	if blocked := Count(entries)[api.Refused]; blocked > r.File.ToleratedFailures {
		r.Findings.Add(api.Block(Halted, r.File.Title(),
			fmt.Sprintf("%s would be refused, and toleratedFailures is %d, so a run would halt there.", databases(blocked), r.File.ToleratedFailures),
			"Clear their blockers, leave them out of the waves, or raise toleratedFailures."))
	}
}
