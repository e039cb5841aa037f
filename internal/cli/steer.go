package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/handlers"
)

const localRunHelp = "look only among the runs made with --local on this machine"

// steering returns a command about one execution, which is given by its name or its ARN.
func steering(command *cobra.Command, do func(ctx context.Context, b backend, name string) error) *cobra.Command {
	place := addPlaceFlags(command, localRunHelp)
	command.Args = oneArgument("an execution's name, which 'stepup history' lists", true)
	command.RunE = func(command *cobra.Command, args []string) error {
		name, machine := sfn.SplitARN(strings.TrimSpace(args[0]))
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
	return steering(command, func(ctx context.Context, b backend, name string) error {
		if isFleet(ctx, b, name) {
			return a.followFleet(ctx, out, b, name, fleet.Result{})
		}
		return a.follow(ctx, out, b, name)
	})
}

func (a *app) follow(ctx context.Context, out *output, b backend, name string) error {
	progress := a.err.Progress(time.Now)
	closed, err := b.Follow(ctx, name, progress.Show)
	progress.Close()
	switch {
	case errors.Is(err, sfn.ErrUnknown):
		return unknownExecution(name)
	case err != nil:
		return stoppedFollowing(ctx, name, err)
	}
	return out.finish(handlers.ResultOf(closed))
}

func stoppedFollowing(ctx context.Context, name string, err error) error {
	why := rds.Explain(err)
	if ctx.Err() != nil {
		why = errInterrupted.Error()
	}
	return trouble("stopped following %s: %s\nThat neither stops the upgrade nor says anything about it. To follow it again: stepup watch %[1]s", name, why)
}

func unknownExecution(name string) error {
	return usage("there is no execution %s: 'stepup history' lists them. Check the account and the region too", name)
}
