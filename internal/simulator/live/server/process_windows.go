package server

import (
	"errors"
	"os"
	"os/exec"
)

// The servers do not run on Windows, where NewWorkspace fails. These let the command line be built for it.

var pauseSignal, resumeSignal os.Signal

func detach(cmd *exec.Cmd)  { cmd.Err = errors.ErrUnsupported }
func confine(cmd *exec.Cmd) { detach(cmd) }
func handOver(string) error { return nil }
