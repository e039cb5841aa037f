package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/inspect"
)

// masterLogin is the secret's, since RDS refuses a blue/green deployment of a cluster whose password it manages.
func (f *flight) masterLogin(ctx context.Context, r route) (inspect.Login, error) {
	if f.secret == "" {
		return inspect.Login{Username: "nobody", Password: rand.Text()}, nil // nothing ever logs in
	}
	if _, err := f.request(r).Checked(); err != nil {
		return inspect.Login{}, err
	}
	login, err := f.logins(ctx, f.secret)
	switch {
	case err != nil:
		return login, fmt.Errorf("the secret cannot be read: %w", err)
	case login.Host != "" || strings.Contains(f.secret, ":secret:rds!"):
		return login, errors.New(`that secret belongs to a database: create one for the flight, with only a new "username" and "password"`)
	case len(login.Password) < 8:
		return login, errors.New(`RDS takes no master password under 8 characters: put a longer "password" in the secret`)
	}
	return login, nil
}

// addTable is needed because stepup makes no slot in a database without tables, and so would show nothing.
func addTable(ctx context.Context, address string, login inspect.Login) error {
	server := url.URL{
		Scheme: "postgres", User: url.UserPassword(login.Username, login.Password), Host: address, Path: "postgres",
		RawQuery: "sslmode=require&connect_timeout=30",
	}
	session, err := pgx.Connect(ctx, server.String())
	if err != nil {
		return err
	}
	_, err = session.Exec(ctx, "CREATE TABLE first_flight AS SELECT 1 AS id; ALTER TABLE first_flight ADD PRIMARY KEY (id)")
	return errors.Join(err, session.Close(ctx))
}
