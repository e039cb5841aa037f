// Package execution starts and follows executions of the deployed workflow.
package execution

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// machineName is the name that the stack gives the upgrade workflow.
const machineName = "stepup-upgrade"

const (
	followEvery = 2 * time.Second
	// missesAllowed is how many looks in a row may fail before the follower gives up. Step Functions
	// is eventually consistent, so even a new execution may not be found at first.
	missesAllowed = 5
)

// A Client reaches one deployed state machine.
type Client struct {
	config  aws.Config
	api     *sfn.Client
	machine arn.ARN
	// started is set once this client has started an execution, which is then known to exist.
	started bool
}

// Connect returns a client for the machine with the given ARN, or else for the one in the caller's account and region.
func Connect(ctx context.Context, config aws.Config, machine string) (*Client, error) {
	if machine == "" {
		caller, err := Caller(ctx, config)
		if err != nil {
			return nil, fmt.Errorf("%w\nGive --state-machine, or use --local, which needs no deployment", err)
		}
		machine = arn.ARN{Partition: caller.Partition, Service: "states", Region: config.Region, AccountID: caller.AccountID, Resource: "stateMachine:" + machineName}.String()
	}
	parsed, err := arn.Parse(machine)
	if err != nil {
		return nil, err
	}
	return &Client{config: config, api: sfn.NewFromConfig(config, func(o *sfn.Options) { o.Region = parsed.Region }), machine: parsed}, nil
}

// Caller returns who the configuration's credentials belong to.
func Caller(ctx context.Context, config aws.Config) (arn.ARN, error) {
	caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return arn.ARN{}, fmt.Errorf("cannot tell who you are to AWS: %s", rdsclient.Explain(err))
	}
	return arn.Parse(aws.ToString(caller.Arn))
}

// Start starts an execution. Its name makes the call safe to repeat.
func (c *Client) Start(ctx context.Context, name string, input []byte) error {
	_, err := c.api.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: aws.String(c.machine.String()), Name: &name, Input: aws.String(string(input))})
	switch {
	case err == nil, errors.As(err, new(*types.ExecutionAlreadyExists)):
		c.started = true
		return nil
	case errors.As(err, new(*types.StateMachineDoesNotExist)):
		return fmt.Errorf("stepup is not deployed in %s of account %s: run 'make deploy', give --state-machine, or use --local", c.machine.Region, c.machine.AccountID)
	case rdsclient.Classify(err) == rdsclient.Unanswered:
		return fmt.Errorf("no answer came, so %s may or may not have started: %s\nFind out with: stepup watch %[1]s", name, rdsclient.Explain(err))
	default:
		return fmt.Errorf("cannot start an execution: %s", rdsclient.Explain(err))
	}
}

func (c *Client) executionARN(name string) *string {
	execution := c.machine
	execution.Resource = "execution:" + strings.TrimPrefix(execution.Resource, "stateMachine:") + ":" + name
	return aws.String(execution.String())
}

// Follow waits for an execution to close and returns its result, showing its states as they pass.
// An error is the follower's own, and says nothing about the execution.
func (c *Client) Follow(ctx context.Context, name string, show func(state []byte)) (upgrade.Result, error) {
	for misses := 0; ; {
		described, err := c.api.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: c.executionARN(name)})
		if err != nil {
			absent := errors.As(err, new(*types.ExecutionDoesNotExist))
			if misses++; absent && misses > 2 && !c.started {
				return c.forgotten(ctx, name)
			} else if misses > missesAllowed || !absent && !rdsclient.Classify(err).Passing() {
				return upgrade.Result{}, err
			}
		} else {
			misses = 0
			state, report := c.latest(ctx, name)
			show(state)
			if !isOpen(described.Status) {
				return resultOf(described, state, report), nil
			}
		}
		if err := Pause(ctx, followEvery); err != nil {
			return upgrade.Result{}, err
		}
	}
}

// ErrUnknown says that there is no execution of that name.
var ErrUnknown = errors.New("there is no such execution")

// forgotten returns the result of an execution that Step Functions does not know. It keeps them
// for 90 days, and the store for longer.
func (c *Client) forgotten(ctx context.Context, name string) (upgrade.Result, error) {
	if run, err := c.Store().Run(ctx, name); err == nil && run.Result != nil {
		return *run.Result, nil
	}
	return upgrade.Result{}, ErrUnknown
}

// Pause waits between two looks.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

// latest returns the run's last state, and its report if it has made one. Both are only a help, so
// without the right to read the history there are none.
func (c *Client) latest(ctx context.Context, name string) (state []byte, report upgrade.Ending) {
	history, err := c.api.GetExecutionHistory(ctx, &sfn.GetExecutionHistoryInput{ExecutionArn: c.executionARN(name), ReverseOrder: true, MaxResults: 30})
	if err != nil {
		return nil, report
	}
	for _, event := range history.Events {
		if entered := event.StateEnteredEventDetails; entered != nil {
			input := []byte(aws.ToString(entered.Input))
			var s upgrade.State
			if json.Unmarshal(input, &s) == nil && s.Next != "" {
				return input, report
			}
			_ = json.Unmarshal(input, &report) // anything else leaves it empty
		}
	}
	return nil, report
}

// resultOf finds the result of a closed execution: whole in its history, or as its output, or
// abridged as its cause. One that never reported is judged from its last state.
func resultOf(described *sfn.DescribeExecutionOutput, state []byte, report upgrade.Ending) upgrade.Result {
	if report.Result.Outcome != "" {
		return report.Result
	}
	for _, document := range []*string{described.Output, described.Cause} {
		var result upgrade.Result
		if json.Unmarshal([]byte(aws.ToString(document)), &result) == nil && result.Outcome != "" {
			return result
		}
	}
	s := upgrade.State{Execution: upgrade.Execution{Name: aws.ToString(described.Name)}, StartedAt: aws.ToTime(described.StartDate)}
	if json.Unmarshal(state, &s) != nil {
		s.Input, s.Next = []byte(aws.ToString(described.Input)), upgrade.ToPrimary // it may have got anywhere
	}
	s.Crash = upgrade.CrashOf(string(described.Status), aws.ToString(described.Error), aws.ToString(described.Cause))
	return progress.Conclude(&s, aws.ToTime(described.StopDate))
}
