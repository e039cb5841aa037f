// Package inspect looks inside a PostgreSQL or MySQL server, for what the RDS API cannot show:
// before a major upgrade what would make it fail, and after one what it left undone.
package inspect

import (
	"context"
	"errors"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/inspect/catalog"
	"github.com/stepup-rds/stepup/internal/inspect/mysql"
	"github.com/stepup-rds/stepup/internal/inspect/postgres"
)

type (
	// A Cursor is how far Analyze has come. The zero value is the start.
	Cursor = postgres.Cursor
	// Progress is what Analyze reports as it goes.
	Progress = postgres.Progress
)

// ErrTarget is in the error for a target that is no version of the engine, or is below the server's.
var ErrTarget = catalog.ErrTarget

// Check returns what stands in the way of an upgrade to a major or a full version. It changes
// nothing. What it may not read is a warning; an error means that the server could not be asked.
func Check(ctx context.Context, s Server, to string) (api.Findings, error) {
	if s.IsPostgres() {
		return s.attribute(postgres.Check(ctx, s.postgres, to))
	}
	return s.attribute(mysql.Check(ctx, s.mysql, to))
}

// CheckBlue returns what a blue/green deployment to a version would break on the server, or leave
// behind. Data that is named in leaveBehind gets only a warning.
func CheckBlue(ctx context.Context, s Server, to string, leaveBehind []string) (api.Findings, error) {
	if s.IsPostgres() {
		return s.attribute(postgres.CheckBlue(ctx, s.postgres, to, s.aurora, leaveBehind))
	}
	return s.attribute(mysql.CheckBlue(ctx, s.mysql, s.aurora, leaveBehind))
}

// Analyze rebuilds the planner's statistics in every database, roughly at first and then in full.
// Shortly before ctx's deadline it returns, with no error, a cursor from which to go on. The cursor
// is also good after an error. report may be nil. MySQL keeps its statistics, so it is done at once.
func Analyze(ctx context.Context, s Server, from Cursor, report func(Progress)) (Cursor, error) {
	if !s.IsPostgres() {
		return Cursor{Done: true}, nil
	}
	cursor, err := postgres.Analyze(ctx, s.postgres, from, report)
	return cursor, s.explain(err)
}

// OutdatedExtensions warns of the extensions, in every database, that have a newer version.
func OutdatedExtensions(ctx context.Context, s Server) (api.Findings, error) {
	if !s.IsPostgres() {
		return nil, nil
	}
	return s.attribute(postgres.OutdatedExtensions(ctx, s.postgres))
}

// UpdateExtensions updates those extensions. It notes which it updated, and warns of the rest.
func UpdateExtensions(ctx context.Context, s Server) (api.Findings, error) {
	if !s.IsPostgres() {
		return nil, nil
	}
	return s.attribute(postgres.UpdateExtensions(ctx, s.postgres))
}

// attribute names the server in an engine's findings or its error.
func (s Server) attribute(findings api.Findings, err error) (api.Findings, error) {
	for i := range findings {
		findings[i].Resource = s.Address()
	}
	return findings, s.explain(err)
}

func (s Server) explain(err error) error {
	if err == nil || errors.Is(err, ErrTarget) {
		return err
	}
	return &serverError{fmt.Sprintf("%s: %s", s, reason(err)), err}
}
