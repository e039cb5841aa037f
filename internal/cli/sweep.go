package cli

import (
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/handlers"
)

func (a *app) sweep() *cobra.Command {
	var timeScale float64
	command := &cobra.Command{
		Use:   "sweep",
		Short: "Remove the copies that local rehearsals have left, and watch each way back",
		Long: "Removes the copies that runs made with --local have left behind, or have kept long\n" +
			"enough. It deletes only what has both stepup's name and its tag. It also checks that\n" +
			"each old blue with a wayBack follows production, and removes that replication once it\n" +
			"has expired or is lost. The deployed stack does both on a schedule.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			account, err := connect(command.Context(), "", timeScale)
			if err != nil {
				return err
			}
			news, err := handlers.Sweep(command.Context(), account.workflow)
			for _, line := range news {
				a.out.Line(line)
			}
			if err != nil {
				return trouble("cannot sweep %w\nSweep again later", err)
			} else if len(news) == 0 {
				a.out.Line("No copy is due for removal.")
			}
			return nil
		},
	}
	addTimeScaleFlag(command, &timeScale)
	return command
}
