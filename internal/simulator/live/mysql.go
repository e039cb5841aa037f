package live

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/simulator/live/server"
)

var (
	//go:embed mysql_users.sql
	mysqlUsers string
	//go:embed mysql_procedures.sql
	mysqlProcedures string
)

type mysql struct{ *server.Instance }

func newMySQL(ctx context.Context, w *server.Workspace, i server.Installation, parameters Parameters) (engine, error) {
	var options []string
	if parameters["lower_case_table_names"] == "1" {
		options = append(options, "--lower-case-table-names=1")
	}
	instance, err := w.NewInstance(ctx, i, options...)
	if err != nil {
		return nil, err
	}
	return &mysql{instance}, nil
}

// mysqlReserved would move the server's files or sockets, or give two servers one identity.
var mysqlReserved = regexp.MustCompile(`^(basedir|datadir|tmpdir|socket|port|bind-address|pid-file|server-id|log-bin|log-error|(admin|mysqlx)-.*)$`)

// options turns a group's values into the options of an installation's server.
func (m *mysql) options(ctx context.Context, i server.Installation, parameters Parameters) ([]string, error) {
	known, err := m.OptionsOf(ctx, i)
	options := []string{"--server-id=" + strconv.Itoa(m.Port), "--relay-log=relaylog"}
	if strings.EqualFold(parameters["binlog_format"], "OFF") { // Aurora's way to have no binary log
		parameters = maps.Clone(parameters)
		delete(parameters, "binlog_format")
		options = append(options, "--skip-log-bin")
	} else {
		options = append(options, "--log-bin=mysql-bin-changelog", inDialect(i, "--log-replica-updates"))
	}
	if i.AtLeast(8.4) { // stock 8.4 would lock out every user who came from 5.7
		options = append(options, "--mysql-native-password=ON")
	}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		option := strings.ReplaceAll(name, "_", "-")
		if usable(name, parameters[name]) && slices.Contains(known, option) && !mysqlReserved.MatchString(option) {
			options = append(options, "--"+option+"="+parameters[name])
		}
	}
	return options, err
}

// oldWords are those that versions before 8.0 have for the two ends of replication.
var oldWords = strings.NewReplacer(
	"CHANGE REPLICATION SOURCE", "CHANGE MASTER", ", GET_SOURCE_PUBLIC_KEY = 1", "", "SOURCE_", "MASTER_", "Source", "Master",
	"REPLICA", "SLAVE", "Replica", "Slave", "-replica-", "-slave-",
)

// inDialect rewrites text about replication, given in the words of 8.4, for an installation.
func inDialect(i server.Installation, text string) string {
	if !i.AtLeast(8.4) {
		text = strings.NewReplacer("BINARY LOG STATUS", "MASTER STATUS", "_external_source", "_external_master").Replace(text)
	}
	if !i.AtLeast(8) {
		text = oldWords.Replace(text)
	}
	return text
}

func (m *mysql) start(ctx context.Context, parameters Parameters) error {
	options, err := m.options(ctx, m.Installation, parameters)
	if err != nil {
		return err
	}
	return m.Start(ctx, options...)
}

func (m *mysql) stop(ctx context.Context) error { return m.Stop(ctx) }

func (m *mysql) change(ctx context.Context, name, value string) error {
	if !usable(name, value) || strings.ContainsAny(name, ".-") {
		return nil
	}
	var typed any = value // the server takes no string for a number
	if number, err := strconv.ParseInt(value, 10, 64); err == nil {
		typed = number
	} else if number, err := strconv.ParseFloat(value, 64); err == nil {
		typed = number
	}
	err := m.exec(ctx, "SET GLOBAL "+name+" = ?", typed)
	const unknownVariable = 1193
	if refusal, ok := errors.AsType[*mysqldriver.MySQLError](err); ok && refusal.Number == unknownVariable {
		return nil
	}
	return err
}

func (m *mysql) provision(ctx context.Context, setup Script) error {
	script, login := mysqlUsers, []string{"--user=" + MasterUser, "--password=" + MasterPassword}
	if !createsApp.MatchString(setup.Text) {
		script, login = script+"CREATE DATABASE "+AppDatabase+";", append(login, AppDatabase)
	}
	if err := errors.Join(m.Run(ctx, script), m.installProcedures(ctx)); err != nil {
		return err
	}
	// A dump's triggers and functions were created somehow, so the rule against them waits until it has been read.
	const trust = "log_bin_trust_function_creators"
	before, err := m.row(ctx, "SELECT @@"+trust+" AS trust")
	if err = errors.Join(err, m.change(ctx, trust, "1")); err != nil {
		return err
	}
	err = m.RunAs(ctx, setup.Text, login...)
	if failure, ok := errors.AsType[server.ProgramError](err); ok {
		return fmt.Errorf("the setup file %s failed:\n%s", setup.Name, failure.Output[max(0, strings.Index(failure.Output, "ERROR")):])
	}
	return errors.Join(err, m.change(ctx, trust, before["trust"]))
}

// installProcedures gives the server RDS's procedures, under the names that its version has them by.
func (m *mysql) installProcedures(ctx context.Context) error {
	const dropOldNames = "SET sql_log_bin = 0; DROP PROCEDURE IF EXISTS mysql.rds_set_external_master; DROP PROCEDURE IF EXISTS mysql.rds_reset_external_master;\n"
	return m.Run(ctx, dropOldNames+inDialect(m.Installation, mysqlProcedures))
}

func (m *mysql) duplicate(ctx context.Context) (engine, error) {
	instance, err := m.Copy(ctx)
	if err != nil {
		return nil, err
	}
	return &mysql{instance}, nil
}

func (m *mysql) upgrade(ctx context.Context, to server.Installation, parameters Parameters) server.Outcome {
	options, err := m.options(ctx, to, parameters)
	if err != nil {
		return server.Outcome{Err: err}
	}
	upgraded, outcome := m.Upgrade(ctx, to, options...)
	if outcome.Err != nil {
		return outcome
	}
	if outcome.Err = (&mysql{upgraded}).installProcedures(ctx); outcome.Err != nil {
		upgraded.Remove()
		return outcome
	}
	m.Remove()
	m.Instance = upgraded
	return outcome
}

func (m *mysql) endSessions(ctx context.Context) error {
	return until(ctx, func() (bool, error) {
		session, err := m.row(ctx, "SELECT id AS id FROM information_schema.processlist "+
			"WHERE user NOT IN ('root', 'system user', 'event_scheduler') AND command NOT LIKE 'Binlog Dump%'")
		if session != nil {
			_ = m.exec(ctx, "KILL "+session["id"]) // it may have ended by itself
		}
		return session == nil, err
	})
}

func (*mysql) readOnlyParameter() string { return "read_only" }
func (m *mysql) port() int               { return m.Port }
func (m *mysql) remove()                 { m.Remove() }

// session runs do on one connection of root's.
func (m *mysql) session(ctx context.Context, do func(*sql.Conn) error) error {
	config := mysqldriver.NewConfig()
	config.User, config.Net, config.Addr, config.InterpolateParams, config.Logger = "root", "unix", m.Socket(), true, &mysqldriver.NopLogger{}
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer func() { _ = db.Close() }()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	return do(conn)
}

func (m *mysql) exec(ctx context.Context, statement string, args ...any) error {
	return m.session(ctx, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, inDialect(m.Installation, statement), args...)
		return err
	})
}

// row returns a query's first row by the names of its columns, which differ between versions, or nil if it has none.
func (m *mysql) row(ctx context.Context, query string) (row map[string]string, err error) {
	err = m.session(ctx, func(conn *sql.Conn) error {
		rows, err := conn.QueryContext(ctx, inDialect(m.Installation, query))
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		names, err := rows.Columns()
		if err != nil || !rows.Next() {
			return errors.Join(err, rows.Err())
		}
		values, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range values {
			targets[i] = &values[i]
		}
		row, err = map[string]string{}, rows.Scan(targets...)
		for i, name := range names {
			row[name] = values[i].String
		}
		return err
	})
	return row, err
}
