package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/cli/display"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
)

func (a *app) fleetRun() *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Show the fleet's plan, ask, and carry it out wave by wave",
		Long: "Shows the plan, asks, starts an execution of the deployed fleet workflow and follows it.\n" +
			"With --local the same workflow runs in this process, and needs no deployment.\n" +
			"After a halt, running the same file again carries on.\n\n" + fleetHelp,
		Example: "  stepup fleet run fleet.yaml\n  stepup fleet run fleet.yaml --local --yes",
		Args:    oneArgument("a fleet's file", true),
	}
	addFleetFlags(command)
	options := addRunFlags(command)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		file, err := a.fleetFile(command, args[0])
		if err = cmp.Or(err, a.checkRun(options, file.DryRun, args, "stepup fleet plan")); err != nil {
			return err
		}
		return a.carryOutFleet(command.Context(), out, file, *options)
	}
	return command
}

func (a *app) carryOutFleet(ctx context.Context, out *output, file fleet.File, options runOptions) error {
	account, err := connect(ctx, cmp.Or(fleetRegion(file), sfn.RegionOf(options.machine)), options.timeScale)
	if err != nil {
		return err
	}
	// What runs is what was shown, wherever the stack is.
	file.Region = cmp.Or(file.Region, account.config.Region)
	memories := account.workflow.Store
	var stack *sfn.Client
	if account.workflow.Policy.RequireTag = !options.local; !options.local {
		if stack, err = options.stack(ctx, account.config); err != nil {
			return err
		} else if err := stack.Fleets().Deployed(ctx); err != nil && !file.DryRun {
			return trouble("%w", err)
		}
		memories = stack.Store()
	}
	plan, err := account.planFleet(ctx, file, memories)
	if err != nil {
		return err
	}
	out.detached = options.detach
	out.prose().FleetPlan(plan)
	// A script that detaches expects a name to watch, even where there is nothing to do.
	worthStarting := plan.Outcome == api.Planned || plan.WouldHalt() || options.detach && plan.Outcome == api.Unchanged
	if !worthStarting || file.DryRun {
		return out.finishFleet(plan, plan)
	}
	if !options.yes && !a.confirm(ctx) {
		plan.Outcome, plan.Summary = api.Cancelled, "No database was modified."
		return out.finishFleet(plan, plan)
	}

	file.PlanID = plan.PlanID
	input, err := json.Marshal(file)
	if err != nil {
		return trouble("%w", err)
	}
	name := local.NewFleetName(file, account.clock.Now())
	if !options.local {
		if err := stack.Fleets().Start(ctx, name, input); err != nil {
			return trouble("%w", err)
		}
		if a.err.Line("Started " + name); options.detach {
			return out.started(name)
		}
		return a.followFleet(ctx, out, stack, name, plan)
	}
	leave, err := account.attend(ctx, name)
	if err != nil {
		return err
	}
	defer leave()
	a.err.Line("Started " + name)
	runner := local.NewFleetRunner(account.runner, account.workflow)
	runner.Attend = account.files.Attend
	return a.runFleetLocally(ctx, out, runner, name, input, plan)
}

func (a *app) runFleetLocally(ctx context.Context, out *output, runner local.FleetRunner, name string, input []byte, plan fleet.Result) error {
	progress, view := a.err.FleetProgress(runner.Children.Clock.Now), rollout.View{Store: runner.Children.Store, Name: name}
	var looking sync.Mutex
	look := func() {
		looking.Lock()
		defer looking.Unlock()
		if run, entries, err := view.Look(context.WithoutCancel(ctx)); run != nil && err == nil {
			progress.Show(run.Result(entries))
		}
	}
	runner.Observe = func(t asl.Transition) {
		if t.State == "Another database?" || t.State == "Bake" {
			look()
		}
	}
	stop := display.Every(time.Minute, look) // for the heartbeat
	ending, err := runner.Run(ctx, name, input)
	stop()
	look()
	progress.Close()
	if err != nil {
		return exitError{exitUnfinished, fmt.Errorf("the fleet ended without a result, so the state of its databases is unknown: %w\nRun the same file again", err)}
	}
	return out.finishFleet(ending.Result, plan)
}

// demoFleet runs a scenario whose request is a fleet's file.
func (a *app) demoFleet(ctx context.Context, out *output, scenario simulator.Scenario, name, engines string) error {
	file, err := fleet.Parse(scenario.Request)
	if err != nil {
		return usage("the request of %s: %w", name, err)
	}
	world, preview, err := stageDemo(ctx, out, scenario, name, engines)
	if err != nil {
		return err
	}
	defer world.RDS.Close()
	plan, err := preview.Fleet().Workflow.Plan(ctx, file, fleet.Memory{}, func(err error, _ int) error { return err })
	if err == nil {
		out.prose().FleetPlan(plan)
	}
	return a.runFleetLocally(ctx, out, world.Fleet(), "demo", scenario.Request, plan)
}
