package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stepup-rds/stepup/internal/inspect/queries"
)

// complete mends a statement with parameters until the server can prepare it, and chooses values for it.
func (w *Workload) complete(ctx context.Context, s queries.Statement) (queries.Statement, error) {
	if s.Plannable, s.Runnable = s.Text, s.Text; !s.HasParameters(s.Text) {
		return s, nil
	}
	s.Plannable, s.Runnable, s.Guessed = queries.AllowParameters(s.Text), "", true
	in, err := w.in(ctx, s.Database)
	for tries := 0; err == nil && tries < 50; tries++ {
		var described *pgconn.StatementDescription
		if described, err = in.PgConn().Prepare(ctx, "", s.Plannable, nil); err == nil {
			s.Runnable, err = withValues(ctx, in, s, described.ParamOIDs)
			break
		}
		if problem, ok := errors.AsType[*pgconn.PgError](err); ok && mended(s.Plannable, problem) != s.Plannable {
			s.Plannable, err = mended(s.Plannable, problem), nil
		}
	}
	if refusal(ctx, err) != nil {
		return s, nil //nolint:nilerr // planning it will say why
	}
	return s, err
}

// mended returns a statement with the cure for an error that its parameters have caused, or as it is.
func mended(sql string, problem *pgconn.PgError) string {
	done := false
	cast := func(to string, which func(number, at int) bool) string {
		return queries.ReplaceParameters(sql, func(number, at int, _ string) string {
			if end := at + len(fmt.Sprint("$", number)); !done && which(number, at) && !strings.HasPrefix(sql[end:], "::") {
				done = true
				return fmt.Sprintf("$%d::%s", number, to)
			}
			return fmt.Sprint("$", number)
		})
	}
	switch problem.Code {
	case "42P18", "42804": // a parameter of any type
		return cast("text", func(number, _ int) bool { return strings.HasSuffix(problem.Message, fmt.Sprint("$", number)) })
	case "42725": // an operator or a function that is not unique
		return cast("int", func(_, at int) bool { return utf8.RuneCountInString(sql[:at]) >= int(problem.Position)-1 })
	case "42803", "42P10": // an expression that must be the same in two clauses
		return queries.ShareParameters(sql)
	}
	return sql
}

var (
	comparedColumn = regexp.MustCompile(`(?i)"?(\w+)"?\s*(?:[<>=!]+|(?:not\s+)?(?:in\s*\([$\d,\s]*|i?like|between))\s*$`)
	timeUnit       = regexp.MustCompile(`(?i)\bdate_(?:part|trunc)\s*\(\s*$`)
	rowLimit       = regexp.MustCompile(`(?i)\blimit\s*$`)
)

// withValues gives each parameter a typical value of the column that it is compared with, or else a plain one of its type.
func withValues(ctx context.Context, in *session, s queries.Statement, types []uint32) (sql string, err error) {
	if !s.OnlyReads() {
		return "", nil
	}
	values := map[int]string{}
	sql = queries.ReplaceParameters(s.Plannable, func(number, _ int, before string) string {
		if values[number] != "" || err != nil {
			return values[number]
		}
		column, preferred := "", ""
		if match := comparedColumn.FindStringSubmatch(before); match != nil {
			column = match[1]
		} else if timeUnit.MatchString(before) {
			preferred = "day"
		} else if rowLimit.MatchString(before) {
			preferred = "20"
		}
		var found []struct{ Literal string }
		if found, err = query[struct{ Literal string }](ctx, in, "typical_value", types[number-1], column, s.Mask(s.Text), preferred); err == nil {
			values[number] = found[0].Literal
		}
		return values[number]
	})
	if err != nil {
		return "", err
	}
	return sql, nil
}
