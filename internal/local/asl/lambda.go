package asl

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/aws/aws-lambda-go/lambda/messages"
)

// invoke stands where Lambda would: it returns the result of lambda:invoke, or the failure that
// the function's error or panic becomes.
func (r *run) invoke(ctx context.Context, function string, payload document) (result document, err error) {
	defer func() {
		if value := recover(); value != nil {
			result, err = nil, functionFailure(value)
		}
	}()
	reply, err := r.Invoke(ctx, function, payload)
	if err != nil {
		return nil, functionFailure(err)
	}
	if reply = bytes.TrimSpace(reply); len(reply) == 0 {
		reply = []byte("null")
	}
	if !json.Valid(reply) {
		return nil, failf(errorRuntime, "the reply of %s is not JSON", function)
	}
	return slices.Concat([]byte(`{"Payload":`), reply, []byte(`,"ExecutedVersion":"$LATEST","StatusCode":200}`)), nil
}

// functionFailure names an error or a panic's value as aws-lambda-go does: after its outermost
// type, never unwrapping, unless it is an InvokeResponse_Error by value.
func functionFailure(value any) *failure {
	reported, ok := value.(messages.InvokeResponse_Error)
	if !ok {
		t := reflect.TypeOf(value)
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		reported = messages.InvokeResponse_Error{Type: t.Name(), Message: fmt.Sprint(value)}
	}
	return &failure{
		name:  fmt.Sprintf("%.*s", maxErrorRunes, cmp.Or(reported.Type, errorUnknown)),
		cause: fmt.Sprintf("%.*s", maxCauseRunes, encode(reported)),
	}
}
