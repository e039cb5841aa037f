// Package cli is the stepup command: its commands, flags and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stepup-rds/stepup/internal/api"
	"github.com/stepup-rds/stepup/internal/cli/display"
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
	// interrupted is closed at the first Ctrl-C.
	interrupted <-chan struct{}
}

// Main runs the command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once

	a := &app{in: os.Stdin, out: display.NewScreen(os.Stdout), err: display.NewScreen(os.Stderr), interrupted: ctx.Done()}
	command, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok { // cobra's own complaints are all about the command line
		exit = exitError{exitUsage, fmt.Errorf("%w\nSee '%s --help'", err, command.CommandPath())}
	}
	if errors.Is(exit.error, errInterrupted) {
		exit.code = exitTrouble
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
	root.AddCommand(a.demo(), a.plan(), a.run(), a.revert(), a.keep(), a.inventory(), a.fleet(), a.watch(), a.approve(), a.cancel(), a.history(), a.sweep(), a.diagnose(), a.check(), a.compare(), a.finish(), a.simulate(), a.version())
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

// oneArgument accepts one argument, which may be optional, and says what it is for.
func oneArgument(what string, required bool) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) > 1:
			return fmt.Errorf("%q is one argument too many: give only %s", args[1], what)
		case len(args) == 0 && required:
			return fmt.Errorf("give %s", what)
		}
		return nil
	}
}

// exitFor returns nil for an outcome that is a success.
func exitFor(outcome api.Outcome) error {
	switch {
	case outcome.Succeeded():
		return nil
	case outcome == api.Refused:
		return exitError{code: exitRefused}
	case outcome == api.Failed, outcome == api.Cancelled:
		return exitError{code: exitFailed}
	default:
		return exitError{code: exitUnfinished}
	}
}
