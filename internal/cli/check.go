package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/strategy/bluegreen"
)

func (a *app) check() *cobra.Command {
	var to, strategy string
	command := &cobra.Command{
		Use:   "check --dsn DSN --to VERSION",
		Short: "Look inside a database for what would fail a major upgrade",
		Long: "Looks in every database of a PostgreSQL or MySQL server for what would fail a major\n" +
			"upgrade. It changes nothing, and needs no more than the master user's privileges.\n" +
			"It exits 0 without a blocker, and 3 with one.",
		Example: "  stepup check --dsn postgres://master@orders.example.com --to 16 --strategy blue-green\n" +
			"  stepup check --dsn mysql://admin@shop.example.com --to 8.0 --json",
		Args: noStrayWords,
	}
	dsn := addDSNFlag(command)
	command.Flags().StringVar(&to, "to", "", "the target: a major version, or a full one")
	command.Flags().StringVar(&strategy, "strategy", "in-place", "with blue-green, also check what replication to green needs")
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if to == "" {
			return usage("give the target version, as in --to 16")
		}
		if !slices.Contains([]api.Strategy{api.InPlace, api.Managed, api.BlueGreen}, api.Strategy(strategy)) {
			return usage("--strategy cannot be %q: write in-place or blue-green", strategy)
		}
		server, err := dsn.server()
		if err != nil {
			return err
		}
		findings, err := inspect.Check(command.Context(), server, to)
		if err == nil && api.Strategy(strategy) == api.BlueGreen {
			var ofBlue api.Findings
			ofBlue, err = inspect.CheckBlue(command.Context(), server, to, nil)
			findings = bluegreen.Merge(findings, ofBlue)
		}
		if errors.Is(err, inspect.ErrTarget) {
			return usage("%w", err)
		} else if err != nil {
			return trouble("%w", err)
		}
		return out.finishFindings(findings, "Found nothing that blocks an upgrade to "+to+".", exitRefused)
	}
	return command
}

// A dsnFlag is the --dsn of the commands that look inside a database.
type dsnFlag struct{ text string }

func addDSNFlag(command *cobra.Command) *dsnFlag {
	f := &dsnFlag{}
	command.Flags().StringVar(&f.text, "dsn", "", "the server, as a postgres:// or mysql:// URL or libpq's keywords (default: the PG* variables)")
	return f
}

func (f *dsnFlag) server() (inspect.Server, error) {
	if f.text == "" && os.Getenv("PGHOST") == "" && os.Getenv("PGSERVICE") == "" {
		return inspect.Server{}, usage("name the server, as in --dsn postgres://USER@HOST or --dsn mysql://USER@HOST")
	}
	server, err := inspect.ParseDSN(f.text)
	if err != nil {
		return server, usage("%w", err)
	}
	return server, nil
}

// noStrayWords is cobra.NoArgs without the quotation, as a stray word may be part of a DSN.
func noStrayWords(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return errors.New("this command takes only flags; give a DSN with its flag, such as --dsn, in quotes if it has spaces")
	}
	return nil
}
