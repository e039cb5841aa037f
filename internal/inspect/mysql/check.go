// Package mysql checks a MySQL server before a major upgrade, and does the SQL of its way back.
package mysql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
)

const (
	mysql57 catalog.Major = 507
	mysql80 catalog.Major = 800
	mysql84 catalog.Major = 804

	connectTimeout = 15 * time.Second
	// sessionSetup fixes whatever changes how the checks' statements are read or answered.
	sessionSetup = "SET SESSION max_execution_time = 120000, lock_wait_timeout = 5, sql_mode = '', sql_quote_show_create = 1, " +
		"sql_select_limit = 18446744073709551615, autocommit = 1"
)

// rdsRule marks what MySQL's own upgrade would let pass.
const rdsRule = "This is a rule of RDS's own."

// An inspection is one run of the checks.
type inspection struct {
	catalog.Hop
	diagnose.Survey
	*session
}

// Check looks in every schema for what would fail an upgrade. A minor one has nothing to find.
func Check(ctx context.Context, server *driver.Config, to string) (api.Findings, error) {
	target, err := catalog.MySQLMajor(to)
	if err != nil {
		return nil, err
	}
	s, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	defer s.close()
	in := &inspection{Hop: catalog.Hop{To: target}, session: s}
	if err := in.begin(ctx); err != nil || in.From == in.To {
		return nil, err
	}
	if err := in.run(ctx); err != nil {
		return nil, err
	}
	return in.Findings(), nil
}

var majorPrefix = regexp.MustCompile(`^\d+\.\d+`)

// begin reads the server's version and makes the session read-only.
func (in *inspection) begin(ctx context.Context) error {
	var version string
	if err := in.conn.QueryRowContext(ctx, "SELECT VERSION()").Scan(&version); err != nil {
		return err
	}
	var err error
	if in.From, err = catalog.MySQLMajor(majorPrefix.FindString(version)); err != nil || in.From < mysql57 {
		return fmt.Errorf("the server runs %s, and stepup checks MySQL 5.7 and later", version)
	}
	if err := in.Validate(); err != nil {
		return err
	}
	if _, err := in.conn.ExecContext(ctx, sessionSetup); err != nil {
		return err
	}
	_, err = in.conn.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY")
	return err
}

func (in *inspection) run(ctx context.Context) error {
	if in.Crosses(mysql80) && in.Crosses(mysql84) {
		in.Add(api.Blocker, "skipped-major-version", diagnose.Object{Evidence: fmt.Sprintf("The server runs %s, and the target is %s.", in.From, in.To)})
	}
	if in.To > catalog.NewestMySQL {
		in.Skip("", "changes in MySQL "+in.To.String(), fmt.Errorf("this stepup knows the versions up to %s", catalog.NewestMySQL))
	}
	for _, r := range rules {
		if in.Crosses(r.changedIn) {
			if err := in.tolerate(string(r.code), in.apply(ctx, r)); err != nil {
				return err
			}
		}
	}
	for _, c := range []struct {
		subject string
		run     func(context.Context) error
	}{
		{"privileges", in.checkPrivileges},
		{"XA transactions", in.checkXA},
		{"ENUM and SET columns", in.checkEnums},
		{"comments", in.checkComments},
		{"old temporal columns", in.checkOldTemporals},
		{"partitioning keys", in.checkPartitionKeys},
		{"stored programs", in.checkPrograms},
		{"views and generated columns", in.checkExpressions},
	} {
		if err := in.tolerate(c.subject, c.run(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// tolerate turns the server's refusal of a statement into a warning, and returns any other error.
func (in *inspection) tolerate(subject string, err error) error {
	if refusal, ok := errors.AsType[*driver.MySQLError](err); ok {
		in.Skip("", subject, errors.New(refusal.Message))
		return nil
	}
	return err
}

// object is a table, a view or a program as the server's log spells it: its schema is kept apart.
func object(schema, name, evidence string) diagnose.Object {
	return diagnose.Object{Database: schema, Path: []string{name}, Evidence: evidence}
}

func quoted(schema, name string) string {
	return identifier(schema) + "." + identifier(name)
}
