package handlers

import (
	"context"
	"errors"

	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// RequestApproval keeps the execution's token for stepup approve, and sends the plan to those who decide.
func RequestApproval(w *workflow.Workflow) Handler {
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		task, err := readTask(w, payload)
		if err != nil {
			return nil, err
		}
		s := task.State
		approval := store.Approval{Token: task.Token, Plan: s.Proposal(w.Now()), Expires: w.Now().Add(s.Request.ApprovalWait())}
		if err := w.Store.AskApproval(ctx, s.Execution.Name, approval); err != nil {
			return nil, workflow.NamedAs(workflow.Transient, err)
		}
		// A cancel writes its flag and then looks for a token, and this does the reverse, so one sees the other.
		if by, err := w.Store.CancelledBy(ctx, s.Execution.Name); err != nil {
			return nil, workflow.NamedAs(workflow.Transient, err)
		} else if by != "" {
			return nil, workflow.NamedAs(workflow.Withdrawn, errors.New("the run has been cancelled"))
		}
		w.BestEffort(ctx, "send the request for approval", func(ctx context.Context) error {
			return w.Notifier.ApprovalWanted(ctx, approval.Plan, approval.Expires)
		})
		return []byte("{}"), nil
	}
}
