// Command inspect-database is the Lambda function behind the InspectDatabase and AnalyzeDatabase states.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/inside"
	"github.com/stepup-rds/stepup/internal/steps"
)

func main() {
	workflow := deployed.Workflow()
	workflow.Inspector = inside.Inspector{Config: workflow.RDS.Config()}
	lambda.Start(steps.Handler(workflow.InspectDatabase))
}
