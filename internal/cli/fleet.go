package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
)

const fleetHelp = `FILE is JSON or YAML, or - for standard input. It has a request's fields, without
database, as defaults, and waves:

  {"targetVersion": "15.5", "waves": [
    {"name": "staging", "tags": {"env": "staging"}, "maxConcurrency": 3, "bake": "10m"},
    {"name": "prod", "tags": {"env": "prod"}, "maxConcurrency": 5}]}`

func (a *app) fleet() *cobra.Command {
	command := &cobra.Command{
		Use:   "fleet",
		Short: "Plan and upgrade many databases, in waves",
		Long:  "Plans and upgrades many databases, in waves. Try it without an account: stepup demo fleet\n\n" + fleetHelp,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage("give a command: 'stepup fleet plan FILE' or 'stepup fleet run FILE'")
		},
	}
	command.AddCommand(a.fleetPlan(), a.fleetRun())
	return command
}

func (a *app) fleetPlan() *cobra.Command {
	command := &cobra.Command{
		Use:     "plan FILE",
		Short:   "Plan every database, and group the blockers by cause",
		Long:    "Plans every database of a fleet. It only reads, and needs no deployment.\n\n" + fleetHelp,
		Example: "  stepup fleet plan fleet.yaml",
		Args:    oneArgument("a fleet's file", true),
	}
	addFleetFlags(command)
	deployed := command.Flags().Bool("deployed", false, "plan as the deployed stack would: with its tag, and the pins that it keeps")
	var timeScale float64
	addTimeScaleFlag(command, &timeScale)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		file, err := a.fleetFile(command, args[0])
		if err != nil {
			return err
		}
		account, err := connect(ctx, fleetRegion(file), timeScale)
		if err != nil {
			return err
		}
		memories := account.workflow.Store
		if account.workflow.Policy.RequireTag = *deployed; *deployed {
			memories = nil
			if stack, err := sfn.Connect(ctx, account.config, defaultMachine()); err == nil {
				memories = stack.Store()
			}
		}
		plan, err := account.planFleet(ctx, file, memories)
		if err != nil {
			return err
		}
		out.prose().FleetPlan(plan)
		return out.finishFleet(plan, plan)
	}
	return command
}

// addFleetFlags declares the flags that fleetFile reads.
func addFleetFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.String("to", "", "the default target `version`: 15.5, 15 or latest-minor")
	flags.String("region", "", "the default region (default: yours)")
	flags.Bool("allow-major", false, "consent to major upgrades")
	flags.String("plan-id", "", "refuse if the databases or their targets are no longer those of the plan with this `id`")
}

// fleetFile reads a fleet's file, with the flags that were given in place of its defaults.
func (a *app) fleetFile(command *cobra.Command, path string) (fleet.File, error) {
	var file fleet.File
	data, err := a.readFile(path)
	if err != nil {
		return file, usage("%w", err)
	}
	if err = datafile.Decode(data, &file); err == nil {
		applyRequestFlags(command, &file.Request)
		err = file.Check()
	}
	if err != nil {
		return file, usage("%s: %w", nameOf(path), err)
	}
	return file, nil
}

// fleetRegion is a region for a caller who has none of their own.
func fleetRegion(file fleet.File) string { return cmp.Or(file.Region, file.RegionsOf(0, "")[0]) }

// planFleet makes a fleet's plan, with the pins that memories keeps for it if they can be read. A
// plan without them is still safe: the execution finds that its planId does not hold, and refuses.
func (a *account) planFleet(ctx context.Context, file fleet.File, memories *store.Store) (fleet.Result, error) {
	var memory fleet.Memory
	if memories != nil {
		memory, _ = memories.Memory(ctx, file.Key(a.config.Region))
	}
	return rollout.Workflow{Workflow: a.workflow}.Plan(ctx, file, memory, func(err error, failures int) error {
		if !rds.Classify(err).Transient() || rds.Code(err) == "" || failures > 6 || a.clock.Sleep(ctx, time.Second<<failures) != nil {
			return unreachable(ctx, err)
		}
		return nil
	})
}

// finishFleet shows a fleet's result, after the plan that has been shown, and returns the command's ending.
func (o *output) finishFleet(result, plan fleet.Result) error {
	o.prose().FleetEnding(result, plan)
	if o.markdown {
		o.out.FleetMarkdown(result)
	} else if o.json {
		if err := o.out.JSON(result); err != nil {
			return trouble("cannot write the result: %w", err)
		}
	}
	return exitFor(result.Outcome)
}
