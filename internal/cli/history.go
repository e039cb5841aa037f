package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/cli/display"
	"github.com/stepup-rds/stepup/internal/database"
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
		runs, err := latestRuns(ctx, b, strings.TrimSpace(database), limit)
		if onlyUnreadable(err) {
			a.err.Line("Some runs are not listed: " + err.Error())
		} else if err != nil {
			return trouble("cannot read the history: %s\nFor the runs made with --local, add --local", rds.Explain(err))
		}
		if asJSON {
			return a.out.JSON(runs)
		}
		a.out.History(runs)
		return nil
	}
	return command
}

// latestRuns lists the runs that have reported, and those that only their leases tell of.
func latestRuns(ctx context.Context, b backend, database string, limit int) ([]api.Brief, error) {
	runs := []api.Brief{}
	add := func(run api.Brief) bool {
		wanted := database == "" || strings.EqualFold(database, run.Database) || strings.EqualFold(database, run.ARN)
		if wanted && !slices.ContainsFunc(runs, func(listed api.Brief) bool { return listed.Execution == run.Execution }) {
			runs = append(runs, run)
		}
		return len(runs) < limit
	}
	// A run that ends between the two readings is then in both, not in neither.
	leases, err := b.Store().Leases(ctx)
	if err != nil && !onlyUnreadable(err) {
		return nil, err
	}
	if err = errors.Join(err, b.Store().History(ctx, add)); err != nil && !onlyUnreadable(err) {
		return nil, err
	}
	for _, lease := range leases {
		add(holderOf(ctx, b, lease))
	}
	slices.SortStableFunc(runs, func(a, b api.Brief) int { return b.StartedAt.Compare(a.StartedAt) })
	return runs[:min(len(runs), limit)], err
}

// onlyUnreadable reports whether a listing is whole but for records that are damaged.
func onlyUnreadable(err error) bool {
	return errors.Is(err, store.ErrUnreadable) && !errors.Is(err, store.ErrUnavailable)
}

func holderOf(ctx context.Context, b backend, lease store.Lease) api.Brief {
	ref, isDatabase := database.ParseARN(lease.Database)
	if !isDatabase {
		if run, _ := b.Store().Fleet(ctx, lease.Owner.Name); run != nil {
			return runningFleet(ctx, b, run)
		}
	}
	run := api.Brief{
		SchemaVersion: api.SchemaVersion, Execution: lease.Owner.Name, Outcome: display.Running,
		Database: ref.ID, ARN: lease.Database, Blockers: []api.Code{}, StartedAt: lease.Since,
	}
	if recorded, _ := b.Store().Run(ctx, run.Execution); recorded.State != nil {
		j := recorded.State.Production
		run.Engine, run.FromVersion, run.TargetVersion, run.PlanID, run.Summary = j.Database.Engine, j.Plan.From, j.Plan.To, j.Plan.ID, recorded.State.Job().Waiting
	}
	if running, err := b.Running(ctx, run.Execution); err == nil && !running {
		run.Outcome, run.Summary = api.Unfinished, "It ended without a report."
	}
	return run
}
