// Command sweep is the Lambda function that a schedule calls to remove rehearsals' copies that are no longer wanted.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/rehearsal"
)

func main() {
	workflow := deployed.Workflow()
	lambda.Start(func(ctx context.Context) ([]string, error) { return rehearsal.Sweep(ctx, workflow) })
}
