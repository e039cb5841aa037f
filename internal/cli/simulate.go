package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/simulator/live"
	"github.com/stepup-rds/stepup/scenarios"
)

func (a *app) simulate() *cobra.Command {
	var address string
	var timeScale float64
	command := &cobra.Command{
		Use:   "simulate SCENARIO",
		Short: "Serve a simulated RDS to any AWS client",
		Long: "Serves a scenario's RDS over HTTP until it is interrupted. One address serves every\n" +
			"region, and any keys will do. SCENARIO is a built-in one (see demo --list) or a file.\n" +
			"A real server stands behind each database that the scenario makes live.",
		Example: "  stepup simulate global-minor --listen 127.0.0.1:4599 --time-scale 60\n" +
			"  stepup simulate practice.yaml --engines .tools/engines --time-scale 600",
		Args:      oneArgument("a scenario: a file, or one of 'stepup demo --list'", true),
		ValidArgs: scenarios.Names(),
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:4599", "`address` to serve on; port 0 picks a free one")
	command.Flags().Float64Var(&timeScale, "time-scale", 1, "run the clock `N` times faster, from the first call")
	engines := addEnginesFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		scenario, err := a.scenario(args[0])
		if err = cmp.Or(err, checkTimeScale(timeScale)); err != nil {
			return err
		}
		if scenario.IsLive() && !isLoopback("//"+address) {
			return usage("a scenario with a live database is served on loopback only: give --listen an address such as 127.0.0.1:4599")
		}
		listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", address)
		if err != nil {
			return usage("cannot serve on %s: %w\nGive --listen a free address, such as 127.0.0.1:0", address, err)
		}
		defer func() { _ = listener.Close() }()
		clock := simulator.NewClock(time.Now(), timeScale)
		rds, err := simulator.Start(command.Context(), scenario, clock, serversFor(args[0], *engines))
		if err != nil {
			return notStarted(command.Context(), args[0], err)
		}
		defer rds.Close()
		server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: clock.Serve(rds)}
		context.AfterFunc(command.Context(), func() { _ = server.Close() })

		for _, db := range rds.Databases() {
			if db.Endpoint != "" {
				a.err.Line(fmt.Sprintf("%s is live at %s (user %s, password %s, database %s).", db.ID, db.Endpoint, live.MasterUser, live.MasterPassword, live.AppDatabase))
			}
		}
		a.err.Aside("Serving a simulated RDS until interrupted. In another shell:")
		a.out.Line(fmt.Sprintf("export AWS_ENDPOINT_URL=http://%s AWS_REGION=%s AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true",
			listener.Addr(), cmp.Or(scenario.Region, "us-east-1")))
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return trouble("%w", err)
		}
		return nil
	}
	return command
}

func addEnginesFlag(command *cobra.Command) *string {
	return command.Flags().String("engines", "", "`folder` with the servers for live databases: postgresql-13/bin, mysql-8.0/bin and so on")
}

// serversFor has a scenario's setup files found beside it.
func serversFor(scenarioPath, engines string) simulator.Servers {
	return simulator.Servers{Engines: engines, SetupDir: filepath.Dir(scenarioPath)}
}

// notStarted explains why a scenario's account could not be built.
func notStarted(ctx context.Context, name string, err error) error {
	if ctx.Err() != nil {
		return trouble("%w", errInterrupted)
	}
	return usage("%s: %w", nameOf(name), err)
}
