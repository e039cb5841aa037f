// Command report-abort is the Lambda function that EventBridge calls when an execution closes
// without success. It reports one that was aborted or timed out, and frees its lock.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/handlers"
)

func main() { lambda.Start(deployed.OnClosure(handlers.ReportAbort(deployed.WithSQL()))) }
