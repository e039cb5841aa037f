package inplace

import (
	"context"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// Poll reads the members that are being upgraded, and the events and logs of those whose description
// leaves a doubt. Whenever a step may have ended, it reads every member.
func Poll(ctx context.Context, w *workflow.Workflow, s *run.State) (run.Phase, error) {
	j, phase := s.Job(), run.Upgrading
	evidence, err := spotCheck(ctx, w, j, s.Pace.Rounds)
	if err == nil && evidence == nil {
		evidence, err = readAll(ctx, w, j)
	}
	switch {
	case err == nil:
		observe(j, evidence, w.Now())
		phase, j.Waiting = next(j), ""
	case rds.Classify(err).Transient() && w.Now().Sub(j.ReadAt) < run.MidHopPatience: // a failed poll is not a failed upgrade
		j.Waiting = "cannot read the database: " + rds.Explain(err)
		s.NoteDelay(time.Duration(s.Pace.WaitSeconds) * time.Second)
	default:
		return "", err
	}
	if overdue := s.Overdue(w.Now()); phase != run.ReadingLogs && overdue != nil {
		j.Findings.Add(overdue...)
		return run.ReadingLogs, nil
	}
	return phase, nil
}

func readAll(ctx context.Context, w *workflow.Workflow, j *run.Job) (map[string]workflow.Evidence, error) {
	if err := w.Refresh(ctx, j); err != nil {
		return nil, err
	}
	evidence := map[string]workflow.Evidence{}
	for _, step := range j.Steps(api.UpgradeMember) {
		if needsEvidence(j, step) {
			evidence[step.Member.ARN] = evidenceOf(ctx, w, j, step)
		}
	}
	return evidence, nil
}

// spotCheck reads only as much as shows that there is nothing to do but wait. It returns nil if that cannot be shown.
func spotCheck(ctx context.Context, w *workflow.Workflow, j *run.Job, round int) (map[string]workflow.Evidence, error) {
	steps := toSpotCheck(j, round, w.Now())
	if len(steps) == 0 {
		return nil, nil
	}
	evidence := map[string]workflow.Evidence{}
	for i, step := range steps {
		was := j.Member(step)
		m, err := w.RDS.ReadAgain(ctx, was, waitsForInstances(was))
		if err != nil && rds.Classify(err).Transient() {
			return nil, err
		} else if err != nil || !stillWaiting(step, was, m) {
			return nil, nil //nolint:nilerr // the full reading knows what a missing member means
		}
		j.Database.Update(m)
		if i == round%len(steps) && needsEvidence(j, step) {
			if evidence[m.ARN] = evidenceOf(ctx, w, j, step); evidence[m.ARN].Failed {
				return nil, nil
			}
		}
	}
	return evidence, nil
}

func evidenceOf(ctx context.Context, w *workflow.Workflow, j *run.Job, step *api.Step) workflow.Evidence {
	return w.ReadAttempt(ctx, j.Member(step), step.Watch.After).Evidence()
}
