package asl

import (
	"errors"
	"fmt"
)

// The error names that Step Functions gives or matches.
const (
	errorAll        = "States.ALL"
	errorTaskFailed = "States.TaskFailed"
	errorTimeout    = "States.Timeout"
	errorRuntime    = "States.Runtime"
	errorDataLimit  = "States.DataLimitExceeded"
	errorResultPath = "States.ResultPathMatchFailure"
	errorUnknown    = "Lambda.Unknown"
)

// A failure is an error in the language's sense: it has a name, and ends the execution unless a
// Task retries or catches it.
type failure struct {
	name, cause string
	// ours marks a cause written here, which unlike a function's may be told its state.
	ours bool
}

func (f *failure) Error() string { return f.name + ": " + f.cause }

func failf(name, format string, args ...any) *failure {
	return &failure{name: name, cause: fmt.Sprintf(format, args...), ours: true}
}

func inState(name string, err error) error {
	if f, ok := errors.AsType[*failure](err); ok && f.ours {
		return &failure{name: f.name, cause: fmt.Sprintf("In the state %q, %s.", name, f.cause)}
	}
	return err
}

func checkSize(payload document) error {
	if len(payload) > maxPayloadBytes {
		return failf(errorDataLimit, "a payload of %d bytes exceeds the limit of %d", len(payload), maxPayloadBytes)
	}
	return nil
}
