package progress

import (
	"time"

	"github.com/stepup-rds/stepup/internal/upgrade"
)

// No modify call has an idempotency token, and a handler can die after its call or run twice. What
// follows keeps a run from taking such a call's effects for someone else's.

// MayHaveRepeated reports whether a refusal is worth watching once, as perhaps that of a repeat: the
// member has just turned busy, or holds a queued target, which looks the same once it has been applied.
func MayHaveRepeated(s *upgrade.State, step *upgrade.Step) bool {
	m := s.Member(step)
	return !step.Watch.Rewatched && (!m.Idle() || step.Watch.Watched && m.Awaits(step.To))
}

// Rewatch watches a step whose call was refused, in case an earlier one got through.
func Rewatch(s *upgrade.State, step *upgrade.Step, now time.Time) {
	step.Watch.Rewatched = true
	Launch(s, step, upgrade.StepWatching, now)
}

// BackToGates takes back a hop that has not begun. The next plan knows nothing of this one's calls,
// so one that RDS refused as busy is watched first.
func BackToGates(s *upgrade.State, step *upgrade.Step, now time.Time) {
	if step.Watch.Refusal != "" && !step.Watch.Rewatched {
		Rewatch(s, step, now)
	} else {
		s.Prepared = false
	}
}

// NoteSent counts the database as changed if a due step's member has stirred since an earlier
// reading. This run's own call may have done that, from an invocation that died or ran twice.
func NoteSent(s *upgrade.State, before upgrade.Database, now time.Time) {
	for _, step := range s.Steps(upgrade.UpgradeMember) {
		was, _ := before.Member(step.Member.ARN)
		is := s.Member(step)
		if Due(s, step) && (is.Awaits(step.To) && !was.Awaits(step.To) || is.Upgrading() && !was.Upgrading() || is.Broken() && !was.Broken()) {
			s.MarkChanged(now)
		}
	}
}
