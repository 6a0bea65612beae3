//go:build !linux

package e2e_test

import "os/exec"

func clusterEndWithTest(*exec.Cmd) {}
