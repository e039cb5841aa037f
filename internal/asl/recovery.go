package asl

import (
	"errors"
	"math"
	"slices"
	"time"
)

// errorNames is the ErrorEquals of a retrier or a catcher.
type errorNames []string

func (names errorNames) check(last bool) error {
	if len(names) == 0 {
		return errors.New("ErrorEquals needs at least one name")
	}
	if slices.Contains(names, errorAll) && (len(names) > 1 || !last) {
		return errors.New("States.ALL must stand alone and last")
	}
	return nil
}

// match lets States.ALL take an oversized Task result: AWS's guide says that it does not, but
// recorded executions show that it does.
func (names errorNames) match(f *failure) bool {
	return f.name != errorRuntime && slices.ContainsFunc(names, func(name string) bool {
		return name == f.name || name == errorAll || name == errorTaskFailed && f.name != errorTimeout
	})
}

type retrier struct {
	ErrorEquals     errorNames
	IntervalSeconds int
	BackoffRate     float64
	MaxDelaySeconds int
	MaxAttempts     int // retries, not counting the first attempt
}

const maxRetryDelaySeconds = 31_622_400

func (t *retrier) UnmarshalJSON(raw []byte) error {
	type plain retrier
	*t = retrier{IntervalSeconds: 1, BackoffRate: 2, MaxDelaySeconds: maxRetryDelaySeconds, MaxAttempts: 3}
	err := decodeOnly(raw, (*plain)(t), "Comment", "ErrorEquals", "IntervalSeconds", "BackoffRate", "MaxDelaySeconds", "MaxAttempts")
	if err != nil {
		return err
	}
	if t.IntervalSeconds < 1 || t.BackoffRate < 1 || t.MaxAttempts < 0 || t.MaxDelaySeconds < 1 || t.MaxDelaySeconds > maxRetryDelaySeconds {
		return errors.New("a retrier's interval, rate, delay or attempts are out of range")
	}
	return nil
}

// delay is the pause before a retry, given how many there have been.
func (t *retrier) delay(retries int) time.Duration {
	seconds := float64(t.IntervalSeconds) * math.Pow(t.BackoffRate, float64(retries))
	return time.Duration(min(seconds, float64(t.MaxDelaySeconds)) * float64(time.Second))
}

type catcher struct {
	ErrorEquals errorNames
	ResultPath  path
	Next        string
}

func (c *catcher) UnmarshalJSON(raw []byte) error {
	type plain catcher
	if err := decodeOnly(raw, (*plain)(c), "Comment", "ErrorEquals", "ResultPath", "Next"); err != nil {
		return err
	}
	if c.ResultPath.inContext {
		return errors.New("a ResultPath cannot write to the context object")
	}
	return nil
}

// output puts the failure into the state's input, or in its place if there is no ResultPath.
func (c *catcher) output(input document, f *failure) (document, error) {
	output, ok := input.with(c.ResultPath.names, encode(struct{ Error, Cause string }{f.name, f.cause}))
	if !ok {
		return nil, failf(errorResultPath, "%s cannot be set in the input", c.ResultPath.source)
	}
	return output, nil
}
