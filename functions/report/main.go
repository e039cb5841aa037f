// Command report is the Lambda function behind the Report state.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/steps"
)

func main() { lambda.Start(steps.Handler(deployed.Workflow().Report)) }
