package steps

import (
	"context"

	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// PollStatus reads every member, and the events and logs of those whose description leaves a doubt.
func (w *Workflow) PollStatus(ctx context.Context, s *upgrade.State) (upgrade.Stage, error) {
	next := upgrade.ToPoll
	switch err := w.refresh(ctx, s); {
	case err == nil:
		evidence := map[string]progress.Evidence{}
		for _, step := range s.Steps(upgrade.UpgradeMember) {
			if progress.NeedsEvidence(s, step) {
				evidence[step.Member.ARN] = w.evidence(ctx, s, step)
			}
		}
		progress.Observe(s, evidence, w.Now())
		next, s.Waiting = progress.Next(s), ""
	case rdsclient.Classify(err).Passing() && progress.MayStayBlind(s, w.Now()): // a failed poll is not a failed upgrade
		s.Waiting = "cannot read the database: " + rdsclient.Explain(err)
	default:
		return "", err
	}
	if next != upgrade.ToLogs && progress.Overdue(s, w.Now()) {
		return upgrade.ToLogs, nil
	}
	return next, nil
}
