package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/execution"
)

func addMachineFlag(command *cobra.Command, machine *string) {
	command.Flags().StringVar(machine, "state-machine", os.Getenv("STEPUP_STATE_MACHINE"),
		"`ARN` of the deployed workflow, or $STEPUP_STATE_MACHINE (default: the one in your account and region)")
}

func (a *app) runDeployed(ctx context.Context, out *output, account *account, machine, name string, input []byte) error {
	client, err := execution.Connect(ctx, account.config, machine)
	if err == nil {
		err = client.Start(ctx, name, input)
	}
	if err != nil {
		return trouble("%w", err)
	}
	a.err.Line("Started " + name)
	progress := a.err.Progress(account.clock.Now)
	result, err := client.Follow(ctx, name, account.clock.Sleep, progress.Show)
	progress.Close()
	if err != nil {
		return trouble("stopped following %s: %w\nThe upgrade goes on without this command", name, err)
	}
	return out.finish(result)
}
