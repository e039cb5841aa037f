package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/plan"
	"github.com/stepup-rds/stepup/internal/run"
)

func (a *app) approve() *cobra.Command {
	var reject bool
	var planID string
	command := &cobra.Command{
		Use:   "approve NAME",
		Short: "Approve, or reject, the plan that an execution is waiting on",
		Long:  "Answers an execution's request for approval. A yes holds for that plan alone, and the\nresult records who gave it.",
	}
	command.Flags().BoolVar(&reject, "reject", false, "say no, which ends the run as cancelled")
	command.Flags().StringVar(&planID, "plan-id", "", "answer only if the waiting plan has this `id`")
	return steering(command, func(ctx context.Context, b backend, name string) error {
		approval, asked, err := approvalOf(ctx, b, name)
		switch {
		case err != nil:
			return trouble("%s", rds.Explain(err))
		case !asked:
			return notAsked(ctx, b, name)
		case planID != "" && planID != approval.Plan.PlanID:
			return exitError{exitRefused, fmt.Errorf("%s is waiting on the plan %s, not %s: review that one first", name, approval.Plan.PlanID, planID)}
		}
		err = decide(ctx, b, name, approval, !reject)
		if errors.Is(err, store.ErrConflict) {
			return exitError{exitRefused, fmt.Errorf("%s is no longer waiting: it has been answered, has expired or has ended. See 'stepup watch %[1]s'", name)}
		} else if err != nil {
			return trouble("cannot answer: %s", rds.Explain(err))
		}
		answer := "Approved"
		if reject {
			answer = "Rejected"
		}
		a.out.Plan(approval.Plan)
		a.out.Line(fmt.Sprintf("%s plan %s. To follow the run: stepup watch %s", answer, approval.Plan.PlanID, plan.ShellWord(name)))
		return nil
	})
}

// approvalOf returns a run's request for approval. A run says that it is waiting a moment before its
// token is stored, and a script can answer within that moment.
func approvalOf(ctx context.Context, b backend, name string) (store.Approval, bool, error) {
	const looks, every = 50, 200 * time.Millisecond
	for look := 1; ; look++ {
		approval, asked, err := b.Store().Approval(ctx, name)
		if err != nil || asked || look == looks {
			return approval, asked, err
		}
		if stored, _ := b.Store().Run(ctx, name); stored.State == nil || stored.State.Phase != run.AwaitingApproval {
			return approval, false, nil
		}
		if err := sfn.Pause(ctx, every); err != nil {
			return approval, false, err
		}
	}
}

// notAsked tells a wrong name from a run that wants no approval, or not yet.
func notAsked(ctx context.Context, b backend, name string) error {
	running, _ := b.Running(ctx, name)
	if stored, err := b.Store().Run(ctx, name); err == nil && !running && stored == (store.Run{}) {
		return unknownExecution(name)
	}
	return exitError{exitRefused, fmt.Errorf("%s has not asked for approval: 'stepup watch %[1]s' shows where it stands", name)}
}

// decide answers an open request for approval. One that is closed gives store.ErrConflict.
func decide(ctx context.Context, b backend, name string, approval store.Approval, approved bool) error {
	if running, err := b.Running(ctx, name); err == nil && !running {
		return store.ErrConflict
	}
	by, err := b.Whoami(ctx)
	if err != nil {
		return err
	}
	return b.Decide(ctx, approval.Token, api.Decision{Approved: approved, PlanID: approval.Plan.PlanID, By: by, At: time.Now().UTC()})
}
