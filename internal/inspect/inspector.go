package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
)

// An Inspector looks inside a database for the workflow, with the login that a request's secret holds.
type Inspector struct {
	Logins func(ctx context.Context, secretARN string) (Login, error)
}

// A Login is a database secret as Secrets Manager lays it out. One that RDS manages has no address.
type Login struct {
	Username string      `json:"username"`
	Password string      `json:"password"`
	Host     string      `json:"host"`
	Port     json.Number `json:"port"`
}

func (i Inspector) server(ctx context.Context, sql api.SQL, primary database.Member) (Server, error) {
	l, err := i.Logins(ctx, sql.SecretARN)
	if err != nil {
		return Server{}, err
	}
	if sql.SharedLogin {
		l.Host, l.Port = "", ""
	}
	port, _ := l.Port.Int64()
	return NewServer(primary.Engine, cmp.Or(l.Host, primary.Host), cmp.Or(int(port), primary.Port), l.Username, l.Password)
}

// Check returns what stands in the way of the upgrade.
func (i Inspector) Check(ctx context.Context, sql api.SQL, primary database.Member, to string) (api.Findings, error) {
	server, err := i.server(ctx, sql, primary)
	if err != nil {
		return nil, err
	}
	return Check(ctx, server, to)
}

// Analyze takes one slice of ANALYZE.
func (i Inspector) Analyze(ctx context.Context, sql api.SQL, primary database.Member, stored json.RawMessage) (json.RawMessage, api.Findings, error) {
	var cursor Cursor
	if stored != nil {
		if err := json.Unmarshal(stored, &cursor); err != nil {
			return nil, nil, fmt.Errorf("reading how far ANALYZE has come: %w", err)
		}
	}
	server, err := i.server(ctx, sql, primary)
	if err != nil {
		return stored, nil, err
	}
	if cursor, err = Analyze(ctx, server, cursor, nil); err == nil && cursor.Done {
		return nil, cursor.Findings(primary.ID), nil
	}
	next, marshalErr := json.Marshal(cursor)
	return next, nil, errors.Join(err, marshalErr)
}
