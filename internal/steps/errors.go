package steps

import (
	"errors"
	"fmt"

	"github.com/aws/aws-lambda-go/lambda/messages"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/run"
)

// The names under which a handler's errors reach the definition.
const (
	// Throttled is retried for about two hours, at random moments: executions that share an account's
	// rate limit must not all come back at once.
	Throttled = "Throttled"
	// Transient is retried for some minutes.
	Transient = "Transient"
	// Fatal is caught, and the run is reported as it stands.
	Fatal = "Fatal"
	// Withdrawn ends the wait for an approval.
	Withdrawn = "Withdrawn"
)

// Passing reports whether an error may clear by itself.
func IsTransient(err error) bool {
	class := rds.Classify(err)
	return class.Transient() || errors.Is(err, store.ErrUnavailable) && class != rds.Denied
}

// Named names an error for the definition: what may pass for its Retry, and the rest for its Catch.
func Named(err error) error {
	switch {
	case rds.Classify(err) == rds.Throttled:
		return named(Throttled, err)
	case IsTransient(err):
		return named(Transient, err)
	default:
		return named(Fatal, err)
	}
}

// named gives an error a name of our choosing. The Lambda runtime would name it after its Go type.
func named(name string, err error) error {
	return messages.InvokeResponse_Error{Type: name, Message: rds.Explain(err)}
}

// trouble reports an error that repeating the call would not clear.
func trouble(s *run.State, err error) api.Finding {
	said := rds.Explain(err)
	if class := rds.Classify(err); class == rds.Denied || class == rds.Unauthenticated {
		return api.Block(api.AccessDenied, s.Request.Database, "AWS turned a call away: "+said+".",
			"Give the caller that permission and valid credentials, and run the same request again.")
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrUnreadable) {
		return api.Block(api.StoreUnavailable, s.Request.Database, "No change is made without the lock, and that cannot be checked: "+said+".",
			"Check the stack's DynamoDB table, or STEPUP_STATE_DIR for a local run, and run the same request again.")
	}
	return api.Block(api.RDSRefused, s.Request.Database, "RDS refused a call: "+said+".",
		"Clear the cause that RDS names, and run the same request again.")
}

// skipped reports a check that could not run.
func skipped(resource, check string, err error) api.Finding {
	return api.Warn(api.CheckSkipped, resource, fmt.Sprintf("Could not check %s: %s.", check, rds.Explain(err)),
		"Check it yourself, or give the caller what it lacks.")
}
