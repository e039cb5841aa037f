//go:build unix && !linux

package server

import "syscall"

// endWithParent does nothing: only Linux tells a program that its parent has been killed.
func endWithParent(*syscall.SysProcAttr) {}
