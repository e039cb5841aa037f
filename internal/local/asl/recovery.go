package asl

import (
	"crypto/sha256"
	"encoding/binary"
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
	JitterStrategy  string
}

const maxRetryDelaySeconds = 31_622_400

func (t *retrier) UnmarshalJSON(raw []byte) error {
	type plain retrier
	*t = retrier{IntervalSeconds: 1, BackoffRate: 2, MaxDelaySeconds: maxRetryDelaySeconds, MaxAttempts: 3, JitterStrategy: "NONE"}
	err := decodeOnly(raw, (*plain)(t), "Comment", "ErrorEquals", "IntervalSeconds", "BackoffRate", "MaxDelaySeconds", "MaxAttempts", "JitterStrategy")
	if err != nil {
		return err
	}
	if t.IntervalSeconds < 1 || t.BackoffRate < 1 || t.MaxAttempts < 0 || t.MaxDelaySeconds < 1 || t.MaxDelaySeconds > maxRetryDelaySeconds {
		return errors.New("a retrier's interval, rate, delay or attempts are out of range")
	}
	if t.JitterStrategy != "NONE" && t.JitterStrategy != "FULL" {
		return errors.New("a retrier's JitterStrategy must be FULL or NONE")
	}
	return nil
}

// delay is the pause before a retry, given how many there have been. Its jitter is drawn from the
// occasion, so that executions differ from one another and each can be replayed.
func (t *retrier) delay(retries int, occasion string) time.Duration {
	seconds := min(float64(t.IntervalSeconds)*math.Pow(t.BackoffRate, float64(retries)), float64(t.MaxDelaySeconds))
	if t.JitterStrategy == "FULL" {
		draw := sha256.Sum256([]byte(occasion))
		seconds *= float64(binary.BigEndian.Uint32(draw[:])) / (1 << 32)
	}
	return time.Duration(seconds * float64(time.Second)).Truncate(time.Millisecond)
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
