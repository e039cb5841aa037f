package sfn

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/store"
)

// Running reports whether the execution with an ARN is still running.
func Running(ctx context.Context, config aws.Config, executionARN string) (bool, error) {
	return running(ctx, sfn.NewFromConfig(config), &executionARN)
}

// Running reports whether the execution with a name is still running.
func (c *Client) Running(ctx context.Context, name string) (bool, error) {
	return running(ctx, c.api, c.executionARN(name))
}

func running(ctx context.Context, api *sfn.Client, executionARN *string) (bool, error) {
	described, err := api.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: executionARN})
	return err == nil && isOpen(described.Status), err
}

func isOpen(status types.ExecutionStatus) bool {
	return status == types.ExecutionStatusRunning || status == types.ExecutionStatusPendingRedrive
}

// Store returns the stack's store, whose table has the machine's name.
func (c *Client) Store() *store.Store {
	api := dynamodb.NewFromConfig(c.config, func(o *dynamodb.Options) { o.Region = c.machine.Region })
	return &store.Store{Table: store.DynamoDB{API: api, Table: strings.TrimPrefix(c.machine.Resource, "stateMachine:")}, Now: time.Now}
}

// Decide answers a request for approval. One that is no longer open gives store.ErrConflict.
func (c *Client) Decide(ctx context.Context, token string, decision api.Decision) error {
	output, err := json.Marshal(decision)
	if err == nil {
		_, err = c.api.SendTaskSuccess(ctx, &sfn.SendTaskSuccessInput{TaskToken: &token, Output: aws.String(string(output))})
	}
	return asConflict(err)
}

// FailApproval ends a wait for approval with the named error, and no answer. One that is no longer open gives store.ErrConflict.
func (c *Client) FailApproval(ctx context.Context, token, name string) error {
	_, err := c.api.SendTaskFailure(ctx, &sfn.SendTaskFailureInput{TaskToken: &token, Error: &name})
	return asConflict(err)
}

func asConflict(err error) error {
	if errors.As(err, new(*types.TaskTimedOut)) || errors.As(err, new(*types.TaskDoesNotExist)) {
		return store.ErrConflict
	}
	return err
}

// Whoami returns the caller's ARN.
func (c *Client) Whoami(ctx context.Context) (string, error) {
	caller, err := Caller(ctx, c.config)
	return caller.String(), err
}

// RegionOf returns the region of a state machine's ARN; nothing if it is not one.
func RegionOf(machine string) string {
	if parsed, err := arn.Parse(machine); err == nil && strings.HasPrefix(parsed.Resource, "stateMachine:") {
		return parsed.Region
	}
	return ""
}

// SplitARN returns an execution's name and, if it is given by its ARN, its state machine's.
func SplitARN(execution string) (name, machine string) {
	parsed, err := arn.Parse(execution)
	parts := strings.Split(parsed.Resource, ":")
	if err != nil || len(parts) != 3 || parts[0] != "execution" {
		return execution, ""
	}
	parsed.Resource = "stateMachine:" + parts[1]
	return parts[2], parsed.String()
}
