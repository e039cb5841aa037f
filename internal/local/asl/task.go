package asl

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

type task struct {
	Resource           string
	Parameters         invocation
	TimeoutSeconds     *int
	TimeoutSecondsPath path
	Retry              []retrier
	exits
}

// An invocation is the Parameters of lambda:invoke, or those of states:startExecution.
type invocation struct {
	FunctionName string
	Payload      *template
	PayloadPath  path `json:"Payload.$"`

	child
}

func (v *invocation) UnmarshalJSON(raw []byte) error {
	type plain invocation
	return decodeOnly(raw, (*plain)(v), "FunctionName", "Payload", "Payload.$", "StateMachineArn", "Name.$", "Input.$")
}

func (v *invocation) payload(r *run, input document) (document, error) {
	if v.Payload != nil {
		return v.Payload.fill(r, input)
	}
	return v.PayloadPath.read(r, input)
}

var lambdaInvoke = regexp.MustCompile(`^arn:aws[a-z-]*:states:::lambda:invoke(\.waitForTaskToken)?$`)

func (s *task) takesToken() bool { return strings.HasSuffix(s.Resource, ".waitForTaskToken") }

func (s *task) check() error {
	switch {
	case s.startsChild():
		if v := s.Parameters; !v.complete() || v.FunctionName != "" || v.Payload != nil || v.PayloadPath.given() || s.TimeoutSeconds != nil || s.TimeoutSecondsPath.given() {
			return errors.New("a child execution is implemented with StateMachineArn, Name.$ and Input.$ alone, and no timeout")
		}
	case !lambdaInvoke.MatchString(s.Resource):
		return fmt.Errorf("the resource %q is not implemented", s.Resource)
	case s.Parameters.FunctionName == "" || (s.Parameters.Payload != nil) == s.Parameters.PayloadPath.given() || s.Parameters.StateMachineArn != "":
		return errors.New("the Parameters need a FunctionName and one Payload")
	case s.TimeoutSeconds != nil && *s.TimeoutSeconds < 1:
		return errors.New("TimeoutSeconds must be positive")
	case s.takesToken() != s.TimeoutSecondsPath.given() || s.takesToken() && s.TimeoutSeconds != nil:
		return errors.New("TimeoutSecondsPath is implemented as the timeout of a task token, and only so")
	}
	for i, retrier := range s.Retry {
		if err := retrier.ErrorEquals.check(i == len(s.Retry)-1); err != nil {
			return err
		}
	}
	return s.exits.check()
}

func (s *task) execute(r *run, input document) (string, document, error) {
	result, err := s.retry(r, input)
	return s.leave(r, input, result, err)
}

// retry attempts the task until it succeeds or the first retrier that matches is used up. Each
// retrier keeps its own count.
func (s *task) retry(r *run, input document) (document, error) {
	retries := make([]int, len(s.Retry))
	for {
		result, err := s.attempt(r, input)
		f, failed := errors.AsType[*failure](err)
		if !failed {
			return result, err
		}
		i := slices.IndexFunc(s.Retry, func(retrier retrier) bool { return retrier.ErrorEquals.match(f) })
		if i < 0 || retries[i] == s.Retry[i].MaxAttempts {
			return nil, f
		}
		if err := r.Clock.Sleep(r.ctx, s.Retry[i].delay(retries[i], fmt.Sprint(r.ID, "#", r.length()))); err != nil {
			return nil, err
		}
		retries[i]++
		r.retries++
		r.bill()
	}
}

func (s *task) attempt(r *run, input document) (document, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	if s.startsChild() {
		return s.Parameters.run(r, input)
	}
	if r.token = ""; s.takesToken() {
		r.token = fmt.Sprintf("%s#%d", r.ID, r.length())
	}
	payload, err := s.Parameters.payload(r, input)
	if err != nil {
		return nil, err
	}
	if err := checkSize(payload); err != nil {
		return nil, err
	}
	if err := r.record(3); err != nil { // TaskScheduled, TaskStarted, and how it ended
		return nil, err
	}
	ctx := r.ctx
	if s.TimeoutSeconds != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(*s.TimeoutSeconds)*time.Second)
		defer cancel()
	}
	result, err := r.invoke(ctx, s.Parameters.FunctionName, payload)
	switch {
	case r.ctx.Err() != nil:
		return nil, r.ctx.Err()
	case ctx.Err() != nil: // Even a success counts for nothing once it is late.
		return nil, &failure{name: errorTimeout}
	case err != nil:
		return nil, err
	case s.takesToken():
		return s.await(r, input)
	default:
		return result, checkSize(result)
	}
}

// await waits for the token that the function was given. The function's own reply counts for nothing.
func (s *task) await(r *run, input document) (document, error) {
	timeout, err := s.TimeoutSecondsPath.seconds(r, input, 1)
	if err == nil {
		err = r.record(1) // TaskSubmitted
	}
	if err != nil {
		return nil, err
	}
	output, err := r.Await(r.ctx, r.token, timeout)
	if err == nil && output == nil {
		err = &failure{name: errorTimeout}
	}
	return output, err
}
