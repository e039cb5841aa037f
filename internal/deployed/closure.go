package deployed

import (
	"context"

	"github.com/stepup-rds/stepup/internal/run"
)

// A StatusChange is the event that Step Functions sends when an execution closes.
type StatusChange struct {
	Detail run.Closure `json:"detail"`
}

// OnClosure returns a Lambda handler that gives each event's detail to report.
func OnClosure(report func(context.Context, run.Closure) error) func(context.Context, StatusChange) error {
	return func(ctx context.Context, event StatusChange) error { return report(ctx, event.Detail) }
}
