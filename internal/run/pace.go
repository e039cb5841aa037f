package run

import (
	"math"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// Pace is where the definition goes next, and how long it waits first.
type Pace struct {
	Next        Stage `json:"-"`
	WaitSeconds int   `json:"-"`
	// Since is when the present phase began.
	Since time.Time `json:"since,omitzero"`
	// Rounds counts the handlers that have returned, and Events the history that they and their retries have used.
	Rounds int `json:"rounds,omitempty"`
	Events int `json:"events,omitempty"`
}

const (
	shortestWait = 5 * time.Second
	// closeWatch is how long the shortest wait is kept while secondaries take turns, since each turn can begin a whole wait late.
	closeWatch = 20 * time.Minute

	// An execution's history holds 25,000 events. A Task with its Choice and its Wait takes 9, and each retry 3.
	eventsPerRound, eventsPerRetry = 9, 3
	// After freeEvents, every wait doubles with each further doublingEvents. Since a wait is also in
	// proportion to its phase, the rest of the history holds more than a dozen phases of two weeks.
	freeEvents, doublingEvents = 6_000, 1_800
	// mostEvents leaves room for the clean-up and the report.
	mostEvents = 22_000
)

// NoteRetries records that the definition has had to retry the handler that is now running, over some time.
func (s *State) NoteRetries(retries int, took time.Duration) {
	s.Pace.Events += retries * eventsPerRetry
	if retries > 0 {
		s.NoteDelay(took)
	}
}

// Enter moves the run to the phase that a handler has returned.
func (s *State) Enter(phase Phase, handler Stage, now time.Time) {
	if phase != s.Phase && (!phase.watchesUpgrades() || !s.Phase.watchesUpgrades()) || s.Pace.Since.IsZero() {
		s.Pace.Since = now
	}
	s.Phase, s.Pace.Next = phase, phase.after(handler)
	s.Pace.Rounds++
	s.Pace.Events += eventsPerRound
	s.Pace.WaitSeconds = int(s.wait(now) / time.Second)
}

// wait is a share of the time that the phase has lasted, so a short one ends promptly and a long one takes few rounds.
func (s *State) wait(now time.Time) time.Duration {
	elapsed := now.Sub(s.Pace.Since)
	stretched := func(d time.Duration) time.Duration {
		return time.Duration(float64(max(d, shortestWait)) * math.Exp2(float64(min(max(s.Pace.Events, freeEvents), mostEvents)-freeEvents)/doublingEvents))
	}
	switch {
	case s.Phase == AwaitingApproval:
		return s.Request.ApprovalWait()
	case s.Phase == AwaitingWindow: // it wakes when the window opens, and now and then to see a cancel
		return min(stretched(min(max(30*time.Second, elapsed/20), 30*time.Minute)), max(s.Gates.OpensAt.Sub(now), 0)+time.Second)
	case s.Phase == Analyzing, s.Phase.watchesUpgrades() && elapsed < closeWatch && s.Job().inTurns():
		return stretched(0)
	case s.Phase.watchesUpgrades(), s.Phase == RestoringSettings, s.Phase == SwitchingOver, s.Phase == Reverting: // clients may be waiting too
		return min(stretched(elapsed/100), max(elapsed, stretched(0)))
	default:
		return min(stretched(elapsed/25), max(elapsed, stretched(0)))
	}
}

// inTurns reports whether a secondary of this hop began only after another had ended.
func (j *Job) inTurns() bool {
	secondaries := slices.DeleteFunc(j.Steps(api.UpgradeMember), func(step *api.Step) bool { return !step.First })
	return slices.ContainsFunc(secondaries, func(earlier *api.Step) bool {
		return earlier.Status == api.StepDone && slices.ContainsFunc(secondaries, func(later *api.Step) bool {
			return later != earlier && !later.StartedAt.Before(earlier.FinishedAt)
		})
	})
}
