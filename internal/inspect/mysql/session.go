package mysql

import (
	"context"
	"database/sql"

	driver "github.com/go-sql-driver/mysql"
)

// A session is one connection.
type session struct {
	pool *sql.DB
	conn *sql.Conn
}

func connect(ctx context.Context, server *driver.Config) (*session, error) {
	config := server.Clone()
	config.Logger = &driver.NopLogger{}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	s := &session{pool: sql.OpenDB(connector)}
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if s.conn, err = s.pool.Conn(connecting); err != nil {
		_ = s.pool.Close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() { _, _ = s.conn.Close(), s.pool.Close() }

// query returns a statement's rows as text, with NULL as nothing.
func (s *session) query(ctx context.Context, statement string, args ...any) ([][]string, error) {
	rows, err := s.conn.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	raw, targets := make([]sql.RawBytes, len(columns)), make([]any, len(columns))
	for i := range raw {
		targets[i] = &raw[i]
	}
	var all [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(raw))
		for i, value := range raw {
			row[i] = string(value)
		}
		all = append(all, row)
	}
	return all, rows.Err()
}
