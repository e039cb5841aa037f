// Command sweep is the Lambda function that a schedule calls to remove rehearsals' copies that are no
// longer wanted, and to watch each way back.
package main

import (
	"context"

	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/handlers"
)

func main() {
	w := deployed.WithSQL()
	lambda.Start(func(ctx context.Context) ([]string, error) { return handlers.Sweep(ctx, w) })
}
