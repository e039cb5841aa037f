package deployed

import (
	"context"

	"github.com/stepup-rds/stepup/internal/steps"
)

// A StatusChange is the event that Step Functions sends when an execution closes.
type StatusChange struct {
	Detail steps.Closure `json:"detail"`
}

// OnClosure returns a Lambda handler that gives each event's detail to report.
func OnClosure(report func(context.Context, steps.Closure) error) func(context.Context, StatusChange) error {
	return func(ctx context.Context, event StatusChange) error { return report(ctx, event.Detail) }
}
