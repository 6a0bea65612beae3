//go:build unix

package tools

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes cancelling end the program's own children too.
func endWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
