//go:build !unix

package process

import "os/exec"

// EndWithChildren has no process group to end here, so cancelling ends the program alone.
func EndWithChildren(*exec.Cmd) {}
