package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Usage is what a process took. CPU and Peak count the children that it waited for.
type Usage struct {
	Wall, CPU time.Duration
	// Peak is the most resident memory, in bytes.
	Peak int64
}

// Command is a program to run to its end.
type Command struct {
	// Program is the fleet binary unless it is set.
	Program string
	Args    []string
	Stdin   string
	// Exits lists the exit codes, besides 0, that are no failure.
	Exits []int
}

// Result is a finished command.
type Result struct {
	Usage
	Exit           int
	Stdout, Stderr []byte
}

// Fleet runs a fleet command that must exit 0.
func (u *User) Fleet(ctx context.Context, args ...string) (Result, error) {
	return u.Exec(ctx, Command{Args: args})
}

// Exec runs a command as the user, and measures it.
func (u *User) Exec(ctx context.Context, c Command) (Result, error) {
	if c.Program == "" {
		c.Program = u.Binary
	}
	self, err := os.Executable()
	if err != nil {
		return Result{}, err
	}
	figures, writer, err := os.Pipe()
	if err != nil {
		return Result{}, err
	}
	defer figures.Close()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self, append([]string{c.Program}, c.Args...)...)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.ExtraFiles = launcherName, u.Dir, u.Env, []*os.File{writer}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.Stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err = errors.Join(cmd.Run(), writer.Close(), ctx.Err())
	var result Result
	if err == nil {
		err = json.NewDecoder(figures).Decode(&result)
	}
	result.Stdout, result.Stderr = stdout.Bytes(), stderr.Bytes()
	if err == nil && result.Exit != 0 && !slices.Contains(c.Exits, result.Exit) {
		err = fmt.Errorf("exit %d", result.Exit)
	}
	if err != nil {
		return result, fmt.Errorf("%s %s: %w\n%.2000s\n%.2000s", c.Program, strings.Join(c.Args, " "), err, &stdout, &stderr)
	}
	return result, nil
}

// launcherName is the name under which a benchmark runs itself to start a command. Linux counts a
// parent's memory in its child's peak, so the parent has to be a small process.
const launcherName = "rig-launcher"

func init() {
	if os.Args[0] != launcherName {
		return
	}
	const figures = 3
	syscall.CloseOnExec(figures)
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	started := time.Now()
	err := cmd.Run()
	wall := time.Since(started)
	if state := cmd.ProcessState; state != nil {
		usage := Usage{Wall: wall, CPU: state.UserTime() + state.SystemTime(), Peak: state.SysUsage().(*syscall.Rusage).Maxrss << 10}
		err = json.NewEncoder(os.NewFile(figures, "figures")).Encode(Result{Usage: usage, Exit: state.ExitCode()})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
