package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/fleet"
)

// kindFleet holds a fleet's run, the pages of its entries, and its memory between runs.
const kindFleet = "fleet"

func fleetKey(name string) Key { return Key{kindFleet, "run " + name} }

func pageKey(name string, page int) Key { return Key{kindFleet, fmt.Sprintf("page %s %d", name, page)} }

// Fleet returns a fleet's execution as last recorded; nil if there is none of that name.
func (s *Store) Fleet(ctx context.Context, name string) (*fleet.Run, error) {
	run, _, err := get[*fleet.Run](ctx, s, fleetKey(name))
	return run, err
}

// SaveFleet records a fleet's execution. While its lanes are at work, use UpdateFleet.
func (s *Store) SaveFleet(ctx context.Context, run *fleet.Run) error {
	return put(ctx, s, fleetKey(run.Execution.Name), run, nil)
}

// UpdateFleet changes a fleet's execution, and returns it as written.
func (s *Store) UpdateFleet(ctx context.Context, name string, change func(*fleet.Run)) (*fleet.Run, error) {
	return modify(ctx, s, fleetKey(name), change)
}

// modify changes an item that exists, and starts again if someone else writes in between.
func modify[T any](ctx context.Context, s *Store, key Key, change func(T)) (T, error) {
	for {
		value, revision, err := get[T](ctx, s, key)
		if err != nil {
			return value, err
		} else if revision == "" {
			return value, fmt.Errorf("the stored %s %s is gone", key.Kind, key.Name)
		}
		change(value)
		if err := put(ctx, s, key, value, &revision); !errors.Is(err, ErrConflict) {
			return value, err
		}
	}
}

// SaveEntries records a fleet's entries from the start of a page onwards.
func (s *Store) SaveEntries(ctx context.Context, name string, page int, entries []fleet.Entry) error {
	for chunk := range slices.Chunk(entries, fleet.PageSize) {
		if err := put(ctx, s, pageKey(name, page), chunk, nil); err != nil {
			return err
		}
		page++
	}
	return nil
}

// Entries returns the entries from one index up to another.
func (s *Store) Entries(ctx context.Context, name string, from, to int) ([]fleet.Entry, error) {
	entries := make([]fleet.Entry, 0, to-from)
	for next := from; next < to; next = from + len(entries) {
		page, _, err := get[[]fleet.Entry](ctx, s, pageKey(name, next/fleet.PageSize))
		if err != nil {
			return nil, err
		} else if len(page) <= next%fleet.PageSize {
			return nil, fmt.Errorf("the stored databases of %s are incomplete", name)
		}
		page = page[next%fleet.PageSize:]
		entries = append(entries, page[:min(len(page), to-next)]...)
	}
	return entries, nil
}

// RecordEntry keeps how one of a fleet's databases ended, and returns its entry.
func (s *Store) RecordEntry(ctx context.Context, name string, index int, result api.Result) (fleet.Entry, error) {
	page, err := modify(ctx, s, pageKey(name, index/fleet.PageSize), func(page []fleet.Entry) { page[index%fleet.PageSize].Record(result) })
	if err != nil {
		return fleet.Entry{}, err
	}
	return page[index%fleet.PageSize], nil
}

// ListFleet puts a fleet that has ended into the history.
func (s *Store) ListFleet(ctx context.Context, result fleet.Result) error {
	return s.list(ctx, result.Overall())
}

// Memory returns what earlier runs of a fleet have left for the next.
func (s *Store) Memory(ctx context.Context, key string) (fleet.Memory, error) {
	memory, _, err := get[fleet.Memory](ctx, s, Key{kindFleet, "memory " + key})
	return memory.Recalled(s.Now()), err
}

// Remember leaves a memory for a fleet's next run.
func (s *Store) Remember(ctx context.Context, key string, memory fleet.Memory) error {
	return put(ctx, s, Key{kindFleet, "memory " + key}, memory, nil)
}
