package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/local"
	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/scenarios"
)

func (a *app) simulate() *cobra.Command {
	var address string
	clock := &local.ScaledClock{}
	command := &cobra.Command{
		Use:   "simulate SCENARIO",
		Short: "Serve a simulated RDS to any AWS client",
		Long: "Serves a scenario's RDS over HTTP until it is interrupted. One address serves every\n" +
			"region, and any keys will do. SCENARIO is a built-in one (see demo --list) or a file.",
		Example:   "  stepup simulate global-minor --listen 127.0.0.1:4599 --time-scale 60",
		Args:      oneArgument("a scenario: a file, or one of 'stepup demo --list'", true),
		ValidArgs: scenarios.Names(),
	}
	command.Flags().StringVar(&address, "listen", "127.0.0.1:4599", "`address` to serve on; port 0 picks a free one")
	command.Flags().Float64Var(&clock.Scale, "time-scale", 1, "run the clock `N` times faster, from the first call")
	command.RunE = func(command *cobra.Command, args []string) error {
		scenario, err := a.scenario(args[0])
		if err = cmp.Or(err, checkTimeScale(clock.Scale)); err != nil {
			return err
		}
		rds, err := simulator.New(scenario, clock.Now)
		if err != nil {
			return usage("%s: %w", args[0], err)
		}
		listener, err := new(net.ListenConfig).Listen(command.Context(), "tcp", address)
		if err != nil {
			return usage("cannot serve on %s: %w\nGive --listen a free address, such as 127.0.0.1:0", address, err)
		}
		server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			clock.Start()
			rds.ServeHTTP(w, r)
		})}
		context.AfterFunc(command.Context(), func() { _ = server.Close() })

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
