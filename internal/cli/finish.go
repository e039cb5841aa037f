package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/inspect"
)

func (a *app) finish() *cobra.Command {
	var update bool
	command := &cobra.Command{
		Use:   "finish --dsn DSN",
		Short: "Rebuild statistics and list outdated extensions after a PostgreSQL major upgrade",
		Long: "Runs ANALYZE over every database of a PostgreSQL server, roughly at first and then in\n" +
			"full, and lists the extensions that have a newer version. It is safe to interrupt and\n" +
			"to repeat. Whatever it has to skip is reported as a warning.",
		Example: "  stepup finish --dsn postgres://master@orders.example.com --update-extensions",
		Args:    noStrayWords,
	}
	dsn := addDSNFlag(command)
	command.Flags().BoolVar(&update, "update-extensions", false, "also update the outdated extensions")
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		server, err := dsn.server()
		if err != nil {
			return err
		} else if !server.IsPostgres() {
			return out.finishFindings(nil, "MySQL keeps its statistics through an upgrade, so there is nothing to finish.", exitFailed)
		}
		ctx := command.Context()
		cursor, err := inspect.Analyze(ctx, server, inspect.Cursor{}, a.analyzeProgress())
		if ctx.Err() != nil {
			return exitError{exitFailed, fmt.Errorf("interrupted; the statistics so far are kept, and '%s' can be run again", command.CommandPath())}
		} else if err != nil {
			return trouble("%w", err)
		}
		extensions := inspect.OutdatedExtensions
		if update {
			extensions = inspect.UpdateExtensions
		}
		findings, err := extensions(ctx, server)
		if err != nil {
			return trouble("%w", err)
		}
		findings.Add(cursor.Findings(server.Address())...)
		findings.Sort()
		return out.finishFindings(findings, fmt.Sprintf("Tables analyzed: %d.", cursor.Analyzed), exitFailed)
	}
	return command
}

// analyzeProgress prints a line when a stage is through with a database, and now and then before.
func (a *app) analyzeProgress() func(inspect.Progress) {
	const interval = 5 * time.Second
	last := time.Now()
	return func(p inspect.Progress) {
		if p.Done == p.Tables || time.Since(last) >= interval {
			a.err.Line(fmt.Sprintf("Stage %d of %d, database %q: %d of %d tables", p.Stage, p.Stages, p.Database, p.Done, p.Tables))
			last = time.Now()
		}
	}
}
