//go:build unix

package main

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"

	"github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/inspect/catalog"
	"github.com/stepup-rds/stepup/internal/simulator/live/server"
	"github.com/stepup-rds/stepup/test/servertest"
)

// mysqlReader tries each keyword of any version as a name, as the servers' own lists of reserved
// words are not what their parsers go by.
func mysqlReader(ctx context.Context) reader {
	keywords := sync.OnceValues(func() (words []string, err error) {
		for _, i := range servertest.MySQL() {
			if i.AtLeast(8) && err == nil {
				err = withMySQL(ctx, i, func(db *sql.DB) error {
					var list string
					err := db.QueryRowContext(ctx, "SELECT /*+ SET_VAR(group_concat_max_len = 100000) */ GROUP_CONCAT(word) FROM information_schema.keywords").Scan(&list)
					words = append(words, strings.Split(list, ",")...)
					return err
				})
			}
		}
		return words, err
	})
	return func(ctx context.Context, i server.Installation, _ []item) (items []item, err error) {
		words, err := keywords()
		if err != nil {
			return nil, err
		}
		err = withMySQL(ctx, i, func(db *sql.DB) error {
			for _, word := range words {
				_, err := db.ExecContext(ctx, "SELECT 1 AS "+word)
				if _, refused := errors.AsType[*mysql.MySQLError](err); err == nil {
					items = append(items, item{catalog.Identifier, word})
				} else if !refused {
					return err
				}
			}
			return nil
		})
		return items, err
	}
}

func withMySQL(ctx context.Context, i server.Installation, use func(*sql.DB) error) error {
	instance, err := workspace.NewInstance(ctx, i)
	if err != nil {
		return err
	}
	defer instance.Remove()
	if err := instance.Start(ctx); err != nil {
		return err
	}
	db, err := sql.Open("mysql", instance.DSN("root"))
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	return use(db)
}
