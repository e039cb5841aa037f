// Command plan-fleet is the Lambda function behind the fleet's PlanFleet state.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
)

func main() { lambda.Start(rollout.Handler(deployed.Fleet(deployed.Workflow()).PlanFleet)) }
