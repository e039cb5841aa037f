package steps

import (
	"context"
	"log/slog"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/stepup-rds/stepup/internal/rdsclient"
)

// Deployed returns the workflow as a Lambda function runs it: with the function's role and region,
// the real clock, and logs as JSON. It ends the process if it cannot, which Lambda reports as a failed start.
func Deployed() *Workflow {
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	settings, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Error("cannot load the AWS configuration", "error", err)
		os.Exit(1)
	}
	return &Workflow{RDS: rdsclient.New(settings), Now: func() time.Time { return time.Now().UTC() }, Log: log}
}
