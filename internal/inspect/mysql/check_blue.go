package mysql

import (
	"context"
	"slices"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/diagnose"
)

// CheckBlue looks for what a blue/green deployment would leave behind: on Aurora, a database named tmp.
func CheckBlue(ctx context.Context, server *driver.Config, aurora bool, leaveBehind []string) (api.Findings, error) {
	s, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	defer s.close()
	marks, err := s.query(ctx, "SHOW VARIABLES LIKE 'aurora_version'")
	if err != nil || !aurora && len(marks) == 0 {
		return nil, err
	}
	schemas, err := s.query(ctx, "SELECT schema_name FROM information_schema.schemata WHERE schema_name = 'tmp'")
	var survey diagnose.Survey
	for _, schema := range schemas {
		severity := api.Blocker
		if slices.Contains(leaveBehind, schema[0]) {
			severity = api.Warning
		}
		survey.Add(severity, "data-left-behind", diagnose.Object{Path: schema, Evidence: "Aurora MySQL does not copy a database named tmp to green. Move its tables to another."})
	}
	return survey.Findings(), err
}
