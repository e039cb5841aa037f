package live

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

// adminDatabase is the one that every cluster has.
const adminDatabase = "postgres"

type postgres struct {
	*server.Cluster
	workspace  *server.Workspace
	parameters Parameters
	// lacking lists the preloaded libraries that RDS has and the first installation did not.
	lacking []string
}

func newPostgres(ctx context.Context, w *server.Workspace, i server.Installation, parameters Parameters) (engine, error) {
	cluster, err := w.NewCluster(ctx, i)
	if err != nil {
		return nil, err
	}
	return &postgres{Cluster: cluster, workspace: w, lacking: lackingLibraries(i, parameters)}, nil
}

func (p *postgres) configure(ctx context.Context, parameters Parameters) error {
	p.parameters = parameters
	return p.Configure(postgresSettings(parameters, p.lacking, func(name string) bool { return p.Knows(ctx, name) })...)
}

func (p *postgres) start(ctx context.Context, parameters Parameters) error {
	if err := p.configure(ctx, parameters); err != nil {
		return err
	}
	return p.Start(ctx)
}

func (p *postgres) stop(ctx context.Context) error { return p.Stop(ctx) }

func (p *postgres) change(ctx context.Context, name, value string) error {
	const loaded = "SELECT pg_conf_load_time()::text"
	before, err := queryOne[string](ctx, p, adminDatabase, loaded)
	if err != nil {
		return err
	}
	p.parameters[name] = value
	if err := p.configure(ctx, p.parameters); err != nil {
		return err
	}
	return until(ctx, func() (bool, error) {
		after, err := queryOne[string](ctx, p, adminDatabase, loaded)
		return after != before, err
	})
}

// Stock PostgreSQL has nothing like rds_superuser, so the master user is a real superuser. RDS's
// roles exist so that they can be granted.
const postgresMaster = `
	CREATE ROLE rds_superuser;
	CREATE ROLE rds_replication;
	CREATE ROLE ` + MasterUser + ` LOGIN SUPERUSER PASSWORD '` + MasterPassword + `' IN ROLE rds_superuser, rds_replication;`

// createsApp finds the statement of a dump that brings its own database of that name.
var createsApp = regexp.MustCompile("(?im)^\\s*CREATE\\s+DATABASE\\s+[\"`]?" + AppDatabase + "[\"`]?[\\s;]")

func (p *postgres) provision(ctx context.Context, setup Script) error {
	script, database := postgresMaster, adminDatabase
	if !createsApp.MatchString(setup.Text) {
		script, database = script+"CREATE DATABASE "+AppDatabase+" OWNER "+MasterUser, AppDatabase
	}
	if err := p.Run(ctx, "SET default_transaction_read_only = off;"+script); err != nil {
		return err
	}
	err := p.RunAs(ctx, MasterUser, database, setup.Text)
	if failure, ok := errors.AsType[server.ProgramError](err); ok {
		return fmt.Errorf("the setup file %s failed:\n%s", setup.Name, strings.ReplaceAll(failure.Output, "psql:<stdin>:", "line "))
	}
	return err
}

func (p *postgres) duplicate(ctx context.Context) (engine, error) {
	c, err := p.baseBackup(ctx)
	if err != nil {
		return nil, err
	}
	// Nor does a copy of a standby follow anything.
	return c, errors.Join(c.RemoveFile("standby.signal"), c.RemoveFile("recovery.conf"))
}

func (p *postgres) baseBackup(ctx context.Context, options ...string) (*postgres, error) {
	cluster, err := p.Copy(ctx, options...)
	return &postgres{Cluster: cluster, workspace: p.workspace, lacking: p.lacking}, err
}

func (p *postgres) upgrade(ctx context.Context, to server.Installation, parameters Parameters) server.Outcome {
	cluster, err := p.workspace.NewCluster(ctx, to)
	if err != nil {
		return server.Outcome{Err: err}
	}
	upgraded := &postgres{Cluster: cluster, workspace: p.workspace, lacking: p.lacking}
	outcome := server.Outcome{Err: errors.Join(p.Stop(ctx), p.configure(ctx, writable(p.parameters)), upgraded.configure(ctx, writable(parameters)))}
	if outcome.Err == nil {
		outcome = p.Upgrade(ctx, cluster)
	}
	if outcome.Err == nil {
		outcome.Err = upgraded.start(ctx, parameters)
	}
	if outcome.Err != nil {
		upgraded.Remove()
		return outcome
	}
	p.Remove()
	*p = *upgraded
	return outcome
}

func (p *postgres) endSessions(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		ended, err := queryOne[int](ctx, p, adminDatabase,
			"SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE client_addr IS NOT NULL AND backend_type = 'client backend'")
		return ended == 0, err
	})
}

func (*postgres) readOnlyParameter() string { return postgresReadOnly }
func (p *postgres) port() int               { return p.Port }
func (p *postgres) remove()                 { p.Remove() }

// session runs do on a connection of the superuser's, which may write whatever the parameters say.
func (p *postgres) session(ctx context.Context, database string, do func(*pgx.Conn) error) error {
	config, err := pgx.ParseConfig(p.DSN("postgres"))
	if err != nil {
		return err
	}
	config.Database, config.DefaultQueryExecMode = database, pgx.QueryExecModeSimpleProtocol
	config.RuntimeParams = map[string]string{
		postgresReadOnly: "off", "statement_timeout": "0", "lock_timeout": "0", "synchronous_commit": "local",
		"standard_conforming_strings": "on", "client_encoding": "UTF8",
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return do(conn)
}

// exec runs statements one by one, so each is a transaction of its own.
func (p *postgres) exec(ctx context.Context, database string, statements ...string) error {
	return p.session(ctx, database, func(conn *pgx.Conn) error {
		for _, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}

// queryAll returns the one column of a query.
func queryAll[T any](ctx context.Context, p *postgres, database, query string, args ...any) (values []T, err error) {
	err = p.session(ctx, database, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, query, args...) // CollectRows returns its error
		values, err = pgx.CollectRows(rows, pgx.RowTo[T])
		return err
	})
	return values, err
}

func queryOne[T any](ctx context.Context, p *postgres, database, query string, args ...any) (value T, err error) {
	err = p.session(ctx, database, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, query, args...).Scan(&value) })
	return value, err
}
