// Package store keeps what outlives a step: locks, cancel flags, approvals and results. The rules
// are written once, over a Table: DynamoDB when deployed, files for local runs, memory for simulations.
package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// A Key names an item.
type Key struct{ Kind, Name string }

// An Item is a document under a key.
type Item struct {
	Key
	Data []byte
	// Revision is new with every write. It is empty if there is no such item.
	Revision string
	// Expires is when the item may be deleted. It can be read long after that.
	Expires time.Time
}

// ErrConflict says that an item has been written since it was read.
var ErrConflict = errors.New("the item has changed since it was read")

// A Table holds items. Every read sees every write before it.
type Table interface {
	Get(ctx context.Context, key Key) (Item, error)
	Put(ctx context.Context, item Item) error
	// Swap writes the item if its stored revision is still was, and otherwise returns ErrConflict.
	Swap(ctx context.Context, item Item, was string) error
	// Each visits the items of a kind, from the last name to the first, until visit returns false.
	Each(ctx context.Context, kind string, visit func(Item) bool) error
}

// Memory is a Table that lasts as long as the process. Its zero value is ready.
type Memory struct {
	mu    sync.Mutex
	items map[Key]Item
}

// Get implements Table.
func (m *Memory) Get(_ context.Context, key Key) (Item, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.items[key], nil
}

// Put implements Table.
func (m *Memory) Put(_ context.Context, item Item) error { return m.write(item, nil) }

// Swap implements Table.
func (m *Memory) Swap(_ context.Context, item Item, was string) error { return m.write(item, &was) }

func (m *Memory) write(item Item, was *string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if was != nil && m.items[item.Key].Revision != *was {
		return ErrConflict
	}
	if m.items == nil {
		m.items = map[Key]Item{}
	}
	m.items[item.Key] = item
	return nil
}

// Each implements Table.
func (m *Memory) Each(_ context.Context, kind string, visit func(Item) bool) error {
	m.mu.Lock()
	items := slices.Collect(maps.Values(m.items))
	m.mu.Unlock()
	visitLastFirst(slices.DeleteFunc(items, func(item Item) bool { return item.Kind != kind }), visit)
	return nil
}

func visitLastFirst(items []Item, visit func(Item) bool) {
	slices.SortFunc(items, func(a, b Item) int { return cmp.Compare(b.Name, a.Name) })
	for _, item := range items {
		if !visit(item) {
			return
		}
	}
}
