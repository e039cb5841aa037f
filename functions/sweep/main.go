// Command sweep is the Lambda function that a schedule calls to remove rehearsals' copies that are no longer wanted.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
)

func main() { lambda.Start(deployed.Workflow().Sweep) }
