package local

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/stepup-rds/stepup/internal/rdsclient"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/steps"
	"github.com/stepup-rds/stepup/internal/store"
)

// A World is the workflow wired to a simulated RDS on a virtual clock. It opens no socket, and reads
// nothing of the caller's AWS settings.
type World struct {
	Runner
	RDS      *simulator.RDS
	Workflow *steps.Workflow
	runs     int
}

// NewWorld builds a scenario's account.
func NewWorld(scenario simulator.Scenario) (*World, error) {
	clock := NewVirtualClock(cmp.Or(scenario.Date, time.Now().Truncate(time.Second)))
	rds, err := simulator.New(scenario, clock.Now)
	if err != nil {
		return nil, err
	}
	runner, workflow := NewRunner(rdsclient.New(SimulatedConfig(scenario, rds)), new(store.Memory), clock)
	return &World{Runner: runner, RDS: rds, Workflow: workflow}, nil
}

// SimulatedConfig returns an SDK configuration whose calls go to transport, with made-up keys and no back-off.
func SimulatedConfig(scenario simulator.Scenario, transport aws.HTTPClient) aws.Config {
	return aws.Config{
		Region:       cmp.Or(scenario.Region, "us-east-1"),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		BaseEndpoint: aws.String("http://127.0.0.1"),
		HTTPClient:   transport,
		Retryer:      func() aws.Retryer { return rdsclient.Retryer(0) },
	}
}

// Execute runs the workflow once more in this world, under the next execution name.
func (w *World) Execute(ctx context.Context, input []byte) (Ending, error) {
	w.runs++
	return w.Run(ctx, fmt.Sprintf("simulated-%d", w.runs), input)
}
