package conformance

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/database"
	"github.com/stepup-rds/stepup/internal/fleet"
	"github.com/stepup-rds/stepup/internal/run"
	"github.com/stepup-rds/stepup/internal/simulator"
)

// golden holds what version 1 of each format looks like. Files are added to it, and never changed:
// a test that fails on one has found something that a user has stored and can no longer read.
const golden = "testdata/v1"

func TestGoldenDocumentsAreReadWhole(t *testing.T) {
	for pattern, parse := range map[string]func([]byte) (any, error){
		"request.json":      func(data []byte) (any, error) { return api.ParseRequest(data) },
		"fleet.json":        func(data []byte) (any, error) { return fleet.Parse(data) },
		"scenario*.json":    func(data []byte) (any, error) { return simulator.Parse(data) },
		"result-*.json":     unmarshal[api.Result],
		"fleet-result.json": unmarshal[fleet.Result],
	} {
		for _, path := range glob(t, filepath.Join(golden, pattern)) {
			t.Run(filepath.Base(path), func(t *testing.T) {
				parsed, err := parse(read(t, path))
				check(t, err)
				wantWhole(t, read(t, path), parsed)
			})
		}
	}
}

func unmarshal[T any](data []byte) (any, error) {
	value := new(T)
	return value, json.Unmarshal(data, value)
}

var storeKind = regexp.MustCompile(`\bkind[A-Z]\w* += "([a-z-]+)"`)

func TestGoldenStoreItemsAreReadWhole(t *testing.T) {
	files := store.Files{Dir: filepath.Join(golden, "store")}
	readers := storeReaders(t.Context(), &store.Store{Table: files, Now: func() time.Time { return time.Date(2026, 5, 20, 0, 0, 0, 0, time.UTC) }})
	kinds := map[string]bool{}
	for key, get := range readers {
		kinds[key.Kind] = true
		t.Run(key.Kind+" "+key.Name, func(t *testing.T) {
			item, err := files.Get(t.Context(), key)
			check(t, err)
			value, err := get()
			check(t, err)
			stored := decode[struct{ Value json.RawMessage }](t, item.Data).Value
			if r, ok := value.(store.Run); ok && r.State != nil {
				stored, value = inVersion2(t, decode[struct{ State json.RawMessage }](t, stored).State), r.State
			}
			wantWhole(t, stored, value)
		})
	}
	for _, path := range glob(t, root+"/internal/aws/store/*.go") {
		for _, declared := range storeKind.FindAllStringSubmatch(string(read(t, path)), -1) {
			if !kinds[declared[1]] {
				t.Errorf("%s keeps items of the kind %q: add one to %s", path, declared[1], files.Dir)
			}
		}
	}
}

// storeReaders read each golden item as the product does.
func storeReaders(ctx context.Context, s *store.Store) map[store.Key]func() (any, error) {
	key := func(kind, name string) store.Key { return store.Key{Kind: kind, Name: name} }
	return map[store.Key]func() (any, error){
		key("run", "running"):    func() (any, error) { return s.Run(ctx, "running") },
		key("run", "ended"):      func() (any, error) { return s.Run(ctx, "ended") },
		key("cancel", "running"): func() (any, error) { return s.CancelledBy(ctx, "running") },
		key("claims", "running 2026-05-12T09:00:00Z"): func() (any, error) {
			return s.Claims(ctx, &run.State{Execution: run.Execution{Name: "running"}, StartedAt: time.Date(2026, 5, 12, 9, 0, 0, 0, time.UTC)})
		},
		key("approval", "running"): func() (any, error) {
			approval, _, err := s.Approval(ctx, "running")
			return approval, err
		},
		key("decision", "token"): func() (any, error) {
			decision, _, err := s.Decision(ctx, "token")
			return decision, err
		},
		key("history", "2026-05-12T09:00:45Z ended"): func() (last any, err error) {
			err = s.History(ctx, func(brief api.Brief) bool { last = brief; return false })
			return last, err
		},
		key("lock", "arn:aws:rds:us-east-1:123456789012:cluster:app"): func() (any, error) { return first(s.Leases(ctx)) },
		key("copy", "us-east-1 app-copy"):                             func() (any, error) { return first(s.DueCopies(ctx)) },
		key("way-back", "us-east-1 instance app"): func() (any, error) {
			return s.WayBack(ctx, database.Ref{Kind: database.KindInstance, Region: "us-east-1", ID: "app"}, "")
		},

		key("fleet", "run weekly"):    func() (any, error) { return s.Fleet(ctx, "weekly") },
		key("fleet", "page weekly 0"): func() (any, error) { return s.Entries(ctx, "weekly", 0, 2) },
		key("fleet", "memory weekly"): func() (any, error) { return s.Memory(ctx, "weekly") },
	}
}

func first[T any](values []T, err error) (any, error) {
	if len(values) == 0 {
		return nil, err
	}
	return values[0], err
}

// wantWhole requires that a value, written out, says all that a document did. It may say more.
func wantWhole(t *testing.T, document []byte, value any) {
	t.Helper()
	for _, path := range lost("$", decode[any](t, document), decode[any](t, encode(t, value))) {
		t.Errorf("%s was dropped or changed", path)
	}
}

func lost(path string, was, is any) (paths []string) {
	switch was := was.(type) {
	case map[string]any:
		fields, _ := is.(map[string]any)
		for name, value := range was {
			paths = append(paths, lost(path+"."+name, value, fields[name])...)
		}
	case []any:
		items, _ := is.([]any)
		if len(items) != len(was) {
			return []string{path}
		}
		for i := range was {
			paths = append(paths, lost(fmt.Sprintf("%s[%d]", path, i), was[i], items[i])...)
		}
	default:
		if !reflect.DeepEqual(was, is) {
			return []string{path}
		}
	}
	return paths
}
