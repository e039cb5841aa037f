package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

// An inspection is one run of the checks. Its session moves from database to database.
type inspection struct {
	catalog.Hop
	*session
	diagnose.Survey
	databases []database
	platform  platform
	// leaveBehind names the data that need not reach green.
	leaveBehind []string
}

// A platform is what the checks need to know of the server as a whole.
type platform struct {
	RDS, Aurora bool
	// LockSlots is the size that the lock table is configured to have.
	LockSlots int
}

// A check looks for one group of causes. Its subject names it if it cannot run.
type check struct {
	subject string
	run     func(*inspection, context.Context) error
}

var serverChecks = []check{
	{"the server's settings", (*inspection).readPlatform},
	{"databases", (*inspection).checkDatabases},
	{"prepared transactions", (*inspection).checkPreparedTransactions},
	{"role names", (*inspection).checkRoleNames},
	{"parameters", (*inspection).checkParameters},
	{"replication slots", (*inspection).checkSlots},
}

var databaseChecks = []check{
	{"column types", (*inspection).checkColumnTypes},
	{"uses of removed types", (*inspection).checkRemovedTypes},
	{"tables with OIDs", (*inspection).checkTablesWithOIDs},
	{"inherited NOT NULL constraints", (*inspection).checkNotNull},
	{"operators, aggregates and conversions", (*inspection).checkChangesOf14},
	{"views and expressions", (*inspection).checkDefinitions},
	{"privileges on the catalog", (*inspection).checkGrants},
	{"parameters of functions", (*inspection).checkFunctionParameters},
	{"libraries", (*inspection).checkLibraries},
	{"extensions", (*inspection).checkExtensions},
	{"unread changes in replication slots", (*inspection).checkSlotBacklog},
	{"subscriptions", (*inspection).checkSubscriptions},
	{"hash indexes", (*inspection).checkHashIndexes},
	{"the number of tables and large objects", (*inspection).checkCounts},
}

// Check looks in every database for what would fail an upgrade. A minor one has nothing to find.
func Check(ctx context.Context, server *pgx.ConnConfig, to string) (api.Findings, error) {
	in, err := beginInspection(ctx, server, to)
	if err != nil {
		return nil, err
	}
	defer in.close()
	if in.From == in.To {
		return nil, nil
	}
	if in.To > catalog.NewestPostgres {
		in.Skip("", "changes in PostgreSQL "+in.To.String(), fmt.Errorf("this stepup knows the versions up to %s", catalog.NewestPostgres))
	}
	return in.runEverywhere(ctx, server, serverChecks, databaseChecks)
}

// beginInspection connects to a server that is to reach a version. The caller closes the inspection.
func beginInspection(ctx context.Context, server *pgx.ConnConfig, to string) (*inspection, error) {
	target, err := catalog.PostgresMajor(to)
	if err != nil {
		return nil, err
	}
	first, err := connect(ctx, server, server.Database, readOnly)
	if err != nil {
		return nil, err
	}
	in := &inspection{Hop: catalog.Hop{From: first.major, To: target}, session: first}
	if err := in.Validate(); err != nil {
		first.close()
		return nil, err
	}
	return in, nil
}

// runEverywhere runs some checks once, and others in each database.
func (in *inspection) runEverywhere(ctx context.Context, server *pgx.ConnConfig, once, inEach []check) (_ api.Findings, err error) {
	if in.databases, err = query[database](ctx, in.session, "databases"); err != nil {
		return nil, err
	}
	if err := in.runAll(ctx, in.session, "", once); err != nil {
		return nil, err
	}
	err = visit(ctx, server, in.databases, readOnly, &in.Survey, func(s *session) error {
		return in.runAll(ctx, s, s.database, inEach)
	})
	if err != nil {
		return nil, err
	}
	return in.Findings(), nil
}

func (in *inspection) runAll(ctx context.Context, s *session, scope string, checks []check) error {
	in.session = s
	for _, c := range checks {
		err := c.run(in, ctx)
		if reason := refusal(ctx, err); reason != nil {
			in.Skip(scope, c.subject, reason)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// visit does some work in each open database, and tells the survey of those that refuse.
func visit(ctx context.Context, server *pgx.ConnConfig, databases []database, mode string, survey *diagnose.Survey, work func(*session) error) error {
	for _, d := range databases {
		if !d.open() {
			continue
		}
		s, err := connect(ctx, server, d.Name, mode)
		if err == nil {
			err = work(s)
			s.close()
		}
		if reason := refusal(ctx, err); reason != nil {
			survey.Skip(d.Name, "everything", reason)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// A culprit is a row of the queries that simply list what is at fault.
type culprit struct {
	Path                   []string
	Kind, Detail, Evidence string
}

// report records the culprits that a query finds in the session's database.
func (in *inspection) report(ctx context.Context, severity api.Severity, code api.Code, name string, args ...any) error {
	culprits, err := query[culprit](ctx, in.session, name, args...)
	for _, c := range culprits {
		in.Add(severity, code, diagnose.Object{Database: in.database, Path: c.Path, Kind: c.Kind, Detail: c.Detail, Evidence: c.Evidence})
	}
	return err
}

// removed returns the names of what the new version lacks.
func (in *inspection) removed(kind catalog.Kind) []string {
	return catalog.Postgres.Removed(kind, in.Hop)
}
