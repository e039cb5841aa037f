// Package inside lets the workflow look inside a database, with a login from Secrets Manager.
// It is apart from the handlers so that only one function links the database drivers.
package inside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/inspect"
)

// An Inspector is a steps.Inspector.
type Inspector struct{ Config aws.Config }

// A login is a database secret as Secrets Manager lays it out. One that RDS manages has no address.
type login struct {
	Username string      `json:"username"`
	Password string      `json:"password"`
	Host     string      `json:"host"`
	Port     json.Number `json:"port"`
}

func (i Inspector) server(ctx context.Context, sql api.SQL, primary database.Member) (inspect.Server, error) {
	secret, _ := arn.Parse(sql.SecretARN) // the request has been checked
	api := secretsmanager.NewFromConfig(i.Config, func(o *secretsmanager.Options) { o.Region = secret.Region })
	out, err := api.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &sql.SecretARN})
	if err != nil {
		return inspect.Server{}, err
	}
	var l login
	// The decoder's own error may quote the secret.
	if json.Unmarshal([]byte(aws.ToString(out.SecretString)), &l) != nil || l.Username == "" {
		return inspect.Server{}, errors.New(`the secret is not JSON with "username" and "password"`)
	}
	if sql.SharedLogin {
		l.Host, l.Port = "", ""
	}
	port, _ := l.Port.Int64()
	return inspect.NewServer(primary.Engine, cmp.Or(l.Host, primary.Host), cmp.Or(int(port), primary.Port), l.Username, l.Password)
}

// Check returns what stands in the way of the upgrade.
func (i Inspector) Check(ctx context.Context, sql api.SQL, primary database.Member, to string) (api.Findings, error) {
	server, err := i.server(ctx, sql, primary)
	if err != nil {
		return nil, err
	}
	return inspect.Check(ctx, server, to)
}

// Analyze takes one slice of ANALYZE.
func (i Inspector) Analyze(ctx context.Context, sql api.SQL, primary database.Member, stored json.RawMessage) (json.RawMessage, api.Findings, error) {
	var cursor inspect.Cursor
	if stored != nil {
		if err := json.Unmarshal(stored, &cursor); err != nil {
			return nil, nil, fmt.Errorf("reading how far ANALYZE has come: %w", err)
		}
	}
	server, err := i.server(ctx, sql, primary)
	if err != nil {
		return stored, nil, err
	}
	if cursor, err = inspect.Analyze(ctx, server, cursor, nil); err == nil && cursor.Done {
		return nil, cursor.Findings(primary.ID), nil
	}
	next, marshalErr := json.Marshal(cursor)
	return next, nil, errors.Join(err, marshalErr)
}
