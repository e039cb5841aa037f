package local

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// A World is the workflow wired to a simulated RDS in this process. It reads nothing of the caller's
// AWS settings.
type World struct {
	Runner
	RDS      *simulator.RDS
	Workflow *workflow.Workflow
	runs     int
}

// NewWorld builds a scenario's account on a virtual clock. It opens no socket, so no database in it is live.
func NewWorld(scenario simulator.Scenario) (*World, error) {
	clock := NewVirtualClock(cmp.Or(scenario.Date, time.Now().Truncate(time.Second)))
	rds, err := simulator.New(scenario, clock.Now)
	if err != nil {
		return nil, err
	}
	return newWorld(scenario, rds, clock), nil
}

// StartWorld is NewWorld with a real server behind each live database, until RDS.Close. The waits
// of its clock take next to no time, except those for a server.
func StartWorld(ctx context.Context, scenario simulator.Scenario, servers simulator.Servers) (*World, error) {
	clock := simulator.NewClock(cmp.Or(scenario.Date, time.Now()), simulator.MaxScale)
	clock.Attach()
	rds, err := simulator.Start(ctx, scenario, clock, servers)
	if err != nil {
		return nil, err
	}
	return newWorld(scenario, rds, clock), nil
}

func newWorld(scenario simulator.Scenario, account *simulator.RDS, clock asl.Clock) *World {
	runner, workflow := NewRunner(rds.New(SimulatedConfig(scenario, account)), new(store.Memory), clock)
	return &World{Runner: runner, RDS: account, Workflow: workflow}
}

// SimulatedConfig returns an SDK configuration whose calls go to transport, with made-up keys and no back-off.
func SimulatedConfig(scenario simulator.Scenario, transport aws.HTTPClient) aws.Config {
	return aws.Config{
		Region:       cmp.Or(scenario.Region, "us-east-1"),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		BaseEndpoint: aws.String("http://127.0.0.1"),
		HTTPClient:   transport,
		Retryer:      func() aws.Retryer { return rds.Retryer(0) },
	}
}

// Execute runs the workflow once more in this world, under the next execution name.
func (w *World) Execute(ctx context.Context, input []byte) (Ending, error) {
	w.runs++
	return w.Run(ctx, fmt.Sprintf("simulated-%d", w.runs), input)
}
