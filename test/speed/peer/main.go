// Command peer gives the same upgrades to Terraform's AWS provider and to stepup, each against a
// simulated RDS of its own on loopback, in real time. `make bench-peer` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

func main() {
	var (
		ours    stepup
		theirs  terraform
		referee referee
	)
	flag.Func("stepup", "`path` of stepup", absolute(&ours.program))
	flag.Func("terraform", "`path` of terraform; without it, only stepup is measured", absolute(&theirs.program))
	flag.Func("plugins", "`folder` with a filesystem mirror of the AWS provider", absolute(&theirs.plugins))
	flag.StringVar(&referee.logs, "logs", ".", "`folder` for each run's output and calls")
	flag.DurationVar(&referee.limit, "cap", 30*time.Minute, "stop a run after this long")
	only := flag.String("only", "", "run only the scenarios whose names contain this `text`")
	flag.Parse()

	tools := []tool{theirs, ours}
	if theirs.program == "" {
		tools = tools[1:]
	}
	if err := compare(&referee, *only, tools...); err != nil {
		fmt.Fprintln(os.Stderr, "peer:", err)
		os.Exit(1)
	}
}

func absolute(path *string) func(string) error {
	return func(value string) (err error) {
		*path, err = filepath.Abs(value)
		return err
	}
}

// compare runs every tool in every contest, side by side, and prints the runs that could be judged.
func compare(referee *referee, only string, tools ...tool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	all, err := contests()
	if err != nil {
		return err
	}
	var runs []*run
	for _, c := range all {
		for _, t := range tools {
			if strings.Contains(c.name, only) {
				runs = append(runs, &run{contest: c, tool: t})
			}
		}
	}
	if len(runs) == 0 {
		return fmt.Errorf("no scenario's name contains %q", only)
	}

	// Starting is the only part that needs the processor, so runs start one by one and then wait together.
	var group sync.WaitGroup
	failures := make([]error, len(runs))
	for i, r := range runs {
		underWay := make(chan struct{})
		release := sync.OnceFunc(func() { close(underWay) })
		group.Go(func() {
			defer release()
			if err := referee.hold(ctx, r, release); err != nil {
				failures[i] = fmt.Errorf("%s: %w", r.name(), err)
				fmt.Fprintln(os.Stderr, r.name(), "could not be measured")
				return
			}
			fmt.Fprintln(os.Stderr, row(r))
		})
		<-underWay
	}
	group.Wait()
	printTable(os.Stdout, runs)
	return errors.Join(failures...)
}
