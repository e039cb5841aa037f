package cli

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
)

func (a *app) demo() *cobra.Command {
	var list bool
	command := &cobra.Command{
		Use:   "demo [SCENARIO]",
		Short: "Run the whole workflow against a simulated RDS; needs no account",
		Long: "Runs the real workflow against a simulated RDS, on a virtual clock. It reads none of\n" +
			"your AWS settings. SCENARIO is a built-in one (see --list) or a file.\n" +
			"A real server stands behind each database that the scenario makes live.",
		Args:      oneArgument("a scenario", false),
		ValidArgs: scenarios.Names(),
	}
	command.Flags().BoolVar(&list, "list", false, "list the built-in scenarios")
	engines := addEnginesFlag(command)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if list && (out.markdown || len(args) > 0) {
			return usage("--list takes no scenario, and no other flag than --json")
		} else if list {
			return a.listScenarios(out)
		}
		debug.SetGCPercent(800) // hours of polling in a second make much garbage, and keep none
		name := append(args, "global-minor")[0]
		scenario, err := a.scenario(name)
		if err != nil {
			return err
		}
		if fleet.IsFile(scenario.Request) {
			return a.demoFleet(command.Context(), out, scenario, name, *engines)
		}
		request, err := api.ParseRequest(scenario.Request)
		if err != nil {
			return usage("the request of %s: %w", name, err)
		}
		world, preview, err := stageDemo(command.Context(), out, scenario, name, *engines)
		if err != nil {
			return err
		}
		defer world.RDS.Close()
		if plan, err := handlers.Plan(command.Context(), preview.Workflow, request); err == nil {
			for _, version := range plan.Route {
				if err := world.RDS.CheckInstalled(plan.Database, version); err != nil {
					return notStarted(command.Context(), name, err)
				}
			}
			out.showPlan(plan)
		}
		return a.runLocal(command.Context(), out, world.Runner, "demo", scenario.Request)
	}
	return command
}

// stageDemo announces a scenario and builds it twice. The preview has a world of its own, so that
// it uses up none of the scenario's faults.
func stageDemo(ctx context.Context, out *output, scenario simulator.Scenario, name, engines string) (world, preview *local.World, err error) {
	if preview, err = local.NewWorld(scenario); err != nil {
		return nil, nil, notStarted(ctx, name, err)
	}
	if !scenario.IsLive() {
		out.prose().Aside("Simulated RDS, virtual clock. " + scenario.Description)
		world, _ = local.NewWorld(scenario) // it has just been built once
		return world, preview, nil
	}
	if world, err = local.StartWorld(ctx, scenario, serversFor(name, engines)); err != nil {
		return nil, nil, notStarted(ctx, name, err)
	}
	out.prose().Aside("Simulated RDS with real servers, simulated time. " + scenario.Description)
	preview.Workflow.Inspector = world.Workflow.Inspector // the secret leads to the real server
	return world, preview, nil
}

// scenario loads a built-in scenario, or else a file.
func (a *app) scenario(name string) (simulator.Scenario, error) {
	read := a.readFile
	if slices.Contains(scenarios.Names(), name) {
		read = scenarios.Read
	} else if _, err := os.Stat(name); err != nil && name != "-" {
		return simulator.Scenario{}, usage("%s is neither a file nor a built-in scenario. Those are: %s", name, strings.Join(scenarios.Names(), ", "))
	}
	data, err := read(name)
	if err != nil {
		return simulator.Scenario{}, usage("%w", err)
	}
	scenario, err := simulator.Parse(data)
	if err != nil {
		return scenario, usage("%s: %w", nameOf(name), err)
	}
	return scenario, nil
}

func (a *app) listScenarios(out *output) error {
	type entry struct {
		Name        string `json:"name"`
		Outcome     string `json:"outcome"`
		Description string `json:"description"`
	}
	var entries []entry
	for _, name := range scenarios.Names() {
		scenario, err := a.scenario(name)
		if err != nil {
			return err
		}
		entries = append(entries, entry{name, scenario.Expect.Outcome, strings.TrimSpace(scenario.Description)})
	}
	if out.json {
		return a.out.JSON(entries)
	}
	for _, e := range entries {
		a.out.Entry(fmt.Sprintf("%s (%s)", e.Name, e.Outcome), e.Description)
	}
	return nil
}
