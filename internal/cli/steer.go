package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/execution"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/store"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

const localRunHelp = "look only among the runs made with --local on this machine"

// steering returns a command about one execution, which is given by its name or its ARN.
func steering(command *cobra.Command, do func(ctx context.Context, b backend, name string) error) *cobra.Command {
	place := addPlaceFlags(command, localRunHelp)
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		name, machine := execution.SplitARN(strings.TrimSpace(args[0]))
		if name == "" {
			return usage("the execution's name is empty: 'stepup history' lists them")
		}
		place.machine = cmp.Or(machine, place.machine)
		b, err := place.backendOf(command.Context(), name)
		if err != nil {
			return err
		}
		return do(command.Context(), b, name)
	}
	return command
}

func (a *app) watch() *cobra.Command {
	command := &cobra.Command{
		Use:   "watch NAME",
		Short: "Follow an execution to its end, and exit as it did",
		Long:  "Follows an execution and shows its result. It can be stopped and repeated at will:\nthe upgrade does not depend on it.",
	}
	out := a.addOutputFlags(command)
	return steering(command, func(ctx context.Context, b backend, name string) error { return a.follow(ctx, out, b, name) })
}

func (a *app) follow(ctx context.Context, out *output, b backend, name string) error {
	progress := a.err.Progress(time.Now)
	result, err := b.Follow(ctx, name, progress.Show)
	progress.Close()
	switch {
	case errors.Is(err, execution.ErrUnknown):
		return unknownExecution(name)
	case err != nil:
		return trouble("stopped following %s: %s\nThat says nothing about the upgrade, which goes on. To follow it again: stepup watch %[1]s", name, rdsclient.Explain(err))
	}
	return out.finish(result)
}

func unknownExecution(name string) error {
	return usage("there is no execution %s: 'stepup history' lists them. Check the account and the region too", name)
}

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
		approval, asked, err := b.Store().Approval(ctx, name)
		switch {
		case err != nil:
			return trouble("%s", rdsclient.Explain(err))
		case !asked:
			return usage("%s has not asked for approval: 'stepup watch %[1]s' shows where it stands", name)
		case planID != "" && planID != approval.Plan.PlanID:
			return exitError{exitRefused, fmt.Errorf("%s is waiting on the plan %s, not %s: review that one first", name, approval.Plan.PlanID, planID)}
		}
		err = decide(ctx, b, name, approval, !reject)
		if errors.Is(err, store.ErrConflict) {
			return exitError{exitRefused, fmt.Errorf("%s is no longer waiting: it has been answered, has expired or has ended. See 'stepup watch %[1]s'", name)}
		} else if err != nil {
			return trouble("cannot answer: %s", rdsclient.Explain(err))
		}
		a.out.Plan(approval.Plan)
		a.out.Line(fmt.Sprintf("%s plan %s. To follow the run: stepup watch %s", map[bool]string{false: "Approved", true: "Rejected"}[reject], approval.Plan.PlanID, name))
		return nil
	})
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
	return b.Decide(ctx, approval.Token, upgrade.Decision{Approved: approved, PlanID: approval.Plan.PlanID, By: by, At: time.Now().UTC()})
}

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
		if running, err := b.Running(ctx, name); err != nil && rdsclient.Code(err) != "ExecutionDoesNotExist" {
			return trouble("%s", rdsclient.Explain(err))
		} else if !running {
			return a.follow(ctx, out, b, name)
		}
		if err := askToStop(ctx, b, name); err != nil {
			return trouble("cannot cancel %s, so it goes on: %s", name, rdsclient.Explain(err))
		}
		a.err.Aside("Asked " + name + " to stop. What RDS has accepted is watched to its end.")
		if detach {
			return nil
		}
		return a.follow(ctx, out, b, name)
	})
}

// askToStop sets the flag, and wakes a run that is waiting for approval so that it sees it.
func askToStop(ctx context.Context, b backend, name string) error {
	by, err := b.Whoami(ctx)
	if err != nil {
		return err
	}
	if err := b.Store().Cancel(ctx, name, by); err != nil {
		return err
	}
	// Someone who may cancel need not be allowed to answer. The flag then ends the run when its wait does.
	if approval, asked, _ := b.Store().Approval(ctx, name); asked {
		_ = decide(ctx, b, name, approval, false)
	}
	return nil
}
