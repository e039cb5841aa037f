// Package cli is the stepup command: its commands, flags and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/datafile"
	"github.com/stepup-rds/stepup/internal/display"
	"github.com/stepup-rds/stepup/internal/upgrade"
)

// The exit codes. Scripts rely on them.
const (
	exitOK         = 0
	exitFailed     = 1
	exitUsage      = 2
	exitRefused    = 3
	exitUnfinished = 4
	exitTrouble    = 5 // the CLI's own, which says nothing about the upgrade
)

// An app is the streams that commands use.
type app struct {
	in       *os.File
	out, err *display.Screen
}

// Main runs the command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once

	a := &app{in: os.Stdin, out: display.NewScreen(os.Stdout), err: display.NewScreen(os.Stderr)}
	command, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok { // cobra's own complaints are all about the command line
		exit = exitError{exitUsage, fmt.Errorf("%w\nSee '%s --help'", err, command.CommandPath())}
	}
	if exit.error != nil {
		a.err.Error(exit.error)
	}
	return exit.code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "stepup",
		Short: "Upgrade the engine version of Amazon RDS and Aurora databases",
		Long: `stepup upgrades the engine version of Amazon RDS and Aurora databases. It refuses
early, says "upgraded" only after reading every member back, and explains a
rollback from RDS's own logs. Try it without an account: stepup demo

Exit codes: 0 upgraded, unchanged or planned; 1 failed or cancelled; 2 a wrong
command line or request; 3 refused; 4 unfinished; 5 stepup's own trouble.`,
		Version:       versionText(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(a.demo(), a.plan(), a.run(), a.watch(), a.approve(), a.cancel(), a.history(), a.diagnose(), a.simulate(), a.version())
	return root
}

// An exitError ends the command with a code. Without an error, all has been said already.
type exitError struct {
	code int
	error
}

func usage(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

func trouble(format string, args ...any) error {
	return exitError{exitTrouble, fmt.Errorf(format, args...)}
}

// exitFor returns nil for an outcome that is a success.
func exitFor(outcome upgrade.Outcome) error {
	switch {
	case outcome.Succeeded():
		return nil
	case outcome == upgrade.Refused:
		return exitError{code: exitRefused}
	case outcome == upgrade.Failed, outcome == upgrade.Cancelled:
		return exitError{code: exitFailed}
	default:
		return exitError{code: exitUnfinished}
	}
}

// open opens a file that the user has named, or standard input for "-".
func (a *app) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.in), nil
	}
	file, err := os.Open(path) //nolint:gosec // the user's own choice of file
	if problem, ok := errors.AsType[*os.PathError](err); ok {
		return nil, fmt.Errorf("cannot open %s: %w", path, problem.Err)
	}
	return file, err
}

// readFile reads a document that a user has written.
func (a *app) readFile(path string) ([]byte, error) {
	file, err := a.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := datafile.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}
