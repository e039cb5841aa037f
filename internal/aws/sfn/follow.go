package sfn

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/run"
)

const (
	followEvery = 2 * time.Second
	// missesAllowed is how many looks in a row may fail before the follower gives up. Step Functions
	// is eventually consistent, so even a new execution may not be found at first.
	missesAllowed = 5
)

// Follow waits for an execution to close and returns its result or its last state, showing its states as they pass. An error is the follower's own, and says nothing about the execution.
func (c *Client) Follow(ctx context.Context, name string, show func(state []byte)) (store.Run, error) {
	for misses := 0; ; {
		described, err := c.api.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: c.executionARN(name)})
		if err != nil {
			absent := errors.As(err, new(*types.ExecutionDoesNotExist))
			if misses++; absent && misses > 2 && !c.started {
				return c.forgotten(ctx, name)
			} else if misses > missesAllowed || !absent && !rds.Classify(err).Transient() {
				return store.Run{}, err
			}
		} else {
			misses = 0
			state, report := c.latest(ctx, name)
			show(state)
			if !isOpen(described.Status) {
				return c.closed(ctx, described, state, report), nil
			}
		}
		if err := Pause(ctx, followEvery); err != nil {
			return store.Run{}, err
		}
	}
}

// ErrUnknown says that there is no execution of that name.
var ErrUnknown = errors.New("there is no such execution")

// forgotten returns the result of an execution that Step Functions does not know. It keeps them
// for 90 days, and the store for longer.
func (c *Client) forgotten(ctx context.Context, name string) (store.Run, error) {
	if stored, err := c.Store().Run(ctx, name); err == nil && stored.Result != nil {
		return stored, nil
	}
	return store.Run{}, ErrUnknown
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
func (c *Client) latest(ctx context.Context, name string) (state []byte, report api.Ending) {
	history, err := c.api.GetExecutionHistory(ctx, &sfn.GetExecutionHistoryInput{ExecutionArn: c.executionARN(name), ReverseOrder: true, MaxResults: 30})
	if err != nil {
		return nil, report
	}
	for _, event := range history.Events {
		if entered := event.StateEnteredEventDetails; entered != nil {
			input := []byte(aws.ToString(entered.Input))
			var s run.State
			if json.Unmarshal(input, &s) == nil && s.Pace.Next != "" {
				return input, report
			}
			if report.Result.Outcome == "" && event.Type == types.HistoryEventTypeChoiceStateEntered {
				_ = json.Unmarshal(input, &report) // anything else leaves it empty
			}
		}
	}
	return nil, report
}

// closed finds the result of a closed execution: whole in its history or as its output; else in the
// store, where an aborted or a very large one is put; else abridged. For one that has none, it recovers the last state.
func (c *Client) closed(ctx context.Context, described *sfn.DescribeExecutionOutput, state []byte, report api.Ending) store.Run {
	result := report.Result
	if result.Outcome == "" {
		_ = json.Unmarshal([]byte(aws.ToString(cmp.Or(described.Output, described.Cause))), &result) // anything else leaves it empty
	}
	if result.Outcome == "" || result.Abridged {
		if stored, _ := c.Store().Run(ctx, aws.ToString(described.Name)); stored.Result != nil {
			return stored
		}
	}
	if result.Outcome != "" {
		return store.Run{Result: &result}
	}
	last := new(run.State)
	if json.Unmarshal(state, last) != nil {
		last = &run.State{Phase: run.Unknown, StartedAt: aws.ToTime(described.StartDate)}
	}
	return store.Run{State: run.Recover(last, run.Closure{
		Name: aws.ToString(described.Name), Status: string(described.Status), Input: aws.ToString(described.Input),
		Error: aws.ToString(described.Error), Cause: aws.ToString(described.Cause), At: aws.ToTime(described.StopDate),
	})}
}
