package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stepup-rds/stepup/internal/inspect"
	"github.com/stepup-rds/stepup/internal/inspect/queries"
)

func (a *app) compare() *cobra.Command {
	var beforeDSN, afterDSN, file string
	var execute bool
	command := &cobra.Command{
		Use:   "compare --before DSN --after DSN",
		Short: "Find the queries that an upgrade breaks or slows",
		Long: "Plans the application's statements on two PostgreSQL or MySQL servers, and reports those\n" +
			"that fail on the second or get another plan. They come from the first server's statistics,\n" +
			"or from a file. That is safe on production. --execute is for copies: it also runs and times\n" +
			"the statements that only read. It exits 0 without a blocker, and 3 with one.",
		Example: "  stepup compare --before postgres://master@orders.example.com --after postgres://master@green.example.com\n" +
			"  stepup compare --before mysql://admin@copy-80/shop --after mysql://admin@copy-84/shop --queries shop.sql --execute",
		Args: noStrayWords,
	}
	command.Flags().StringVar(&beforeDSN, "before", "", "the server on the old version, as a postgres:// or mysql:// URL or libpq's keywords")
	command.Flags().StringVar(&afterDSN, "after", "", "the server on the new version")
	command.Flags().StringVar(&file, "queries", "", "a `file` of SQL, or - for standard input (default: the first server's statistics)")
	command.Flags().BoolVar(&execute, "execute", false, "also run the statements that only read, on both servers; never give it with production")
	out := a.addOutputFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if beforeDSN == "" || afterDSN == "" {
			return usage("name both servers, as in --before postgres://USER@OLD --after postgres://USER@NEW")
		}
		before, beforeErr := inspect.ParseDSN(beforeDSN)
		after, afterErr := inspect.ParseDSN(afterDSN)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return usage("%w", err)
		} else if before.IsPostgres() != after.IsPostgres() {
			return usage("one server is PostgreSQL and the other is MySQL: name two versions of one engine")
		}
		var statements []queries.Statement
		if command.Flags().Changed("queries") {
			var err error
			if statements, err = a.readStatements(file, before.Dialect()); err != nil {
				return usage("%w", err)
			}
		}
		findings, err := inspect.Compare(command.Context(), before, after, statements, execute)
		if err != nil {
			return trouble("%w", err)
		}
		return out.finishFindings(findings, "None of the statements that were checked fails on the new version.", exitRefused)
	}
	return command
}

func (a *app) readStatements(path string, dialect queries.Dialect) ([]queries.Statement, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var statements []queries.Statement
	text, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if err == nil {
		statements, err = dialect.Split(string(text))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", nameOf(path), err)
	}
	return statements, nil
}
