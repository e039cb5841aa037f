package checksum

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"
)

// A pair has one table of 100,000 rows, each with a value on either side.
type pair struct {
	production, follower map[int]int
	// busy is a row that production changes before every reading.
	busy int
	read int
}

const rows = 100_000

func bounds(r Range) (after, through int) {
	if through = rows; r.After != nil {
		after, _ = strconv.Atoi(*r.After)
	}
	if r.Through != nil {
		through, _ = strconv.Atoi(*r.Through)
	}
	return after, through
}

func (*pair) Tables(context.Context) ([]Table, error) {
	return []Table{{Database: "app", Name: "orders", Key: "id"}}, nil
}

func (*pair) Bound(_ context.Context, r Range, n int) (*string, error) {
	if after, _ := bounds(r); after+n < rows {
		return new(strconv.Itoa(after + n)), nil
	}
	return nil, nil
}

func (p *pair) Sum(_ context.Context, r Range, follower bool) (string, error) {
	values := p.follower
	if !follower {
		values = p.production
	}
	if p.busy > 0 {
		p.production[p.busy]++
		p.follower[p.busy] = p.production[p.busy] - 1000
	}
	after, through := bounds(r)
	p.read += through - after
	sum := 0
	for key, value := range values {
		if key > after && key <= through {
			sum += value
		}
	}
	return fmt.Sprint(sum), nil
}

func (*pair) CatchUp(context.Context, string) error { return nil }

func TestCompare(t *testing.T) {
	for name, tc := range map[string]struct {
		busy, wrong                 int
		differsBefore, differsAfter bool
		readAfter                   int
	}{
		"equal":                          {},
		"a row that keeps changing":      {busy: 95_000, readAfter: 2 * rowsInRange},
		"a row that differs":             {wrong: 5, differsBefore: true, differsAfter: true},
		"one beside a row that changes":  {busy: 95_000, wrong: 95_001, differsAfter: true, readAfter: 2 * rowsInRange},
		"one at the boundary of a range": {wrong: rowsInRange, differsBefore: true, differsAfter: true},
	} {
		t.Run(name, func(t *testing.T) {
			p, c := &pair{production: map[int]int{tc.wrong: 1}, follower: map[int]int{}, busy: tc.busy}, new(Cursor)
			ctx, cancel := context.WithTimeout(t.Context(), margin-time.Second) // so that each slice takes one range
			defer cancel()
			for done := false; !done; {
				var err error
				if done, err = c.Compare(ctx, p); err != nil {
					t.Fatal(err)
				}
				stored, _ := json.Marshal(c)
				if c = new(Cursor); json.Unmarshal(stored, c) != nil {
					t.Fatalf("cannot read %s", stored)
				}
			}
			before := c.Findings().Blocked()
			p.follower[p.busy], p.busy, p.read = p.production[p.busy], 0, 0
			if err := c.Finish(ctx, p); err != nil || before != tc.differsBefore || c.Findings().Blocked() != tc.differsAfter || p.read != tc.readAfter {
				t.Errorf("it differs before the stop: %t; after it: %t, having read %d rows; %v", before, c.Findings().Blocked(), p.read, err)
			}
		})
	}
}

func TestSchemaChangesNamesBothSides(t *testing.T) {
	found := SchemaChanges([]string{"table a", "table new"}, []string{"table dropped", "table a"})
	if want := []string{"only on production: table new", "only on old blue: table dropped"}; !slices.Equal(found[0].Objects, want) {
		t.Errorf("got %q", found[0].Objects)
	}
}
