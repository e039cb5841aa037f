package cli

import (
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/rehearsal"
)

func (a *app) sweep() *cobra.Command {
	var timeScale float64
	command := &cobra.Command{
		Use:   "sweep",
		Short: "Remove the copies that local rehearsals have left",
		Long: "Removes the copies that runs made with --local have left behind, or have kept long\n" +
			"enough. It deletes only what has both stepup's name and its tag. The deployed stack\n" +
			"sweeps its own copies on a schedule.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			account, err := connect(command.Context(), "", timeScale)
			if err != nil {
				return err
			}
			removed, err := rehearsal.Sweep(command.Context(), account.workflow)
			for _, name := range removed {
				a.out.Line("Removed " + name)
			}
			if err != nil {
				return trouble("cannot remove %w\nSweep again later", err)
			} else if len(removed) == 0 {
				a.out.Line("No copy is due for removal.")
			}
			return nil
		},
	}
	addTimeScaleFlag(command, &timeScale)
	return command
}
