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

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/execution"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/store"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// A backend is where executions run: the deployed stack, or processes on this machine.
type backend interface {
	Store() *store.Store
	Running(ctx context.Context, name string) (bool, error)
	// Follow waits for an execution to end, and shows its states as they pass.
	Follow(ctx context.Context, name string, show func(state []byte)) (upgrade.Result, error)
	Decide(ctx context.Context, token string, decision upgrade.Decision) error
	// Whoami names the caller, for the record.
	Whoami(ctx context.Context) (string, error)
}

// A place is the flags that choose a backend.
type place struct {
	local   bool
	machine string
}

func addPlaceFlags(command *cobra.Command, localHelp string) *place {
	p := &place{}
	command.Flags().BoolVar(&p.local, "local", false, localHelp)
	command.Flags().StringVar(&p.machine, "state-machine", os.Getenv("STEPUP_STATE_MACHINE"),
		"`ARN` of the deployed workflow, or $STEPUP_STATE_MACHINE (default: the one in your account and region)")
	return p
}

// backendOf returns the backend that the flags choose, or this machine if it has run the named execution.
func (p *place) backendOf(ctx context.Context, name string) (backend, error) {
	here := thisMachine{localFiles()}
	if run, _ := here.Store().Run(ctx, name); p.local || run != (store.Run{}) {
		return here, nil
	}
	account, err := connect(ctx, execution.RegionOf(p.machine), 1)
	if err != nil {
		return nil, err
	}
	stack, err := p.stack(ctx, account.config)
	if err != nil {
		return nil, err
	}
	return stack, nil
}

func (p *place) stack(ctx context.Context, config aws.Config) (*execution.Client, error) {
	if p.machine != "" && execution.RegionOf(p.machine) == "" {
		return nil, usage("%q is not the ARN of a state machine: copy StateMachineArn from the stack's outputs", p.machine)
	}
	client, err := execution.Connect(ctx, config, p.machine)
	if err != nil {
		return nil, trouble("%w", err)
	}
	return client, nil
}

// localFiles returns the store of local runs. Each stand-in for RDS has its own, since their databases' names may clash.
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

func (m thisMachine) Decide(ctx context.Context, token string, decision upgrade.Decision) error {
	return m.Store().Decide(ctx, token, decision)
}

func (thisMachine) Whoami(context.Context) (string, error) {
	if current, err := user.Current(); err == nil {
		return current.Username, nil
	}
	return fmt.Sprintf("user %d", os.Getuid()), nil
}

func (m thisMachine) Follow(ctx context.Context, name string, show func(state []byte)) (upgrade.Result, error) {
	for {
		running, err := m.Running(ctx, name)
		run, readErr := m.Store().Run(ctx, name)
		switch err = errors.Join(err, readErr); {
		case err != nil:
			return upgrade.Result{}, err
		case run.Result != nil:
			return *run.Result, nil
		case run.State != nil && !running:
			run.State.Crash = &upgrade.Crash{Error: "Killed", Cause: "the process that ran it has ended"}
			return progress.Conclude(run.State, run.State.ReadAt), nil
		case !running:
			return upgrade.Result{}, execution.ErrUnknown
		}
		state, _ := json.Marshal(run.State)
		show(state)
		if err := execution.Pause(ctx, 300*time.Millisecond); err != nil {
			return upgrade.Result{}, err
		}
	}
}
