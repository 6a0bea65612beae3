//go:build !unix

package tools

import "os/exec"

// endWithChildren has no process group to end here, so cancelling ends the program alone.
func endWithChildren(*exec.Cmd) {}
