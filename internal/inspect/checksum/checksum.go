// Package checksum compares the data of a server that takes writes with that of its follower.
// It goes range by range: one that was equal once stays so for as long as replication runs. Only
// the ranges that never stood still are left for when writes have stopped, so that this last
// comparison does not grow with the data.
package checksum

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
)

// A Table is one that both servers have.
type Table struct {
	Database string `json:"database"`
	// Name is quoted for SQL. Key is the first column of the primary key, likewise, if there is one.
	Name    string `json:"name"`
	Key     string `json:"key,omitempty"`
	KeyType string `json:"keyType,omitempty"`
	// Unreplicated is set if its changes do not reach the follower, so that being equal once says nothing.
	Unreplicated bool `json:"unreplicated,omitempty"`
}

func (t Table) String() string { return t.Database + "." + t.Name }

// A Range is the rows whose key is above After, and at most Through. A nil bound is none.
type Range struct {
	Table
	After   *string `json:"after,omitempty"`
	Through *string `json:"through,omitempty"`
}

// A Pair is production and its follower.
type Pair interface {
	// Tables lists the tables of every database, always in the same order.
	Tables(ctx context.Context) ([]Table, error)
	// Bound returns the key that lies some rows into a range on production, or nil if it has fewer.
	Bound(ctx context.Context, r Range, rows int) (*string, error)
	// Sum returns a checksum of a range's rows, on production or on the follower.
	Sum(ctx context.Context, r Range, follower bool) (string, error)
	// CatchUp waits until the follower has all that production has committed in a database so far.
	CatchUp(ctx context.Context, database string) error
}

// A Cursor is how far the comparison has come. It holds the keys at which ranges end, and no other data.
type Cursor struct {
	// Next is the rest of the table that is being compared. It is nil at the start and at the end.
	Next *Range `json:"next,omitempty"`
	// Changing lists the ranges that never stood still, and Different the tables that differ.
	Changing  []Range  `json:"changing,omitempty"`
	Different []string `json:"different,omitempty"`
}

const (
	rowsInRange = 10_000
	tries       = 3
	// mostChanging bounds the cursor. Above it, neighbouring ranges are joined.
	mostChanging = 200
	// margin is left of a slice for its last range.
	margin = time.Minute
)

// Compare goes on from the cursor until it is done, or until shortly before ctx's deadline.
func (c *Cursor) Compare(ctx context.Context, pair Pair) (done bool, _ error) {
	tables, err := pair.Tables(ctx)
	if err != nil {
		return false, err
	}
	if c.Next != nil {
		tables = tables[max(0, slices.Index(tables, c.Next.Table)):]
	}
	deadline, limited := ctx.Deadline()
	for _, table := range tables {
		if c.Next == nil || c.Next.Table != table {
			c.Next = &Range{Table: table}
		}
		for last := false; !last; {
			if last, err = c.compareNext(ctx, pair); err != nil {
				return false, err
			} else if !last && limited && time.Until(deadline) < margin {
				return false, nil
			}
		}
		if limited && time.Until(deadline) < margin && table != tables[len(tables)-1] {
			c.Next = &Range{Table: tables[slices.Index(tables, table)+1]}
			return false, nil
		}
	}
	c.Next = nil
	return true, nil
}

// compareNext compares one range, and reports whether that ends its table.
func (c *Cursor) compareNext(ctx context.Context, pair Pair) (last bool, err error) {
	r := *c.Next
	if r.Key != "" {
		if r.Through, err = pair.Bound(ctx, r, rowsInRange); err != nil {
			return false, err
		}
	}
	switch equal, still, err := settle(ctx, pair, r); {
	case err != nil:
		return false, err
	case !equal && still:
		c.Different = append(c.Different, r.String())
		return true, nil
	case !equal && !r.Unreplicated:
		c.leave(r)
	}
	c.Next.After = r.Through
	return r.Through == nil, nil
}

func (c *Cursor) leave(r Range) {
	if n := len(c.Changing); n >= mostChanging && c.Changing[n-1].Table == r.Table {
		c.Changing[n-1].Through = r.Through
		return
	}
	c.Changing = append(c.Changing, r)
}

// settle reports whether a range was ever seen equal, and otherwise whether it stood still on both sides throughout.
func settle(ctx context.Context, pair Pair, r Range) (equal, still bool, _ error) {
	var ours, theirs []string
	for try := range tries {
		sum, err := pair.Sum(ctx, r, false)
		if ours = append(ours, sum); err == nil && try > 0 {
			err = pair.CatchUp(ctx, r.Database)
		}
		if err == nil {
			sum, err = pair.Sum(ctx, r, true)
		}
		if theirs = append(theirs, sum); err != nil || sum == ours[try] {
			return err == nil, false, err
		}
	}
	return false, len(slices.Compact(ours)) == 1 && len(slices.Compact(theirs[1:])) == 1, nil
}

// Finish compares what is left, once production has stopped and the follower has caught up.
func (c *Cursor) Finish(ctx context.Context, pair Pair) error {
	tables, err := pair.Tables(ctx)
	left := slices.Clone(c.Changing)
	for _, table := range tables {
		if table.Unreplicated {
			left = append(left, Range{Table: table})
		}
	}
	for _, r := range left {
		if err != nil || slices.Contains(c.Different, r.String()) {
			continue
		}
		var ours, theirs string
		if ours, err = pair.Sum(ctx, r, false); err == nil {
			theirs, err = pair.Sum(ctx, r, true)
		}
		if err == nil && ours != theirs {
			c.Different = append(c.Different, r.String())
		}
	}
	return err
}

// Findings returns a blocker if any table differs.
func (c *Cursor) Findings() api.Findings {
	return WouldLose("The rows of some tables differ between production and old blue.", "", c.Different...)
}

const objectsShown = 200

// WouldLose returns the blocker about some objects for which a revert would lose something, if there are any.
func WouldLose(summary, advice string, objects ...string) api.Findings {
	if len(objects) == 0 {
		return nil
	}
	f := api.Block(api.WritesLost, "", summary, fmt.Sprintf(`%sTo go back all the same, add --accept-lost-writes, or "acceptLostWrites": true.`, advice), objects[:min(len(objects), objectsShown)]...)
	f.ObjectsOmitted = len(objects) - len(f.Objects)
	return api.Findings{f}
}

// SchemaChanges returns a blocker for the lines of production's schema that old blue lacks, and the reverse.
func SchemaChanges(production, old []string) api.Findings {
	only := func(side string, these, others []string) (lines []string) {
		others = slices.Sorted(slices.Values(others))
		for _, line := range these {
			if _, shared := slices.BinarySearch(others, line); !shared {
				lines = append(lines, "only on "+side+": "+line)
			}
		}
		return lines
	}
	return WouldLose("The schemas of production and old blue differ, since DDL is not replicated.",
		"Undo the DDL on production, or repeat it on old blue; a new table's rows must be copied too. ",
		append(only("production", production, old), only("old blue", old, production)...)...)
}
