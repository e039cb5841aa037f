// Command report-fleet-abort is the Lambda function that EventBridge calls when a fleet's execution
// closes without success. It reports one that was aborted or timed out, and frees its lock.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/steps"
)

type statusChange struct {
	Detail steps.Closure `json:"detail"`
}

func main() {
	workflow := deployed.Fleet(deployed.Workflow())
	lambda.Start(func(ctx context.Context, event statusChange) error { return workflow.ReportAbort(ctx, event.Detail) })
}
