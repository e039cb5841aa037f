package server

import "syscall"

// endWithParent stops a program if this process is killed. Both engines shut down on SIGQUIT.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }
