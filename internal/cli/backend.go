package cli

import (
	"context"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
)

// A backend is where executions run: the deployed stack, or processes on this machine.
type backend interface {
	Store() *store.Store
	Running(ctx context.Context, name string) (bool, error)
	// Follow waits for an execution to end, and shows its states as they pass. handlers.ResultOf has its result.
	Follow(ctx context.Context, name string, show func(state []byte)) (store.Run, error)
	Decide(ctx context.Context, token string, decision api.Decision) error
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
	command.Flags().StringVar(&p.machine, "state-machine", defaultMachine(),
		"`ARN` of the deployed workflow, or $STEPUP_STATE_MACHINE (default: the one in your account and region)")
	return p
}

func defaultMachine() string { return os.Getenv("STEPUP_STATE_MACHINE") }

// backendOf returns the backend that the flags choose, or this machine if it has run the named execution.
func (p *place) backendOf(ctx context.Context, name string) (backend, error) {
	here := thisMachine{localFiles()}
	if p.local || here.knows(ctx, name) {
		return here, nil
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	account, err := connect(ctx, sfn.RegionOf(p.machine), 1)
	if err != nil {
		return nil, err
	}
	stack, err := p.stack(ctx, account.config)
	if err != nil {
		return nil, err
	}
	return stack, nil
}

func (p *place) check() error {
	if !p.local && p.machine != "" && sfn.RegionOf(p.machine) == "" {
		return usage("%q is not the ARN of a state machine: copy StateMachineArn from the stack's outputs", p.machine)
	}
	return nil
}

func (p *place) stack(ctx context.Context, config aws.Config) (*sfn.Client, error) {
	client, err := sfn.Connect(ctx, config, p.machine)
	if err != nil {
		return nil, trouble("%w", err)
	}
	return client, nil
}
