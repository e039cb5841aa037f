package steps

import (
	"errors"
	"fmt"

	"github.com/aws/aws-lambda-go/lambda/messages"

	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/store"
	"github.com/stepup-rds/stepup/internal/upgrade"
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
func Passing(err error) bool {
	class := rdsclient.Classify(err)
	return class.Passing() || errors.Is(err, store.ErrUnavailable) && class != rdsclient.Denied
}

// Named names an error for the definition: what may pass for its Retry, and the rest for its Catch.
func Named(err error) error {
	switch {
	case rdsclient.Classify(err) == rdsclient.Throttled:
		return named(Throttled, err)
	case Passing(err):
		return named(Transient, err)
	default:
		return named(Fatal, err)
	}
}

// named gives an error a name of our choosing. The Lambda runtime would name it after its Go type.
func named(name string, err error) error {
	return messages.InvokeResponse_Error{Type: name, Message: rdsclient.Explain(err)}
}

// trouble reports an error that repeating the call would not clear.
func trouble(s *upgrade.State, err error) upgrade.Finding {
	said := rdsclient.Explain(err)
	if class := rdsclient.Classify(err); class == rdsclient.Denied || class == rdsclient.Unauthenticated {
		return upgrade.Block(upgrade.AccessDenied, s.Request.Database, "AWS turned a call away: "+said+".",
			"Give the caller that permission and valid credentials, and run the same request again.")
	}
	if errors.Is(err, store.ErrUnavailable) || errors.Is(err, store.ErrUnreadable) {
		return upgrade.Block(upgrade.StoreUnavailable, s.Request.Database, "No change is made without the lock, and that cannot be checked: "+said+".",
			"Check the stack's DynamoDB table, or STEPUP_STATE_DIR for a local run, and run the same request again.")
	}
	return upgrade.Block(upgrade.RDSRefused, s.Request.Database, "RDS refused a call: "+said+".",
		"Clear the cause that RDS names, and run the same request again.")
}

// skipped reports a check that could not run.
func skipped(resource, check string, err error) upgrade.Finding {
	return upgrade.Warn(upgrade.CheckSkipped, resource, fmt.Sprintf("Could not check %s: %s.", check, rdsclient.Explain(err)),
		"Check it yourself, or give the caller what it lacks.")
}
