package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect/mysql"
	"github.com/stepup-rds/stepup/internal/inspect/postgres"
	"github.com/stepup-rds/stepup/internal/inspect/queries"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// Dialect returns the server's way of writing SQL.
func (s Server) Dialect() queries.Dialect {
	if s.IsPostgres() {
		return queries.PostgreSQL
	}
	return queries.MySQL
}

// withWorkloads connects to two servers for some work. Its error names the one that could not be reached.
func withWorkloads(ctx context.Context, first, second Server, work func(first, second queries.Server) error) (err error) {
	var opened [2]queries.Server
	for i, s := range []Server{first, second} {
		if s.IsPostgres() {
			opened[i], err = postgres.NewWorkload(ctx, s.postgres)
		} else {
			opened[i], err = mysql.NewWorkload(ctx, s.mysql)
		}
		if err != nil {
			return s.explain(err)
		}
		defer opened[i].Close()
	}
	return work(opened[0], opened[1])
}

// errNoStatements is for statistics that hold nothing to compare.
var errNoStatements = errors.New("its statistics hold no statement, as after a restart or on a copy: name production as the first server, or give the statements yourself")

// Compare finds the statements that the second server breaks, or runs more slowly than the first.
// Without statements it takes those of the first server's statistics. It runs them only with execute.
func Compare(ctx context.Context, before, after Server, statements []queries.Statement, execute bool) (findings api.Findings, _ error) {
	err := withWorkloads(ctx, before, after, func(old, upgraded queries.Server) (err error) {
		if statements == nil {
			if statements, err = old.Statements(ctx); err != nil || len(statements) == 0 {
				return before.explain(cmp.Or(err, errNoStatements))
			}
		}
		var c queries.Comparison
		for done := false; !done && err == nil; {
			done, err = c.Compare(ctx, statements, queries.Sides{Before: old, After: upgraded, RunBefore: execute, RunAfter: execute})
		}
		if findings = c.Findings(statements, api.Queries{}).About(after.Address()); err != nil {
			return fmt.Errorf("the comparison was interrupted: %s", reason(err))
		}
		return nil
	})
	return findings, err
}

// mostStatements is how many of production's costliest statements a run compares, which bounds its state.
const mostStatements = 300

// compareQueries takes a slice of either task about queries. Blue is production, on which statements are only planned.
func compareQueries(ctx context.Context, t sqltask.Task, blue, green Server) (answer sqltask.Answer, _ error) {
	var c queries.Comparison
	if t.Cursor != nil {
		if err := json.Unmarshal(t.Cursor, &c); err != nil {
			return answer, err
		}
	}
	err := withWorkloads(ctx, blue, green, func(production, trial queries.Server) error {
		var statements []queries.Statement
		for _, text := range t.Queries.Statements {
			own, err := blue.Dialect().Split(text)
			if statements = append(statements, own...); err != nil {
				return fmt.Errorf("one of the request's statements cannot be read: %w", err)
			}
		}
		recorded, err := production.Statements(ctx)
		if len(statements) == 0 && len(recorded) == 0 {
			return blue.explain(cmp.Or(err, errNoStatements))
		} else if err != nil {
			answer.Findings.Add(api.Warn(api.QueriesNotChecked, "", fmt.Sprintf("Only the request's own statements were checked: %s.", reason(err)), "Clear that cause."))
		}
		var done bool
		limit := len(statements) + min(len(recorded), mostStatements)
		if statements = append(statements, recorded...); t.Action == sqltask.MeasureQueries {
			done, err = c.Measure(ctx, statements[:limit], production, trial)
		} else if done, err = c.Compare(ctx, statements[:limit], queries.Sides{Before: production, After: trial, RunAfter: true}); done {
			answer.Findings, c = append(answer.Findings, c.Findings(statements, t.Queries)...), queries.Comparison{}
		}
		answer.Again = !done
		return green.explain(err)
	})
	answer.Cursor, _ = json.Marshal(c) // it holds only text and finite numbers
	return answer, err
}
