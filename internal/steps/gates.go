package steps

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

// checkGates adds what can be said of the stack's policy and the request's gates at planning.
func (w *Workflow) checkGates(ctx context.Context, s *run.State) {
	if w.Policy.RequireTag {
		s.Findings.Add(plan.Unmanaged(s.Database, s.Plan)...)
	}
	if len(s.Plan.Steps) == 0 {
		return
	}
	s.Findings.Add(plan.Timing(s.Request, s.Database, s.StartedAt)...)
	// An alarm may clear while the run stands at another gate.
	severity := api.Blocker
	if _, closed := progress.Closed(s, w.Now()); closed || s.Request.Approval && s.Approval == nil || s.Request.Strategy == api.BlueGreen {
		severity = api.Warning
	}
	alarms, err := w.RDS.Alarms(ctx, s.Database.Region, s.Request.Alarms)
	if s.Findings.Add(plan.Alarms(alarms, severity)...); err != nil {
		s.Findings.Add(skipped(s.Database.ID, "the alarms, without which no hop begins", err))
	}
}

// checkAlarms lets a hop begin only while every alarm is OK.
func (w *Workflow) checkAlarms(ctx context.Context, s *run.State) (bool, error) {
	if progress.Begun(s) || !progress.Gated(s) {
		return true, nil
	}
	alarms, err := w.RDS.Alarms(ctx, s.Database.Region, s.Request.Alarms)
	raised := plan.Alarms(alarms, api.Blocker)
	s.Findings = append(s.Findings.Without(raised), raised...) // what was a warning in the plan
	return true, err
}

// endHop reports the alarms after a hop, and moves on.
func (w *Workflow) endHop(ctx context.Context, s *run.State) run.Stage {
	if s.Hop > 0 {
		alarms, err := w.RDS.Alarms(ctx, s.Database.Region, s.Request.Alarms)
		if err != nil {
			s.Findings.Add(skipped(s.Database.ID, "the alarms after the hop", err))
		}
		for i := range alarms {
			alarms[i].AfterHop = s.Hop
		}
		s.Alarms = append(s.Alarms, alarms...)
		s.Findings.Add(plan.Alarms(alarms, api.Warning)...)
	}
	return progress.Advance(s)
}

// RequestApproval keeps the execution's token for stepup approve, and sends the plan to those who decide.
func (w *Workflow) RequestApproval(ctx context.Context, payload []byte) ([]byte, error) {
	var input struct {
		State json.RawMessage `json:"state"`
		Token string          `json:"token"`
	}
	if err := json.Unmarshal(payload, &input); err != nil {
		return nil, named(Fatal, err)
	}
	s, err := decodeState(input.State)
	if err != nil {
		return nil, err
	}
	s.Request.DryRun = true
	approval := store.Approval{Token: input.Token, Plan: progress.Conclude(s, w.Now()), Expires: w.Now().Add(s.Request.ApprovalWait())}
	if err := w.Store.AskApproval(ctx, s.Execution.Name, approval); err != nil {
		return nil, named(Transient, err)
	}
	// A cancel writes its flag and then looks for a token, and this does the reverse, so one sees the other.
	if by, err := w.Store.CancelledBy(ctx, s.Execution.Name); err != nil {
		return nil, named(Transient, err)
	} else if by != "" {
		return nil, named(Withdrawn, errors.New("the run has been cancelled"))
	}
	w.BestEffort(ctx, "send the request for approval", func(ctx context.Context) error {
		return w.Notifier.ApprovalWanted(ctx, approval.Plan, approval.Expires)
	})
	return []byte("{}"), nil
}
