package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
)

func TestPresence(t *testing.T) {
	files := store.Files{Dir: t.TempDir()}
	running := func(id string) bool {
		is, err := files.Running(t.Context(), id)
		check(t, err)
		return is
	}
	leave, err := files.Attend("a")
	check(t, err)
	equal(t, []bool{running("a"), running("a"), running("b")}, []bool{true, true, false})
	leave()
	equal(t, running("a"), false)
}

func TestDamagedFileIsNamedAndIsNoFreeLock(t *testing.T) {
	files := store.Files{Dir: t.TempDir()}
	s := storeAt(files, noon)
	check(t, s.Hold(t.Context(), lease("first")))
	paths, err := filepath.Glob(filepath.Join(files.Dir, "lock", "*.json"))
	check(t, err)
	check(t, os.Truncate(paths[0], 10))

	err = s.Hold(t.Context(), lease("second"))
	wantError(t, err, store.ErrUnreadable)
	equal(t, errors.Is(err, store.ErrUnavailable), false) // which would be waited for
	if err != nil && !strings.Contains(err.Error(), paths[0]) {
		t.Errorf("%q does not name the file", err)
	}
}

func TestDamagedHistoryFileHidesNoOther(t *testing.T) {
	for _, damage := range []string{"", "{", "{}", `{"name": "z", "revision": "1", "data": {"value": 7}}`} {
		files := store.Files{Dir: t.TempDir()}
		s := storeAt(files, noon)
		for _, name := range []string{"a", "b", "c"} {
			check(t, s.SaveResult(t.Context(), api.Result{Execution: name, StartedAt: noon}))
		}
		paths, err := filepath.Glob(filepath.Join(files.Dir, "history", "*.json"))
		check(t, err)
		check(t, os.WriteFile(paths[0], []byte(damage), 0o600))

		listed := 0
		wantError(t, s.History(t.Context(), func(api.Brief) bool { listed++; return true }), store.ErrUnreadable)
		equal(t, listed, 2)
	}
}
