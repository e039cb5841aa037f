package progress

import (
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/run"
)

// NextClaim returns the claim for a step's call.
func NextClaim(s *run.State, step *api.Step, now time.Time) run.Claim {
	return run.Claim{Number: s.Claimed + 1, Member: step.Member.ARN, At: now}
}

// Recall takes up the claims that the state knows nothing of, and reports whether there are any. An
// invocation that died, or that runs beside this one, has made them, so their calls are watched like
// any that went unanswered.
func Recall(s *run.State, claims []run.Claim, now time.Time) (recalled bool) {
	for _, claim := range claims {
		if claim.Number <= s.Claimed {
			continue
		}
		s.Claimed, recalled = claim.Number, true
		for _, step := range s.Steps(api.UpgradeMember) {
			if step.Member.ARN != claim.Member || step.Status != api.StepPlanned {
				continue
			}
			if step.Watch.Watched && !InFlight(s) { // it may die every time
				Await(s, step.Member.ID, "the function that sends the upgrade of "+step.Member.ID+" does not return", now)
			}
			Launch(s, step, api.StepUncertain, claim.At)
		}
	}
	return recalled
}
