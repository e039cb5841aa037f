// Command prepare is the Lambda function behind the Prepare state.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/steps"
)

func main() { lambda.Start(steps.Deployed().Step((*steps.Workflow).Prepare)) }
