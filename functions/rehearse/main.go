// Command rehearse is the Lambda function behind the Rehearse state.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/steps"
)

func main() { lambda.Start(deployed.Workflow().Step((*steps.Workflow).Rehearse)) }
