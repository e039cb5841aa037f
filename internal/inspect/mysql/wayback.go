package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/stepup-rds/stepup/internal/sqltask"
	"github.com/stepup-rds/stepup/internal/version"
)

// The releases that the way back tells apart, numbered as in a version comment.
const (
	longHostNames   = 80017
	readOnlySchemas = 80022 // it also says REPLICA and SOURCE
	binaryLogStatus = 80200
)

// asWritten has both versions print every value alike. Its collation goes into the binary log, so it is one that 5.7 has.
const asWritten = "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci, SESSION time_zone = '+00:00', sql_mode = '', autocommit = 1, " +
	"max_execution_time = 0, lock_wait_timeout = 10, sql_select_limit = 18446744073709551615"

// A side is one of the two servers.
type side struct {
	*session
	server  *driver.Config
	release int
}

func openSide(ctx context.Context, server *driver.Config) (*side, error) {
	if server == nil {
		return nil, errors.New("RDS gives no endpoint for one of the two databases")
	}
	opened, err := connect(ctx, server)
	if err != nil {
		return nil, err
	}
	s := &side{session: opened, server: server}
	var text string
	var major, minor, patch int
	if err = s.exec(ctx, asWritten); err == nil {
		text, err = s.value(ctx, "SELECT version()")
	}
	if err == nil {
		_, err = fmt.Sscanf(text, "%d.%d.%d", &major, &minor, &patch)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.release = major*10000 + minor*100 + patch
	return s, nil
}

func (s *side) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.conn.ExecContext(ctx, statement, args...)
	return err
}

// lines returns the first column of a query.
func (s *side) lines(ctx context.Context, statement string, args ...any) (all []string, _ error) {
	rows, err := s.query(ctx, statement, args...)
	for _, row := range rows {
		all = append(all, row[0])
	}
	return all, err
}

// value returns the first of a query's lines, or nothing.
func (s *side) value(ctx context.Context, statement string, args ...any) (string, error) {
	all, err := s.lines(ctx, statement, args...)
	return append(all, "")[0], err
}

// procedure returns the name by which the server has one of RDS's procedures, or nothing.
// Which of them say master for source differs between versions, and between RDS and Aurora.
func (s *side) procedure(ctx context.Context, name string) (string, error) {
	return s.value(ctx, "SELECT routine_name FROM information_schema.routines WHERE routine_schema = 'mysql' AND routine_name IN (?, ?) ORDER BY 1 DESC",
		name, strings.Replace(name, "_source", "_master", 1))
}

// call runs one of RDS's procedures. The arguments are bound, so no error can quote them as part of a statement.
func (s *side) call(ctx context.Context, name string, args ...any) error {
	found, err := s.procedure(ctx, name)
	if err != nil {
		return err
	} else if found == "" {
		return fmt.Errorf("the login sees no procedure mysql.%s; use the master user", name)
	}
	return s.exec(ctx, fmt.Sprintf("CALL %s(%s)", quoted("mysql", found), strings.Join(slices.Repeat([]string{"?"}, len(args)), ", ")), args...)
}

// refusedWith reports whether an error is the server's answer with one of some numbers, or with any if none is given.
func refusedWith(err error, numbers ...uint16) bool {
	refusal, ok := errors.AsType[*driver.MySQLError](err)
	return ok && (len(numbers) == 0 || slices.Contains(numbers, refusal.Number))
}

// A pair is old blue and production, for one task. A side that the task does not need is nil.
type pair struct {
	sqltask.Task
	blue, green *side
	// oldBlue is for the task that goes on without it.
	oldBlue *driver.Config
	// columns are those of each table that both sides have, as Tables found them.
	columns map[string][]column
}

func (p *pair) aurora() bool { return version.IsAurora(p.Engine) }

// WayBack carries out a task of the way back. A server that it does not need may be nil.
func WayBack(ctx context.Context, blue, green *driver.Config, task sqltask.Task) (answer sqltask.Answer, err error) {
	p := &pair{Task: task, oldBlue: blue}
	action, known := map[sqltask.Action]struct {
		do          func(context.Context, *sqltask.Answer) error
		blue, green bool
	}{
		sqltask.CheckWayBack: {p.checkWayBack, true, false},
		sqltask.Publish:      {p.publish, true, true},
		sqltask.Follow:       {p.follow, true, true},
		sqltask.Watch:        {p.watch, true, true},
		sqltask.Unpublish:    {p.unpublish, false, true},
		sqltask.CheckRevert:  {p.checkRevert, blue != nil || task.Following, true},
		sqltask.Compare:      {p.compare, true, true},
		sqltask.StopWrites:   {p.stopWrites, task.Following, true},
		sqltask.Reopen:       {p.reopen, false, true},
		sqltask.Release:      {p.release, true, false},
		sqltask.CheckOpen:    {p.checkOpen, true, false},
		sqltask.Retire:       {p.retire, false, true},
	}[task.Action]
	if !known {
		return answer, fmt.Errorf("this release does not know the task %q", task.Action)
	}
	if action.blue {
		if p.blue, err = openSide(ctx, blue); err != nil {
			return answer, err
		}
		defer p.blue.close()
	}
	if action.green {
		if p.green, err = openSide(ctx, green); err != nil {
			return answer, err
		}
		defer p.green.close()
	}
	err = action.do(ctx, &answer)
	return answer, err
}
