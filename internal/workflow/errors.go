package workflow

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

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

// IsTransient reports whether an error may clear by itself.
func IsTransient(err error) bool {
	class := rds.Classify(err)
	return class.Transient() || errors.Is(err, store.ErrUnavailable) && class != rds.Denied
}

// Named names an error for the definition: what may pass for its Retry, and the rest for its Catch.
func Named(err error) error {
	switch {
	case rds.Classify(err) == rds.Throttled:
		return NamedAs(Throttled, err)
	case IsTransient(err):
		return NamedAs(Transient, err)
	default:
		return NamedAs(Fatal, err)
	}
}

// NamedAs gives an error a name of our choosing. The Lambda runtime would name it after its Go type.
func NamedAs(name string, err error) error {
	return messages.InvokeResponse_Error{Type: name, Message: rds.Explain(err)}
}

// Trouble reports an error that repeating the call would not clear.
func Trouble(resource string, err error) api.Finding {
	said := rds.Explain(err)
	if rds.Classify(err) == rds.Denied && strings.Contains(said, "iam:PassRole") {
		return api.Block(api.AccessDenied, resource, "AWS denied a call: "+said+".",
			"Let the caller pass that role to RDS, and run the same request again. In the stack's configuration, list an option's role under optionRoleArns, and Enhanced Monitoring's under features.monitoringRoleArns.")
	}
	if class := rds.Classify(err); class == rds.Denied || class == rds.Unauthenticated {
		return api.Block(api.AccessDenied, resource, "AWS denied a call: "+said+".",
			"Give the caller that permission and valid credentials, and run the same request again.")
	}
	if errors.Is(err, store.ErrUnreadable) {
		return api.Block(api.StoreUnavailable, resource, "No change is made while stepup's own records cannot be read: "+said+".",
			"Make sure that no other run is going on, and delete the damaged file or item; or update stepup, if a later release wrote it. Then run the request again.")
	}
	if errors.Is(err, store.ErrUnavailable) {
		return api.Block(api.StoreUnavailable, resource, "No change is made without the lock, and that cannot be checked: "+said+".",
			"Check the stack's DynamoDB table, or STEPUP_STATE_DIR for a local run, and run the same request again.")
	}
	switch service := rds.Service(err); {
	case rds.FromRDS(err):
	case rds.Code(err) != "":
		return api.Block(api.CallFailed, resource, service+" refused a call: "+said+".", "Clear the cause that "+service+" names, and run the same request again.")
	default:
		return api.Block(api.CallFailed, resource, "A step failed without a refusal from AWS: "+said+".",
			"If the message names a cause, such as credentials or the network, clear it and run the same request again. Otherwise, report it as a bug in stepup.")
	}
	return api.Block(api.RDSRefused, resource, "RDS refused a call: "+said+".",
		"Clear the cause that RDS names, and run the same request again.")
}

// Skipped reports a check that could not run.
func Skipped(resource, check string, err error) api.Finding {
	return api.Warn(api.CheckSkipped, resource, fmt.Sprintf("Could not check %s: %s.", check, rds.Explain(err)),
		"Check it yourself, or give the caller what it lacks.")
}

// ErrUnderWay is in the error for a call that RDS will accept once an earlier one has taken effect.
var ErrUnderWay = errors.New("is under way")

// MayClear reports whether an error may clear by itself, or once RDS has finished other work.
func MayClear(err error) bool {
	return IsTransient(err) || rds.Classify(err) == rds.Busy || errors.Is(err, ErrUnderWay)
}

// RetryOrBlock takes one turn of building a copy or green. No error escapes it, since a handler that
// fails for good would leave that behind: what may clear is tried again in the given phase, and the rest is a blocker.
func (w *Workflow) RetryOrBlock(ctx context.Context, s *run.State, phase run.Phase, turn Step) run.Phase {
	j := &s.Production
	next, err := turn(ctx, w, s)
	switch {
	case err == nil:
		j.WaitingSince = time.Time{}
		j.Findings.Add(s.Overdue(w.Now())...)
		return next
	case MayClear(err):
		j.WaitWhileBusy(j.Database.ID, "AWS answers "+rds.Explain(err), w.Now())
	default:
		j.Findings.Add(Trouble(s.Request.Database, err))
	}
	return phase
}
