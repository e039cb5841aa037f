// Package deployed wires the workflow as the Lambda functions run it.
package deployed

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/functions"
	"github.com/stepup-rds/stepup/internal/aws/notify"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/sfn"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// The environment variables by which the stack configures its functions.
const (
	TableVariable = "STEPUP_TABLE"
	TopicVariable = "STEPUP_TOPIC"
	// SQLVariable is the ARN of the function that can reach the databases.
	SQLVariable    = "STEPUP_SQL_FUNCTION"
	PolicyVariable = "STEPUP_POLICY" // an api.Policy as JSON
)

// GCPercent is the functions' GOGC. It spares them the one collection of their start-up.
const GCPercent = "200"

// Settings are what the stack tells its functions.
type Settings struct {
	Table, Topic string
	Policy       api.Policy
}

// Workflow returns the workflow of this function's environment. It ends the process if it cannot,
// which Lambda reports as a failed start.
func Workflow() *workflow.Workflow {
	settings := Settings{Table: os.Getenv(TableVariable), Topic: os.Getenv(TopicVariable)}
	access, err := config.LoadDefaultConfig(context.Background())
	if err = errors.Join(err, json.Unmarshal([]byte(os.Getenv(PolicyVariable)), &settings.Policy)); err != nil {
		slog.New(slog.NewJSONHandler(os.Stdout, nil)).Error("cannot read the AWS configuration and "+PolicyVariable, "error", err)
		os.Exit(1)
	}
	return New(access, settings, func() time.Time { return time.Now().UTC() }, os.Stdout)
}

// WithSQL is Workflow for a function that has work inside a database.
func WithSQL() *workflow.Workflow {
	w := Workflow()
	if function := os.Getenv(SQLVariable); function != "" {
		w.SQL = functions.SQL(w.RDS.Config(), function)
	}
	return w
}

// New wires a workflow to AWS. Its log and its metrics go to log, as lines of JSON.
func New(access aws.Config, settings Settings, now func() time.Time, log io.Writer) *workflow.Workflow {
	return &workflow.Workflow{
		RDS: rds.New(access),
		Store: &store.Store{
			Table:   store.DynamoDB{API: dynamodb.NewFromConfig(access), Table: settings.Table},
			Now:     now,
			Running: func(ctx context.Context, id string) (bool, error) { return sfn.Running(ctx, access, id) },
		},
		Notifier: notify.Notifier{Config: access, Topic: settings.Topic, Metrics: log},
		Policy:   settings.Policy,
		Now:      now,
		Log:      slog.New(slog.NewJSONHandler(log, nil)),
	}
}
