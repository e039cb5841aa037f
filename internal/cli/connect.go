package cli

import (
	"context"
	"math"
	"net"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"
	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/aws/rds"
	"github.com/stepup-rds/stepup/internal/aws/store"
	"github.com/stepup-rds/stepup/internal/handlers"
	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/local/asl"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/workflow"
)

// callTimeout ends a call that hangs, so that it can be retried.
const callTimeout = 60 * time.Second

// An account is the caller's access to AWS.
type account struct {
	config   aws.Config
	clock    asl.Clock
	workflow *workflow.Workflow
	runner   local.Runner
	files    store.Files
}

// connect loads the caller's AWS settings. The region is for a caller who has none of their own.
func connect(ctx context.Context, region string, timeScale float64) (*account, error) {
	if err := checkTimeScale(timeScale); err != nil {
		return nil, err
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithDefaultRegion(region), config.WithCredentialsCacheOptions(rds.RenewEarly),
		config.WithLogger(logging.Nop{}), // its remarks on connections would break into the progress
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(callTimeout)))
	if err != nil {
		return nil, trouble("cannot load your AWS settings: %w", err)
	}
	forRDS, finder := settings.Copy(), &local.ClockFinder{HTTPClient: settings.HTTPClient}
	forRDS.HTTPClient = finder
	client := rds.New(forRDS)
	if timeScale != 1 && !isLoopback(client.Endpoint()) {
		return nil, usage("--time-scale is for a simulated RDS, and the real one would seem to stall: leave it out, or point AWS_ENDPOINT_URL at a loopback address")
	}
	if _, err := settings.Credentials.Retrieve(ctx); err != nil {
		return nil, trouble("no AWS credentials: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run 'aws sso login'. 'stepup demo' needs none.\nThe SDK says: %w", err)
	}
	if settings.Region == "" {
		return nil, trouble("no AWS region: set AWS_REGION, or name one in your AWS profile")
	}
	a := &account{config: settings, clock: local.RealClock{}, files: localFiles()}
	if timeScale != 1 {
		_, _ = client.Quotas(ctx, settings.Region) // any reply tells the time, and the next call reports a failure
		a.clock = finder.Clock(ctx, timeScale)
	}
	a.runner, a.workflow = local.NewRunner(client, a.files, a.clock)
	a.workflow.Store.Running = a.files.Running
	return a, nil
}

// addTimeScaleFlag declares the flag of the commands that read the time, for connect.
func addTimeScaleFlag(command *cobra.Command, scale *float64) {
	command.Flags().Float64Var(scale, "time-scale", 1, "take the time from a simulated RDS whose clock runs `N` times faster")
}

func checkTimeScale(scale float64) error {
	if math.IsNaN(scale) || scale < 1 || scale > simulator.MaxScale {
		return usage("--time-scale must be between 1 and %d", simulator.MaxScale)
	}
	return nil
}

func isLoopback(endpoint string) bool {
	parsed, err := url.Parse(endpoint)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// plan makes a request's plan. It outlasts throttling for about a minute, but not a dead endpoint.
func (a *account) plan(ctx context.Context, request api.Request) (api.Result, error) {
	for pause := 2 * time.Second; ; pause *= 2 {
		result, err := handlers.Plan(ctx, a.workflow, request)
		if err == nil {
			return result, nil
		}
		if !rds.Classify(err).Transient() || rds.Code(err) == "" || pause > 32*time.Second || a.clock.Sleep(ctx, pause) != nil {
			return result, unreachable(ctx, err)
		}
	}
}

// unreachable explains a failure to read from AWS.
func unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return trouble("%w. Nothing was changed", errInterrupted)
	}
	fix := "Check your connection and AWS_ENDPOINT_URL, and try again"
	if class := rds.Classify(err); class == rds.Unauthenticated {
		fix = "Renew your credentials"
	} else if class == rds.Denied {
		fix = "Ask for that permission"
	}
	return trouble("cannot read from RDS: %s\n%s. Nothing was changed", rds.Explain(err), fix)
}
