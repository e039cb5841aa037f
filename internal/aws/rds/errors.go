package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A Class says what an error means for the caller. It goes by the error's code alone, because AWS
// rewords its messages.
type Class int

// The classes.
const (
	Refused         Class = iota // RDS said no, and will say so again
	NotFound                     // there is no such resource
	Exists                       // the resource has been created before
	Busy                         // the resource's state refuses the call for now
	Throttled                    // the call was turned away unread
	Unanswered                   // the call may or may not have been carried out
	Denied                       // the caller lacks a permission
	Unauthenticated              // the caller has no valid credentials
)

// Transient reports whether the same call is worth making again later.
func (c Class) Transient() bool { return c == Throttled || c == Unanswered }

// Classify sorts an error from this package.
func Classify(err error) Class {
	var response *smithyhttp.ResponseError
	answered, code := errors.As(err, &response), Code(err)
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	switch {
	case throttled || answered && response.HTTPStatusCode() == 429:
		return Throttled
	case answered && response.HTTPStatusCode() >= 500, errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return Unanswered
	case errors.Is(err, errNotListed), strings.Contains(code, "NotFound"):
		return NotFound
	case code == "" && (answered || errors.As(err, new(*smithyhttp.RequestSendError))):
		return Unanswered
	case strings.Contains(code, "AlreadyExists"):
		return Exists
	case strings.HasPrefix(code, "InvalidVPCNetworkState"), strings.HasPrefix(code, "InvalidDBSubnet"): // only a person mends a network
		return Refused
	case strings.HasPrefix(code, "Invalid") && strings.Contains(code, "State"), code == "DBInstanceNotReady", code == "InsufficientDBInstanceCapacity":
		return Busy
	case strings.HasPrefix(code, "AccessDenied"), code == "UnauthorizedOperation", code == "NotAuthorized":
		return Denied
	case slices.Contains([]string{
		"InvalidClientTokenId", "ExpiredToken", "ExpiredTokenException", "SignatureDoesNotMatch",
		"UnrecognizedClientException", "MissingAuthenticationToken", "IncompleteSignature",
	}, code):
		return Unauthenticated
	default:
		return Refused
	}
}

// Code returns AWS's code for an error; nothing if AWS did not answer with one.
func Code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// Service names the service that an error has come from: STS, if it refused the credentials for a call to another.
func Service(err error) (name string) {
	for {
		operation, ok := errors.AsType[*smithy.OperationError](err)
		if !ok {
			return name
		}
		name, err = operation.Service(), operation.Err
	}
}

// FromRDS reports whether an error is an answer that RDS has given.
func FromRDS(err error) bool {
	return errors.Is(err, errNotListed) || Code(err) != "" && cmp.Or(Service(err), "RDS") == "RDS"
}

// errNotListed stands for an empty reply to a request for one resource.
var errNotListed = errors.New("RDS does not list it")

// Explain gives an error as RDS's operation, code and message, without the SDK's wrapping.
func Explain(err error) string {
	var api smithy.APIError
	var operation *smithy.OperationError
	var send *smithyhttp.RequestSendError
	switch {
	case !errors.As(err, &operation):
		return err.Error()
	case errors.As(err, &api):
		return fmt.Sprintf("%s: %s: %s", operation.Operation(), api.ErrorCode(), strings.TrimSuffix(api.ErrorMessage(), "."))
	case errors.As(err, new(*smithy.DeserializationError)):
		return operation.Operation() + ": the reply is not one of " + operation.Service() + "'s"
	case errors.As(err, &send):
		return fmt.Sprintf("%s: %v", operation.Operation(), send.Err)
	default:
		return fmt.Sprintf("%s: %v", operation.Operation(), operation.Err)
	}
}
