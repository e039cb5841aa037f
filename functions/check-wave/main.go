// Command check-wave is the Lambda function behind the fleet's CheckWave state.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/stepup-rds/stepup/internal/deployed"
	"github.com/stepup-rds/stepup/internal/fleet/rollout"
)

func main() { lambda.Start(rollout.Handler(deployed.Fleet(deployed.Workflow()).CheckWave)) }
