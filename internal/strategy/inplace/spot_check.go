package inplace

import (
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/run"
)

// The account's rate limit is shared, so most polls read only what is in flight. Such a spot check
// can only show that an upgrade goes on. Every step is ended by a reading of all members.

// mostSpotChecks is how many members are read one after another. A full reading takes them side by side.
const mostSpotChecks = 4

// toSpotCheck returns the steps whose members this round has to read, or nil if it must read them all.
// Those are the ones that RDS has yet to be seen at, and one of those that it is at work on, in turn.
func toSpotCheck(j *run.Job, round int, now time.Time) []*api.Step {
	if now.Sub(j.ReadAt) >= run.FullReadingEvery || next(j) != run.Upgrading {
		return nil
	}
	var unseen, running []*api.Step
	for _, step := range j.Steps(api.UpgradeMember) {
		switch {
		case !step.Status.InFlight():
		case step.Status == api.StepWatching, step.Status == api.StepUncertain, now.Sub(step.Watch.IdleSince) >= run.FullReadingEvery:
			return nil
		case step.Status == api.StepRunning && !j.Member(step).Idle():
			running = append(running, step)
		default:
			unseen = append(unseen, step)
		}
	}
	if len(running) > 0 {
		unseen = append(unseen, running[round%len(running)])
	}
	if len(unseen) > mostSpotChecks {
		return nil
	}
	return unseen
}

// waitsForInstances reports whether a cluster was last seen ready, and one of its instances not. Otherwise its own description will do.
func waitsForInstances(m database.Member) bool { return m.Ready() && !m.Idle() }

// stillWaiting reports whether a member that has been read again is at work, or has yet to begin.
func stillWaiting(step *api.Step, was, is database.Member) bool {
	switch {
	case is.Broken(), is.ReplicationEnded():
		return false
	case !is.Ready(), waitsForInstances(was) && !is.Idle():
		return true
	default:
		return was.Idle() && is.Version == was.Version && is.PendingVersion == was.PendingVersion && !is.At(step.To)
	}
}
