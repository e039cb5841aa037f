// Package writer is an application in miniature: it inserts numbered rows for as long as it is left
// to, remembers which of them the database acknowledged, and looks for those afterwards.
package writer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/stepup-rds/stepup/internal/simulator/live"
)

// Open returns the master user's connections to a database at a live endpoint.
func Open(postgres bool, endpoint, database string) (*sql.DB, error) {
	if postgres {
		dsn := url.URL{Scheme: "postgres", User: url.UserPassword(live.MasterUser, live.MasterPassword), Host: endpoint, Path: database, RawQuery: "sslmode=disable"}
		config, err := pgx.ParseConfig(dsn.String())
		if err != nil {
			return nil, err
		}
		return stdlib.OpenDB(*config), nil
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.Net, config.Addr, config.DBName = live.MasterUser, live.MasterPassword, "tcp", endpoint, database
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// A Writer inserts into the table "writes", whose key the database generates.
type Writer struct {
	db      *sql.DB
	stop    context.CancelFunc
	stopped chan struct{}

	mu           sync.Mutex
	acknowledged []int
	last         time.Time
	longestGap   time.Duration
	lastError    error
}

// Start creates the table and begins to write, some hundred times a second.
func Start(ctx context.Context, db *sql.DB) (*Writer, error) {
	if _, err := db.ExecContext(ctx, "CREATE TABLE writes (id serial PRIMARY KEY, number int NOT NULL)"); err != nil {
		return nil, err
	}
	w := &Writer{db: db, stopped: make(chan struct{}), last: time.Now()}
	ctx, w.stop = context.WithCancel(ctx)
	go func() {
		defer close(w.stopped)
		// A write whose answer was lost may have been committed, so no number is tried twice.
		for number := 1; ctx.Err() == nil; number++ {
			_, err := db.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf("INSERT INTO writes (number) VALUES (%d)", number))
			w.note(number, err)
			time.Sleep(5 * time.Millisecond)
		}
	}()
	return w, nil
}

func (w *Writer) note(number int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lastError = err; err == nil {
		w.acknowledged, w.longestGap, w.last = append(w.acknowledged, number), max(w.longestGap, time.Since(w.last)), time.Now()
	}
}

// An Audit holds what the writer was told against what the database has.
type Audit struct {
	// Acknowledged counts the writes that succeeded, and Found those of them that are there exactly once.
	Acknowledged, Found int
	// LongestGap is the longest time between two acknowledged writes.
	LongestGap time.Duration
	// Version is the answer to SELECT version().
	Version string
}

// Finish waits for one more write to succeed, stops, and reads the table back.
func (w *Writer) Finish(ctx context.Context) (Audit, error) {
	err := w.awaitWrite(ctx)
	w.stop()
	<-w.stopped
	audit := Audit{Acknowledged: len(w.acknowledged), LongestGap: w.longestGap}
	if err != nil {
		return audit, err
	}
	rows, err := w.db.QueryContext(ctx, "SELECT number FROM writes")
	if err != nil {
		return audit, err
	}
	defer func() { _ = rows.Close() }()
	times := map[int]int{}
	for rows.Next() {
		var number int
		if err := rows.Scan(&number); err != nil {
			return audit, err
		}
		times[number]++
	}
	for _, number := range w.acknowledged {
		if times[number] == 1 {
			audit.Found++
		}
	}
	return audit, errors.Join(rows.Err(), w.db.QueryRowContext(ctx, "SELECT version()").Scan(&audit.Version))
}

func (w *Writer) awaitWrite(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	for since := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		w.mu.Lock()
		last, err := w.last, w.lastError
		w.mu.Unlock()
		if last.After(since) {
			return nil
		} else if ctx.Err() != nil {
			return fmt.Errorf("the database takes no writes: %w", errors.Join(err, ctx.Err()))
		}
	}
}
