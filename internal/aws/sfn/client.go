// Package sfn starts and follows executions of the deployed workflow.
package sfn

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/stepup-rds/stepup/internal/aws/rds"
)

// machineName is the name that the stack gives the upgrade workflow.
const machineName = "stepup-upgrade"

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
	parsed, err := arn.Parse(upgradeMachine(machine))
	if err != nil {
		return nil, err
	}
	return &Client{config: config, api: sfn.NewFromConfig(config, func(o *sfn.Options) { o.Region = parsed.Region }), machine: parsed}, nil
}

// Caller returns who the configuration's credentials belong to.
func Caller(ctx context.Context, config aws.Config) (arn.ARN, error) {
	caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return arn.ARN{}, fmt.Errorf("cannot tell who you are to AWS: %s", rds.Explain(err))
	}
	return arn.Parse(aws.ToString(caller.Arn))
}

// Deployed fails if the machine does not exist, so that nobody is asked to confirm a plan that cannot
// run. Any other trouble is left to Start: a caller who may start it need not be allowed to describe it.
func (c *Client) Deployed(ctx context.Context) error {
	_, err := c.api.DescribeStateMachine(ctx, &sfn.DescribeStateMachineInput{StateMachineArn: aws.String(c.machine.String())})
	if errors.As(err, new(*types.StateMachineDoesNotExist)) {
		return c.notDeployed()
	}
	return nil
}

func (c *Client) notDeployed() error {
	return fmt.Errorf("stepup is not deployed in %s of account %s: run 'make deploy', give --state-machine, or use --local", c.machine.Region, c.machine.AccountID)
}

// Start starts an execution. Its name makes the call safe to repeat.
func (c *Client) Start(ctx context.Context, name string, input []byte) error {
	_, err := c.api.StartExecution(ctx, &sfn.StartExecutionInput{StateMachineArn: aws.String(c.machine.String()), Name: &name, Input: aws.String(string(input))})
	switch {
	case err == nil, errors.As(err, new(*types.ExecutionAlreadyExists)):
		c.started = true
		return nil
	case errors.As(err, new(*types.StateMachineDoesNotExist)):
		return c.notDeployed()
	case rds.Classify(err) == rds.Unanswered, ctx.Err() != nil:
		return fmt.Errorf("no answer came, so %s may or may not have started: %s\nFind out with: stepup watch %[1]s", name, rds.Explain(err))
	default:
		return fmt.Errorf("cannot start an execution: %s", rds.Explain(err))
	}
}

func (c *Client) executionARN(name string) *string {
	execution := c.machine
	execution.Resource = "execution:" + strings.TrimPrefix(execution.Resource, "stateMachine:") + ":" + name
	return aws.String(execution.String())
}
