package cli

import "github.com/spf13/cobra"

func (a *app) plan() *cobra.Command {
	command := &cobra.Command{
		Use:     "plan [REQUEST]",
		Short:   "Show what an upgrade would do, and everything in its way",
		Long:    "Shows the plan and its findings. It only reads, and needs no deployment.\n\n" + requestHelp,
		Example: "  stepup plan --database orders --to 15.5\n  stepup plan request.yaml --json",
		Args:    oneArgument("a request's file", false),
	}
	addRequestFlags(command)
	deployed := command.Flags().Bool("deployed", false, "also check for the tag that the deployed stack needs")
	var timeScale float64
	addTimeScaleFlag(command, &timeScale)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		request, err := a.request(command, args)
		if err != nil {
			return err
		}
		account, err := connect(command.Context(), request.Subject("").Region, timeScale)
		if err != nil {
			return err
		}
		account.workflow.Policy.RequireTag = *deployed
		result, err := account.plan(command.Context(), request)
		if err != nil {
			return err
		}
		out.showPlan(result)
		return out.finish(result)
	}
	return command
}
