//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// EndWithChildren makes cancelling end the program's own children too.
func EndWithChildren(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
