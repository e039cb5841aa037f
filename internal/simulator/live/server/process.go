package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A process is a running server. The nil one has stopped.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// launch starts a server, with its output in a file, and waits until it is ready or has given up.
// If ctx ends first, the process comes back with the error, for the caller to stop.
func launch(ctx context.Context, cmd *exec.Cmd, logPath string, ready func() bool) (*process, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // the log says more than the exit code
		close(p.exited)
	}()
	for !ready() {
		select {
		case <-ctx.Done():
			return p, ctx.Err()
		case <-p.exited:
			output, _ := os.ReadFile(logPath)
			return nil, ProgramError{filepath.Base(cmd.Path), strings.TrimSpace(string(output))}
		case <-time.After(20 * time.Millisecond):
		}
	}
	return p, nil
}

func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// stop sends a signal, and waits for the server to end.
func (p *process) stop(ctx context.Context, signal os.Signal) error {
	if p == nil {
		return nil
	}
	_ = p.cmd.Process.Signal(signal) // it may have stopped already
	select {
	case <-p.exited:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// portsTaken holds the ports that FreePort has given out.
var portsTaken sync.Map

// FreePort returns a loopback port that nothing listens on. It is below the range from which systems
// number outgoing connections, so none of those takes it while its server is stopped.
func FreePort() (int, error) {
	const lowest, highest = 10240, 32767
	for range 1000 {
		port := lowest + rand.IntN(highest-lowest)
		if _, taken := portsTaken.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", Address(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, errors.New("no port is free on 127.0.0.1")
}

// Address returns the address of a port on loopback.
func Address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
