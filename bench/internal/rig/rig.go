// Package rig is what the benchmarks share: the built binary, a scratch user, measured processes and tables.
package rig

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

// Rig holds the binary under test and a scratch folder.
type Rig struct {
	// Binary is FLEET_BINARY, or else a build of this checkout.
	Binary string
	// Dir is removed when the benchmark ends.
	Dir string
	// goEnv lets the Go analyzers use the caller's caches, as a developer's would.
	goEnv []string
}

// Main parses the flags, runs a benchmark and exits. Ctrl-C ends the context, and with it every process.
func Main(benchmark func(context.Context, *Rig) error) {
	flag.Parse()
	if err := run(benchmark); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(benchmark func(context.Context, *Rig) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "fleet-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r := &Rig{Dir: dir, Binary: filepath.Join(dir, "fleet")}
	if given := os.Getenv("FLEET_BINARY"); given != "" {
		r.Binary, err = filepath.Abs(given)
	} else {
		_, err = Tool(ctx, "", "go", "build", "-o", r.Binary, "fleet/cmd/fleet")
	}
	if err != nil {
		return err
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, err := Tool(ctx, "", "go", "env", name)
		if err != nil {
			return err
		}
		r.goEnv = append(r.goEnv, name+"="+value)
	}
	return benchmark(ctx, r)
}

// Tool runs a set-up program in dir, with the caller's own environment, and returns its trimmed output.
func Tool(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Cache returns a folder, outside the repository, for downloads that outlast a run.
func Cache(names ...string) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "fleet-bench", filepath.Join(names...))
	return dir, os.MkdirAll(dir, 0o755)
}

// WriteFile makes a file and the folders above it.
func WriteFile(path string, content []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, mode)
}
