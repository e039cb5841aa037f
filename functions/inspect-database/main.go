// Command inspect-database is the Lambda function behind the InspectDatabase and AnalyzeDatabase states.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/aws/secrets"
	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/inspect"
)

func main() {
	w := deployed.Workflow()
	inspector := inspect.Inspector{Logins: secrets.Logins(w.RDS.Config())}
	w.Inspector, w.SQL = inspector, inspector.Run
	lambda.Start(handlers.InspectDatabase(w))
}
