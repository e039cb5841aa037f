package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Files is a Table in a folder, which the processes of one machine can share.
type Files struct{ Dir string }

type file struct {
	Name     string          `json:"name"`
	Revision string          `json:"revision"`
	Expires  time.Time       `json:"expires,omitzero"`
	Data     json.RawMessage `json:"data"`
}

// path hashes the name, which may be an ARN or anything that a user has typed.
func (f Files) path(key Key) string {
	return filepath.Join(f.Dir, key.Kind, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(key.Name))))
}

// Get implements Table.
func (f Files) Get(_ context.Context, key Key) (Item, error) { return readItem(key.Kind, f.path(key)) }

func readItem(kind, path string) (Item, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Item{}, nil
	} else if err != nil {
		return Item{}, err
	}
	var stored file
	if json.Unmarshal(data, &stored) != nil || stored.Revision == "" {
		return Item{}, fmt.Errorf("%w %s: the file %s is damaged", ErrUnreadable, kind, path)
	}
	return Item{Key: Key{kind, stored.Name}, Data: stored.Data, Revision: stored.Revision, Expires: stored.Expires}, nil
}

// Put implements Table.
func (f Files) Put(ctx context.Context, item Item) error { return f.write(ctx, item, nil) }

// Swap implements Table.
func (f Files) Swap(ctx context.Context, item Item, was string) error {
	return f.write(ctx, item, &was)
}

// write replaces a file in one step, so that a reader never sees half of it.
func (f Files) write(ctx context.Context, item Item, was *string) (err error) {
	path := f.path(item.Key)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	guard := flock.New(filepath.Join(f.Dir, "write.lock"))
	if _, err := guard.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, guard.Unlock()) }()

	if was != nil {
		if stored, err := f.Get(ctx, item.Key); err != nil {
			return err
		} else if stored.Revision != *was {
			return ErrConflict
		}
	}
	data, err := json.Marshal(file{item.Name, item.Revision, item.Expires, item.Data})
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Each implements Table.
func (f Files) Each(_ context.Context, kind string, visit func(Item) bool) error {
	names, err := fs.Glob(os.DirFS(filepath.Join(f.Dir, kind)), "*.json")
	var items []Item
	for _, name := range names {
		item, failure := readItem(kind, filepath.Join(f.Dir, kind, name))
		switch {
		case failure == nil:
			items = append(items, item)
		case errors.Is(failure, ErrUnreadable):
			err = errors.Join(err, failure)
		default:
			return failure
		}
	}
	visitLastFirst(items, visit)
	return err
}

// Attend shows an execution as running until leave is called or this process ends, however it ends.
func (f Files) Attend(executionID string) (leave func(), err error) {
	presence := f.presence(executionID)
	if err := os.MkdirAll(filepath.Dir(presence.Path()), 0o700); err != nil {
		return nil, err
	}
	return func() { _, _ = presence.Unlock(), os.Remove(presence.Path()) }, presence.Lock()
}

// Running reports whether some process attends the execution.
func (f Files) Running(_ context.Context, executionID string) (bool, error) {
	presence := f.presence(executionID)
	if _, err := os.Stat(presence.Path()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	free, err := presence.TryRLock()
	return !free, errors.Join(err, presence.Unlock())
}

func (f Files) presence(executionID string) *flock.Flock {
	return flock.New(f.path(Key{"presence", executionID}) + ".lock")
}
