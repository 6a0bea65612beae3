package e2e_test

import (
	"os/exec"
	"syscall"
)

// clusterEndWithTest leaves no server behind when the test binary panics or times out.
func clusterEndWithTest(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
