package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

func (a *app) history() *cobra.Command {
	var database string
	var limit int
	var asJSON bool
	command := &cobra.Command{
		Use:   "history",
		Short: "List the runs, the latest first",
		Long:  "Lists the runs that are going on and those that have ended. 'stepup watch NAME' shows\nthe whole result of one.",
		Args:  cobra.NoArgs,
	}
	place := addPlaceFlags(command, localRunHelp)
	command.Flags().StringVar(&database, "database", "", "only the runs of this identifier or ARN")
	command.Flags().IntVar(&limit, "limit", 20, "list at most `N` runs")
	command.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if limit < 1 {
			return usage("--limit must be at least 1")
		}
		ctx := command.Context()
		b, err := place.backendOf(ctx, "")
		if err != nil {
			return err
		}
		runs := []upgrade.Brief{}
		list := func(run upgrade.Brief) bool {
			if len(runs) < limit && (database == "" || strings.EqualFold(database, run.Database) || strings.EqualFold(database, run.ARN)) {
				runs = append(runs, run)
			}
			return len(runs) < limit
		}
		leases, err := b.Store().Leases(ctx)
		for _, lease := range leases {
			ref, _ := upgrade.ParseARN(lease.Database)
			run := upgrade.Brief{
				SchemaVersion: upgrade.SchemaVersion, Execution: lease.Owner.Name, Outcome: "running",
				Database: ref.ID, ARN: lease.Database, Blockers: []upgrade.Code{}, StartedAt: lease.Since,
			}
			if running, err := b.Running(ctx, lease.Owner.Name); err == nil && !running {
				run.Outcome, run.Summary = upgrade.Unfinished, "It ended without a report."
			}
			list(run)
		}
		if err == nil {
			err = b.Store().History(ctx, list)
		}
		switch {
		case err != nil:
			return trouble("cannot read the history: %s\nFor the runs made with --local, add --local", rdsclient.Explain(err))
		case asJSON:
			return a.out.JSON(runs)
		}
		a.out.History(runs)
		return nil
	}
	return command
}
