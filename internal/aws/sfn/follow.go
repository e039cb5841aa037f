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
	"github.com/stepup-rds/stepup/internal/progress"
	"github.com/stepup-rds/stepup/internal/run"
)

const (
	followEvery = 2 * time.Second
	// missesAllowed is how many looks in a row may fail before the follower gives up. Step Functions
	// is eventually consistent, so even a new execution may not be found at first.
	missesAllowed = 5
)

// Follow waits for an execution to close and returns its result, showing its states as they pass.
// An error is the follower's own, and says nothing about the execution.
func (c *Client) Follow(ctx context.Context, name string, show func(state []byte)) (api.Result, error) {
	for misses := 0; ; {
		described, err := c.api.DescribeExecution(ctx, &sfn.DescribeExecutionInput{ExecutionArn: c.executionARN(name)})
		if err != nil {
			absent := errors.As(err, new(*types.ExecutionDoesNotExist))
			if misses++; absent && misses > 2 && !c.started {
				return c.forgotten(ctx, name)
			} else if misses > missesAllowed || !absent && !rds.Classify(err).Transient() {
				return api.Result{}, err
			}
		} else {
			misses = 0
			state, report := c.latest(ctx, name)
			show(state)
			if !isOpen(described.Status) {
				return c.resultOf(ctx, described, state, report), nil
			}
		}
		if err := Pause(ctx, followEvery); err != nil {
			return api.Result{}, err
		}
	}
}

// ErrUnknown says that there is no execution of that name.
var ErrUnknown = errors.New("there is no such execution")

// forgotten returns the result of an execution that Step Functions does not know. It keeps them
// for 90 days, and the store for longer.
func (c *Client) forgotten(ctx context.Context, name string) (api.Result, error) {
	if run, err := c.Store().Run(ctx, name); err == nil && run.Result != nil {
		return *run.Result, nil
	}
	return api.Result{}, ErrUnknown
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
			if json.Unmarshal(input, &s) == nil && s.Next != "" {
				return input, report
			}
			if report.Result.Outcome == "" && event.Type == types.HistoryEventTypeChoiceStateEntered {
				_ = json.Unmarshal(input, &report) // anything else leaves it empty
			}
		}
	}
	return nil, report
}

// resultOf finds the result of a closed execution: whole in its history or as its output; else in the
// store, where an aborted one's is put; else abridged as its cause. One that has none is judged from
// its last state.
func (c *Client) resultOf(ctx context.Context, described *sfn.DescribeExecutionOutput, state []byte, report api.Ending) api.Result {
	if report.Result.Outcome != "" {
		return report.Result
	}
	var closing api.Result
	_ = json.Unmarshal([]byte(aws.ToString(cmp.Or(described.Output, described.Cause))), &closing) // anything else leaves it empty
	if closing.Outcome == "" || closing.Abridged {
		if run, _ := c.Store().Run(ctx, aws.ToString(described.Name)); run.Result != nil {
			return *run.Result
		}
	}
	if closing.Outcome != "" {
		return closing
	}
	s := run.State{Execution: run.Execution{Name: aws.ToString(described.Name)}, StartedAt: aws.ToTime(described.StartDate)}
	if json.Unmarshal(state, &s) != nil {
		s.Input, s.Next = []byte(aws.ToString(described.Input)), run.ToPrimary // it may have got anywhere
	}
	s.Crash = run.CrashOf(string(described.Status), aws.ToString(described.Error), aws.ToString(described.Cause))
	return progress.Conclude(&s, aws.ToTime(described.StopDate))
}
