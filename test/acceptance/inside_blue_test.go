package acceptance

import (
	"context"
	"errors"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

func TestWithoutSQLThePlanSaysWhatGreenCouldLose(t *testing.T) {
	tell(t, map[string]story{
		"logical replication": {
			account: bluePostgres, request: to("16.8", major, blueGreen, dryRun), outcome: api.Planned,
			findings: list("warning blue-unchecked unlogged large primary --strategy", "warning green-without-statistics"),
		},
		"physical replication": {
			account: bluePostgres, request: to("15.12", blueGreen, dryRun), outcome: api.Planned,
			then: func(t *testing.T, r execution) {
				equal(t, r.Findings.Has(api.BlueUnchecked) || r.Findings.Has(api.GreenWithoutStatistics), false)
			},
		},
	})
}

func TestAGreenThatCannotBeAnalyzedIsAnalyzedAfterTheSwitchover(t *testing.T) {
	t.Parallel()
	for trouble, afterwards := range map[error][]string{nil: nil, errors.New("no route to green"): list("analyze 16.8 from 0")} {
		a, inside := open(t, parse(t, bluePostgres)), &inspector{}
		a.Workflow.Inspector = inside
		a.Workflow.SQL = func(_ context.Context, task sqltask.Task) (sqltask.Answer, error) {
			if task.Action == sqltask.AnalyzeGreen {
				return sqltask.Answer{}, trouble
			}
			return sqltask.Answer{}, nil
		}
		r := a.run(to("16.8", major, blueGreen, sql)).want(api.Upgraded)
		equal(t, inside.visits[1:], afterwards)
		equal(t, r.Findings.Has(api.GreenWithoutStatistics), trouble != nil)
		equal(t, r.Findings.Has(api.AnalyzeIncomplete), false)
	}
}
