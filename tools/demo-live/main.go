// Demo-live serves examples/live with 'stepup simulate', upgrades its real PostgreSQL server with
// 'stepup run --local' and goes back with 'stepup revert' while a client writes to it, and then looks
// for every acknowledged row.
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/stepup-rds/stepup/internal/simulator"
	"github.com/stepup-rds/stepup/internal/simulator/live"
	"github.com/stepup-rds/stepup/test/writer"
)

const (
	scenarioPath = "examples/live/scenario.yaml"
	timeScale    = "--time-scale=300"
)

func main() {
	stepup := flag.String("stepup", "bin/stepup", "the command line")
	engines := flag.String("engines", ".tools/engines", "the folder with postgresql-13 and postgresql-17")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := demonstrate(ctx, *stepup, *engines)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func demonstrate(ctx context.Context, stepup, engines string) error {
	text, err := os.ReadFile(scenarioPath)
	if err != nil {
		return err
	}
	scenario, err := simulator.Parse(text)
	if err != nil {
		return err
	}
	state, err := os.MkdirTemp("", "stepup-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(state) }()

	fmt.Printf("RDS is simulated, and the server is real. %s\n\n", scenario.Description)
	rds, err := simulate(ctx, stepup, engines)
	if err != nil {
		return err
	}
	defer rds.stop()
	db, err := writer.Open(true, rds.endpoint, live.AppDatabase)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	client, err := writer.Start(ctx, db)
	if err != nil {
		return err
	}

	command := func(args ...string) error {
		fmt.Printf("$ stepup %s\n\n", strings.Join(args, " "))
		cmd := interruptible(ctx, stepup, append(args, "--local", "--yes", timeScale)...)
		cmd.Env = append(append(os.Environ(), rds.environment...), "STEPUP_STATE_DIR="+state)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(scenario.Request), os.Stdout, os.Stderr
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("stepup %s: %w", args[0], err)
		}
		return nil
	}
	if err := command("run", "-"); err != nil {
		return err
	}
	var version string
	if err := db.QueryRowContext(ctx, "SHOW server_version").Scan(&version); err != nil {
		return err
	}
	fmt.Printf("\nThe client is now writing to PostgreSQL %s. Suppose that the application turns out to be broken on it.\n\n", version)
	if err := command("revert", "--database", scenario.Instances[0].ID); err != nil {
		return err
	}
	audit, err := client.Finish(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("\nA client wrote to %s throughout.\n\n", rds.endpoint)
	fmt.Printf("  SELECT version()   %s\n", audit.Version)
	fmt.Printf("  Rows acknowledged  %d\n", audit.Acknowledged)
	fmt.Printf("  Rows found         %d\n", audit.Found)
	fmt.Printf("  Longest gap        %s of real time\n", audit.LongestGap.Round(time.Millisecond))
	if audit.Found != audit.Acknowledged {
		return errors.New("acknowledged rows were lost")
	}
	return nil
}

func interruptible(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// A simulation is a running 'stepup simulate'.
type simulation struct {
	endpoint    string
	environment []string
	stop        func()
}

var liveAt = regexp.MustCompile(`is live at (\S+)`)

// simulate starts the simulator, and reads what it tells a person.
func simulate(ctx context.Context, stepup, engines string) (simulation, error) {
	ctx, cancel := context.WithCancel(ctx)
	cmd := interruptible(ctx, stepup, "simulate", scenarioPath, "--engines", engines, "--listen", "127.0.0.1:0", timeScale)
	s := simulation{stop: func() {
		cancel()
		_ = cmd.Wait() // it has been interrupted
	}}
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		cancel()
		return s, err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &said)); lines.Scan(); {
		if match := liveAt.FindStringSubmatch(lines.Text()); match != nil {
			s.endpoint = match[1]
		} else if variables, ok := strings.CutPrefix(lines.Text(), "export "); ok {
			s.environment = strings.Fields(variables)
			return s, nil
		}
	}
	s.stop()
	return s, errors.New(strings.TrimSpace(said.String()))
}
