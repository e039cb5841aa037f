package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
)

func (a *app) revert() *cobra.Command {
	command := &cobra.Command{
		Use:   "revert [REQUEST]",
		Short: "Go back to the version before the last upgrade",
		Long: "Shows the plan, with the outage and what would be lost, asks, and gives the database's name\n" +
			"back to the old version. After an upgrade with wayBack it loses nothing, or refuses.\n" +
			"Otherwise it needs --accept-lost-writes. The upgraded database is kept under another name.\n" +
			"REQUEST is a file with further fields, such as a window.",
		Example: "  stepup revert --database orders --dry-run\n  stepup revert --database orders --local --accept-lost-writes",
	}
	command.Flags().Bool("accept-lost-writes", false, "consent to losing the writes that the plan names")
	return a.aboutWayBack(command, api.WayBackOptions{Revert: true})
}

func (a *app) keep() *cobra.Command {
	return a.aboutWayBack(&cobra.Command{
		Use:   "keep [REQUEST]",
		Short: "Stay on the new version, and remove the way back's replication",
		Long: "Gives up the way back of an upgrade with wayBack now, and removes its replication from\n" +
			"production and from old blue. Old blue itself is kept.",
		Example: "  stepup keep --database orders",
	}, api.WayBackOptions{Keep: true})
}

// aboutWayBack makes a command that is run for a request with some fields implied.
func (a *app) aboutWayBack(command *cobra.Command, implied api.WayBackOptions) *cobra.Command {
	command.Args = oneArgument("a request's file", false)
	flags := command.Flags()
	flags.String("database", "", "identifier or ARN of a cluster or an instance")
	flags.String("region", "", "the database's region (default: yours)")
	flags.String("role-arn", "", "the `role` through which the upgrade reached another account")
	flags.String("plan-id", "", "refuse if the plan is no longer the one with this `id`")
	flags.Bool("dry-run", false, "only show the plan")
	options := addRunFlags(command)
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		request, err := a.requestFrom(api.Request{WayBackOptions: implied}, command, args)
		// Giving up a way back causes no outage, and the command is the decision.
		options.yes = options.yes || implied.Keep && !a.hasTerminal()
		if err = cmp.Or(err, a.checkRun(options, request.DryRun, args, command.CommandPath()+" --dry-run")); err != nil {
			return err
		}
		return a.carryOut(command.Context(), out, request, *options)
	}
	return command
}
