package store_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepup-rds/stepup/internal/aws/store"
)

func TestMemory(t *testing.T) { suite(t, func(*testing.T) store.Table { return new(store.Memory) }) }

func TestFiles(t *testing.T) {
	suite(t, func(t *testing.T) store.Table { return store.Files{Dir: t.TempDir()} })
}

// suite is what every table must pass, by itself and under the store's rules.
func suite(t *testing.T, newTable func(*testing.T) store.Table) {
	for name, test := range map[string]func(*testing.T, store.Table){
		"items":              testItems,
		"swap":               testSwap,
		"listing":            testListing,
		"lease":              testLease,
		"taking over":        testTakingOver,
		"contention":         testContention,
		"deliveries":         testDeliveries,
		"runs":               testRuns,
		"claims":             testClaims,
		"cancel and approve": testSteering,
		"formats":            testFormats,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTable(t)) })
	}
}

var noon = time.Date(2026, 5, 12, 12, 0, 0, 0, time.UTC)

func item(kind, name, revision string) store.Item {
	return store.Item{Key: store.Key{Kind: kind, Name: name}, Data: []byte(`{"é":1}`), Revision: revision}
}

func testItems(t *testing.T, table store.Table) {
	for _, name := range []string{"plain", "PLAIN", "arn:aws:rds::1:global-cluster:x", "../up/ü #1"} {
		want := item("a", name, "1")
		got, err := table.Get(t.Context(), want.Key)
		check(t, err)
		equal(t, got, store.Item{})

		for _, want.Expires = range []time.Time{noon, {}} {
			check(t, table.Put(t.Context(), want))
			got, err = table.Get(t.Context(), want.Key)
			check(t, err)
			equal(t, got, want)
		}
	}
}

func testSwap(t *testing.T, table store.Table) {
	for _, step := range []struct {
		was, now, stored string
		err              error
	}{
		{"0", "1", "", store.ErrConflict},
		{"", "1", "1", nil},
		{"", "2", "1", store.ErrConflict},
		{"1", "2", "2", nil},
		{"1", "3", "2", store.ErrConflict},
	} {
		next := item("a", "x", step.now)
		wantError(t, table.Swap(t.Context(), next, step.was), step.err)
		stored, err := table.Get(t.Context(), next.Key)
		check(t, err)
		equal(t, stored.Revision, step.stored)
	}
}

func testListing(t *testing.T, table store.Table) {
	var names []string
	for i := range 205 { // more than a page of DynamoDB's
		names = append(names, fmt.Sprintf("%03d", i*7%205))
		check(t, table.Put(t.Context(), item("a", names[i], "1")))
	}
	check(t, table.Put(t.Context(), item("b", "other", "1")))
	slices.Sort(names)
	slices.Reverse(names)

	list := func(kind string, limit int) (got []string) {
		check(t, table.Each(t.Context(), kind, func(item store.Item) bool {
			got = append(got, item.Name)
			return len(got) < limit
		}))
		return got
	}
	equal(t, list("a", 1000), names)
	equal(t, list("a", 2), names[:2])
	equal(t, list("none", 1000), nil)
}

func testContention(t *testing.T, table store.Table) {
	var holders atomic.Int32
	var starting sync.WaitGroup
	for i := range 8 {
		starting.Go(func() {
			err := storeAt(table, noon).Hold(t.Context(), lease(strconv.Itoa(i)))
			if err == nil {
				holders.Add(1)
			} else if !errors.As(err, new(store.HeldError)) {
				t.Error(err)
			}
		})
	}
	starting.Wait()
	equal(t, holders.Load(), 1)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("the error is %v, want %v", got, want)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
