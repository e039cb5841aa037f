package inspect

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/inspect/mysql"
	"github.com/stepup-rds/stepup/internal/inspect/postgres"
	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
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
	default:
		return i.onBoth(ctx, t)
	}
}

// onBoth reaches both sides at their own endpoints, with the one login that they share.
func (i Inspector) onBoth(ctx context.Context, t sqltask.Task) (answer sqltask.Answer, err error) {
	login, err := i.Logins(ctx, t.SQL.SecretARN)
	if err != nil {
		return answer, err
	}
	var blue, green Server
	for server, at := range map[*Server]sqltask.Server{&blue: t.Blue, &green: t.Green} {
		if at.Host != "" {
			if *server, err = NewServer(t.Engine, at.Host, at.Port, login.Username, login.Password); err != nil {
				return answer, err
			}
		}
	}
	switch {
	case t.Action == sqltask.MeasureQueries, t.Action == sqltask.CompareQueries:
		answer, err = compareQueries(ctx, t, blue, green)
	case version.IsPostgres(t.Engine):
		answer, err = postgres.WayBack(ctx, blue.postgres, green.postgres, t)
	default:
		answer, err = mysql.WayBack(ctx, blue.mysql, green.mysql, t)
	}
	if err != nil { // a server may quote a statement that holds the password
		err = errors.New(strings.ReplaceAll(strings.Join(strings.Fields(err.Error()), " "), cmp.Or(login.Password, "\x00"), "***"))
	}
	return answer, err
}
