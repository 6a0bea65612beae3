//go:build unix

package model

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes cancelling end the program's own children too, which would go on spending.
func endWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
