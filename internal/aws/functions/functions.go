// Package functions calls other Lambda functions.
package functions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"github.com/stepup-rds/stepup/internal/sqltask"
)

// SQL returns a runner that hands each task to the function in the databases' network.
func SQL(config aws.Config, functionARN string) sqltask.Runner {
	client := lambda.NewFromConfig(config)
	return func(ctx context.Context, task sqltask.Task) (sqltask.Answer, error) {
		if deadline, ok := ctx.Deadline(); ok {
			task.Within = time.Until(deadline) * 9 / 10 // the rest is for a cold start and the reply
		}
		payload, err := json.Marshal(sqltask.Call{Task: &task})
		if err != nil {
			return sqltask.Answer{}, err
		}
		out, err := client.Invoke(ctx, &lambda.InvokeInput{FunctionName: &functionARN, Payload: payload})
		if err != nil {
			return sqltask.Answer{}, err
		} else if out.FunctionError != nil {
			return sqltask.Answer{}, fmt.Errorf("the function that runs SQL failed: %.300s", out.Payload)
		}
		var reply sqltask.Reply
		if err = json.Unmarshal(out.Payload, &reply); reply.Error != "" {
			err = errors.New(reply.Error)
		}
		return reply.Answer, err
	}
}
