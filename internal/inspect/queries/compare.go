package queries

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"
)

// A Server plans and runs statements. Its refusal of one is in the Reading; an error means that it cannot be asked.
type Server interface {
	// Statements returns those of the server's statistics, the costliest first.
	Statements(ctx context.Context) ([]Statement, error)
	// Complete fills in a statement's database, and its plannable and runnable forms.
	Complete(ctx context.Context, s Statement) (Statement, error)
	Plan(ctx context.Context, s Statement) (Reading, error)
	// Run executes a statement once, in a read-only transaction that it rolls back.
	Run(ctx context.Context, s Statement) (Reading, error)
	Close()
}

// Timeout is the longest that one statement is run for.
const Timeout = 30 * time.Second

// A Reading is what one server made of a statement.
type Reading struct {
	// Plan names the operations, tables and indexes, and no condition.
	Plan string `json:"plan,omitempty"`
	// PlanAsRun is the plan for the values that it was run with, where Plan is the generic one.
	PlanAsRun string `json:"planAsRun,omitempty"`
	// Refusal is the server's error, masked. Unsure marks one that says nothing about the version, such as a missing privilege.
	Refusal string `json:"refusal,omitempty"`
	Unsure  bool   `json:"unsure,omitempty"`
	// RefusedToRun is set if the statement planned, and the refusal came when it was run.
	RefusedToRun bool `json:"refusedToRun,omitempty"`
	// Unanalyzed is set if a table in the plan has no statistics.
	Unanalyzed bool `json:"unanalyzed,omitempty"`

	// Values is a hash of the text that was run, if one was. Milliseconds is the best of its times.
	Values       string  `json:"values,omitempty"`
	Milliseconds float64 `json:"ms,omitempty"`
	TimedOut     bool    `json:"timedOut,omitempty"`
	// Work counts the blocks that PostgreSQL touched, or the rows that MySQL read.
	Work int64 `json:"work,omitempty"`
}

// examine plans a statement and, if it may, runs it: once to warm the cache, and then several times.
func examine(ctx context.Context, server Server, s Statement, execute bool) (Reading, error) {
	planned, err := server.Plan(ctx, s)
	if err != nil || planned.Refusal != "" || !execute || s.Runnable == "" || !s.OnlyReads() {
		return planned, err
	}
	best := planned
	for runs, began := 0, time.Now(); runs < 3 || runs < 6 && time.Since(began) < time.Second; runs++ {
		ran, err := server.Run(ctx, s)
		if err != nil || ran.Refusal != "" {
			planned.Refusal, planned.Unsure, planned.RefusedToRun = ran.Refusal, ran.Unsure, true
			return planned, err
		}
		if runs <= 1 || ran.Milliseconds < best.Milliseconds {
			best.Milliseconds, best.Work, best.TimedOut = ran.Milliseconds, ran.Work, ran.TimedOut
		}
		best.PlanAsRun = cmp.Or(ran.Plan, planned.Plan)
		if ran.TimedOut {
			break
		}
	}
	best.Values = fmt.Sprintf("%.4x", sha256.Sum256([]byte(s.Runnable)))
	return best, nil
}

// A Comparison is how far the work has come. It can be stored between slices.
type Comparison struct {
	// Before holds the readings of a copy that has since been upgraded.
	Before   map[string]Reading `json:"before,omitempty"`
	Verdicts map[string]verdict `json:"verdicts,omitempty"`
}

// keys tells statements apart, also those that differ only in their values.
func keys(statements []Statement) []string {
	all, seen := make([]string, len(statements)), map[string]int{}
	for i, s := range statements {
		key := s.Database + " " + s.ID()
		all[i] = fmt.Sprint(key, " ", seen[key])
		seen[key]++
	}
	return all
}

// outOfTime leaves room for the slowest statement on both servers.
func outOfTime(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return limited && time.Until(deadline) < 7*Timeout
}

// Measure takes the readings of a copy before its upgrade, until it is done or ctx's deadline is near.
func (c *Comparison) Measure(ctx context.Context, statements []Statement, production, theCopy Server) (done bool, err error) {
	if c.Before == nil {
		c.Before = map[string]Reading{}
	}
	for i, key := range keys(statements) {
		s := statements[i]
		if _, measured := c.Before[key]; measured || unusable(s) != "" {
			continue
		}
		var reading Reading
		if s, err = production.Complete(ctx, s); err == nil {
			reading, err = examine(ctx, theCopy, s, true)
		}
		if err != nil {
			return false, err
		}
		if c.Before[key] = reading; outOfTime(ctx) {
			return false, nil
		}
	}
	return true, nil
}

// Sides are the two servers, and whether statements may be run on each.
type Sides struct {
	Before, After       Server
	RunBefore, RunAfter bool
}

// Compare judges each statement, until it is done or ctx's deadline is near.
func (c *Comparison) Compare(ctx context.Context, statements []Statement, sides Sides) (done bool, _ error) {
	if c.Verdicts == nil {
		c.Verdicts = map[string]verdict{}
	}
	for i, key := range keys(statements) {
		if _, judged := c.Verdicts[key]; judged {
			continue
		}
		v, err := c.compareOne(ctx, key, statements[i], sides)
		if err != nil {
			return false, err
		}
		delete(c.Before, key)
		if c.Verdicts[key] = v; outOfTime(ctx) {
			return false, nil
		}
	}
	return true, nil
}

func (c *Comparison) compareOne(ctx context.Context, key string, s Statement, sides Sides) (v verdict, err error) {
	if why := unusable(s); why != "" {
		return verdict{Skipped: why}, nil
	}
	if s, err = sides.Before.Complete(ctx, s); err != nil {
		return v, err
	}
	before, measured := c.Before[key]
	if !measured {
		if before, err = examine(ctx, sides.Before, s, sides.RunBefore); err != nil {
			return v, err
		}
	}
	after, err := examine(ctx, sides.After, s, sides.RunAfter && before.Refusal == "")
	return judge(s, before, after), err
}

func unusable(s Statement) string {
	if s.Unread == "" && !s.IsQuery() {
		return "they are not queries"
	}
	return s.Unread
}
