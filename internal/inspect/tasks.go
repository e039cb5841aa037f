package inspect

import (
	"context"
	"fmt"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/sqltask"
)

// Run implements sqltask.Runner.
func (i Inspector) Run(ctx context.Context, t sqltask.Task) (answer sqltask.Answer, err error) {
	member := func(s sqltask.Server) database.Member {
		return database.Member{Node: database.Node{Ref: database.Ref{ID: s.ID}}, Engine: t.Engine, Host: s.Host, Port: s.Port}
	}
	switch t.Action {
	case sqltask.CheckBlue:
		blue, err := i.server(ctx, t.SQL, member(t.Blue))
		if err == nil {
			answer.Findings, err = CheckBlue(ctx, blue, t.To, t.LeaveBehind)
		}
		return answer, err
	case sqltask.AnalyzeGreen:
		t.SQL.SharedLogin = true // the secret's own address is production's
		answer.Cursor, answer.Findings, err = i.Analyze(ctx, t.SQL, member(t.Green), t.Cursor)
		answer.Again = answer.Cursor != nil
		return answer, err
	}
	return answer, fmt.Errorf("this release does not know the task %q", t.Action)
}
