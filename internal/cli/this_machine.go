package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"time"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/run"
)

// localFiles returns the store of local runs. Each simulated RDS has its own, since their databases' names may clash.
func localFiles() store.Files {
	dir := os.Getenv("STEPUP_STATE_DIR")
	if dir != "" {
		return store.Files{Dir: dir}
	}
	home, _ := os.UserHomeDir()
	dir = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "stepup")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(os.TempDir(), fmt.Sprintf("stepup-%d", os.Getuid()))
	}
	if endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_RDS"), os.Getenv("AWS_ENDPOINT_URL")); endpoint != "" {
		dir = filepath.Join(dir, fmt.Sprintf("endpoint-%.6x", sha256.Sum256([]byte(endpoint))))
	}
	return store.Files{Dir: dir}
}

// thisMachine is the backend of local runs, which other processes reach through their files.
type thisMachine struct{ files store.Files }

func (m thisMachine) Store() *store.Store {
	return &store.Store{Table: m.files, Now: time.Now, Running: m.files.Running}
}

func (m thisMachine) Running(ctx context.Context, name string) (bool, error) {
	return m.files.Running(ctx, local.ExecutionID(name))
}

// knows reports whether the execution is one of this machine's, even one that has recorded nothing yet.
func (m thisMachine) knows(ctx context.Context, name string) bool {
	running, _ := m.Running(ctx, name)
	stored, _ := m.Store().Run(ctx, name)
	return running || stored != (store.Run{}) || isFleet(ctx, m, name)
}

// recordKilled puts the runs whose processes died into the history. Only their leases tell of them,
// and the next run takes those over. It does what it can: the history must not hold up an upgrade.
func (m thisMachine) recordKilled(ctx context.Context) {
	leases, _ := m.Store().Leases(ctx)
	for _, lease := range leases {
		if running, err := m.Running(ctx, lease.Owner.Name); running || err != nil {
			continue
		}
		if closed, err := m.Follow(ctx, lease.Owner.Name, func([]byte) {}); err == nil {
			_ = m.Store().SaveResult(ctx, handlers.ResultOf(closed))
		}
	}
}

func (m thisMachine) Decide(ctx context.Context, token string, decision api.Decision) error {
	return m.Store().Decide(ctx, token, decision)
}

func (thisMachine) Whoami(context.Context) (string, error) {
	if current, err := user.Current(); err == nil {
		return current.Username, nil
	}
	return fmt.Sprintf("user %d", os.Getuid()), nil
}

func (m thisMachine) Follow(ctx context.Context, name string, show func(state []byte)) (store.Run, error) {
	for {
		running, err := m.Running(ctx, name)
		stored, readErr := m.Store().Run(ctx, name)
		switch err = errors.Join(err, readErr); {
		case err != nil, stored.Result != nil:
			return stored, err
		case stored.State != nil && !running:
			killed := run.Closure{Error: "Killed", Cause: "the process that ran it has ended", At: stored.State.Job().ReadAt}
			return store.Run{State: run.Recover(stored.State, killed)}, nil
		case !running:
			return stored, sfn.ErrUnknown
		}
		state, _ := json.Marshal(stored.State)
		show(state)
		if err := sfn.Pause(ctx, 300*time.Millisecond); err != nil {
			return stored, err
		}
	}
}
