// Command rehearse is the Lambda function behind the Rehearse state.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/handlers"
)

func main() { lambda.Start(handlers.Rehearse(deployed.WithSQL())) }
