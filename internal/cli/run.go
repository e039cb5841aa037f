package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
)

type runOptions struct {
	*place
	yes, detach bool
	timeScale   float64
}

func (a *app) run() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [REQUEST]",
		Short: "Show the plan, ask, and carry it out",
		Long: "Shows the plan, asks, starts an execution of the deployed workflow and follows it.\n" +
			"With --local the same workflow runs in this process, and needs no deployment.\n\n" + requestHelp,
		Example: "  stepup run --database orders --to 15.5\n  stepup run request.yaml --local --yes",
		Args:    oneArgument("a request's file", false),
	}
	addRequestFlags(command)
	options := addRunFlags(command)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		request, err := a.request(command, args)
		if err = cmp.Or(err, a.checkRun(options, request.DryRun, args, "stepup plan")); err != nil {
			return err
		}
		return a.carryOut(command.Context(), out, request, *options)
	}
	return command
}

func addRunFlags(command *cobra.Command) *runOptions {
	options := &runOptions{}
	options.place = addPlaceFlags(command, "run the workflow in this process, with your credentials")
	command.Flags().BoolVarP(&options.yes, "yes", "y", false, "do not ask; required without a terminal")
	command.Flags().BoolVar(&options.detach, "detach", false, "print the execution's name once it has started, and do not follow it")
	addTimeScaleFlag(command, &options.timeScale)
	return options
}

func (a *app) hasTerminal() bool { return term.IsTerminal(int(a.in.Fd())) }

// checkRun refuses flags that do not go together, and a run that would have to ask and cannot.
func (a *app) checkRun(options *runOptions, dryRun bool, args []string, planCommand string) error {
	switch err := cmp.Or(checkTimeScale(options.timeScale), options.check()); {
	case err != nil:
		return err
	case options.timeScale != 1 && !options.local:
		return usage("--time-scale needs --local: a deployed workflow runs in real time")
	case options.detach && options.local:
		return usage("--detach needs the deployed workflow: a local run ends with this process")
	case !options.yes && !dryRun && (!a.hasTerminal() || slices.Contains(args, "-")):
		return usage("there is no terminal to ask on: review the plan with '%s', and add --yes", planCommand)
	}
	return nil
}

func (a *app) carryOut(ctx context.Context, out *output, request api.Request, options runOptions) error {
	account, err := connect(ctx, cmp.Or(request.Subject("").Region, sfn.RegionOf(options.machine)), options.timeScale)
	if err != nil {
		return err
	}
	account.workflow.Policy.RequireTag = !options.local
	if !options.local && !request.Upgrades() { // the record of the upgrade, and the way into the database, are the stack's
		stack, err := options.stack(ctx, account.config)
		if err != nil {
			return err
		}
		account.workflow.Store, account.workflow.SQL = stack.Store(), nil
	}
	plan, err := account.plan(ctx, request)
	if err != nil {
		return err
	}
	out.detached = options.detach
	out.showPlan(plan)
	// A script that detaches expects a name to watch, even where there is nothing to do.
	worthStarting := plan.Outcome == api.Planned || options.detach && plan.Outcome == api.Unchanged
	if !worthStarting || request.DryRun {
		return out.finish(plan)
	}
	var stack *sfn.Client
	if !options.local {
		if stack, err = options.stack(ctx, account.config); err != nil {
			return err
		} else if err := stack.Deployed(ctx); err != nil {
			return trouble("%w", err)
		}
	}
	if !options.yes && !a.confirm(ctx) {
		plan.Outcome, plan.Summary = api.Cancelled, "No database was modified."
		return out.finish(plan)
	}

	// What runs is what was shown, wherever the stack is.
	request.PlanID, request.Region = plan.PlanID, request.Subject(account.config.Region).Region
	input, err := json.Marshal(request)
	if err != nil {
		return trouble("%w", err)
	}
	name := local.NewName(request, account.clock.Now())
	if !options.local {
		return a.runDeployed(ctx, out, stack, name, input)
	}
	leave, err := account.attend(ctx, name)
	if err != nil {
		return err
	}
	defer leave()
	a.err.Line("Started " + name)
	return a.runLocal(ctx, out, account.runner, name, input)
}

// attend shows a local execution as running, until leave is called.
func (a *account) attend(ctx context.Context, name string) (leave func(), err error) {
	if leave, err = a.files.Attend(local.ExecutionID(name)); err != nil {
		return nil, trouble("cannot keep the run's lock and result: %w\nSet STEPUP_STATE_DIR to a folder that you can write to", err)
	}
	thisMachine{a.files}.recordKilled(ctx)
	return leave, nil
}

func (a *app) runDeployed(ctx context.Context, out *output, stack *sfn.Client, name string, input []byte) error {
	if err := stack.Start(ctx, name, input); err != nil {
		return trouble("%w", err)
	}
	a.err.Line("Started " + name)
	if out.detached {
		return out.started(name)
	}
	return a.follow(ctx, out, stack, name)
}

// confirm asks on the terminal. Only "yes" or "y" goes on.
func (a *app) confirm(ctx context.Context) bool {
	a.err.Prompt("Go ahead? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		answer <- line
	}()
	var said string
	select {
	case said = <-answer:
	case <-ctx.Done():
	}
	if !strings.HasSuffix(said, "\n") { // Ctrl-C and Ctrl-D leave the cursor after the question
		a.err.Line("")
	}
	a.err.Line("")
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(said)))
}

func (a *app) runLocal(ctx context.Context, out *output, runner local.Runner, name string, input []byte) error {
	progress := a.err.Progress(runner.Clock.Now)
	runner.Observe = func(t asl.Transition) { progress.Show(t.Input) }
	ending, err := runner.Run(ctx, name, input)
	progress.Close()
	if err != nil {
		return exitError{exitUnfinished, fmt.Errorf("the run ended without a result, so the state of the database is unknown: %w\nRun the same request again", err)}
	}
	return out.finish(ending.Result)
}
