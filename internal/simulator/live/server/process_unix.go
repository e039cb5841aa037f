//go:build unix

package server

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the servers in root's place, as PostgreSQL refuses root.
const nobody = 65534

var pauseSignal, resumeSignal os.Signal = syscall.SIGSTOP, syscall.SIGCONT

// detach keeps the terminal's Ctrl-C from a program, so that this process decides when it ends.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// confine runs a program unprivileged, and has its children end with it when its context does.
func confine(cmd *exec.Cmd) {
	detach(cmd)
	endWithParent(cmd.SysProcAttr)
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// handOver gives a file to the user who runs the servers.
func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}
