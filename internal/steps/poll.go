package steps

import (
	"context"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// PollStatus reads every member, and the events and logs of those whose description leaves a doubt.
func (w *Workflow) PollStatus(ctx context.Context, s *run.State) (run.Stage, error) {
	next := run.ToPoll
	switch err := w.refresh(ctx, s); {
	case err == nil:
		evidence := map[string]progress.Evidence{}
		for _, step := range s.Steps(api.UpgradeMember) {
			if progress.NeedsEvidence(s, step) {
				evidence[step.Member.ARN] = w.evidence(ctx, s, step)
			}
		}
		progress.Observe(s, evidence, w.Now())
		next, s.Waiting = progress.Next(s), ""
	case rds.Classify(err).Transient() && progress.MayStayBlind(s, w.Now()): // a failed poll is not a failed upgrade
		s.Waiting = "cannot read the database: " + rds.Explain(err)
	default:
		return "", err
	}
	if next != run.ToLogs && progress.Overdue(s, w.Now()) {
		return run.ToLogs, nil
	}
	return next, nil
}
