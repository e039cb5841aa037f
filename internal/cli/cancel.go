package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/workflow"
)

func (a *app) cancel() *cobra.Command {
	var detach bool
	command := &cobra.Command{
		Use:   "cancel NAME",
		Short: "Stop an execution at its next safe point",
		Long: "Asks an execution to start nothing more. RDS cannot stop an upgrade that it has\n" +
			"accepted, so the run watches that to its end. This command follows it, says what\nstands, and exits as the run did.",
	}
	command.Flags().BoolVar(&detach, "detach", false, "ask, and do not follow")
	out := a.addOutputFlags(command)
	return steering(command, func(ctx context.Context, b backend, name string) error {
		if isFleet(ctx, b, name) {
			return a.cancelFleet(ctx, out, b, name, detach)
		}
		if running, err := b.Running(ctx, name); err != nil && rds.Code(err) != "ExecutionDoesNotExist" {
			return trouble("%s", rds.Explain(err))
		} else if !running {
			return a.follow(ctx, out, b, name)
		}
		if err := a.askToStop(ctx, b, name); err != nil {
			return trouble("cannot cancel %s, so it goes on: %s", name, rds.Explain(err))
		}
		a.err.Aside("Asked " + name + " to stop. Operations that RDS has already accepted are monitored until they end.")
		if detach {
			return out.started(name)
		}
		return a.follow(ctx, out, b, name)
	})
}

// askToStop sets the flag, and wakes a run that is waiting for approval so that it sees it.
func (a *app) askToStop(ctx context.Context, b backend, name string) error {
	by, err := b.Whoami(ctx)
	if err != nil {
		return err
	}
	if err := b.Store().Cancel(ctx, name, by); err != nil {
		return err
	}
	if err := wake(ctx, b, name); err != nil && !errors.Is(err, store.ErrConflict) {
		a.err.Aside("If " + name + " is waiting, it stops only when its wait for approval ends: " + rds.Explain(err))
	}
	return nil
}

// wake rejects a run's request for approval. Someone who may cancel and not answer withdraws it instead.
func wake(ctx context.Context, b backend, name string) error {
	approval, asked, err := b.Store().Approval(ctx, name)
	if err != nil || !asked {
		return err
	}
	err = decide(ctx, b, name, approval, false)
	if stack, deployed := b.(*sfn.Client); deployed && rds.Classify(err) == rds.Denied {
		return stack.FailApproval(ctx, approval.Token, workflow.Withdrawn)
	}
	return err
}
