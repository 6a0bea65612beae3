// Package e2e_test uses the built binary as a person would, with real git, real NATS and a scripted model.
package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

// patience bounds every wait, so that a fault fails its test and does not hang the run.
const patience = 2 * time.Minute

var (
	binary string
	// goEnv lets the analyzers use the build cache that built the binary.
	goEnv []string
	// pathEnv is the PATH of every process under test.
	pathEnv string
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "fleet-e2e")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "fleet")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/fleet").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE"} {
		value, _ := exec.Command("go", "env", name).Output()
		goEnv = append(goEnv, name+"="+strings.TrimSpace(string(value)))
	}
	pathEnv = "PATH=" + withoutRuff(filepath.Join(dir, "path"))
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

// watchSources lists the product's folders while a test runs, which makes Go's test cache depend on
// their files. It cannot see what another program, such as the compiler, reads.
var watchSources = sync.OnceFunc(func() {
	for _, folder := range []string{"cmd", "factions", "internal", "schemas", "services", "go.mod"} {
		_ = filepath.WalkDir(filepath.Join("..", folder), func(string, os.DirEntry, error) error { return nil })
	}
})

// withoutRuff returns PATH with ruff hidden, as it would join each review of Python on the machines
// that have it. A folder that holds it is replaced by links, under scratch, to its other programs.
func withoutRuff(scratch string) string {
	folders := filepath.SplitList(os.Getenv("PATH"))
	for i, folder := range folders {
		programs, _ := os.ReadDir(folder)
		others := slices.DeleteFunc(slices.Clone(programs), func(program os.DirEntry) bool { return program.Name() == "ruff" })
		if len(others) == len(programs) {
			continue
		}
		folders[i] = filepath.Join(scratch, fmt.Sprint(i))
		err := os.MkdirAll(folders[i], 0o755)
		for _, program := range others {
			err = errors.Join(err, os.Symlink(filepath.Join(folder, program.Name()), filepath.Join(folders[i], program.Name())))
		}
		if err != nil {
			panic(err)
		}
	}
	return strings.Join(folders, string(os.PathListSeparator))
}

// user is a person with a store, a config file and a working directory of their own.
type user struct {
	t         *testing.T
	home, dir string
	env       []string
}

func newUser(t *testing.T) *user {
	watchSources()
	t.Parallel()
	u := &user{t: t, home: t.TempDir(), dir: t.TempDir()}
	u.env = append([]string{pathEnv, "HOME=" + u.home, "FLEET_HOME=" + filepath.Join(u.home, "store")}, goEnv...)
	return u
}

// with returns the same user in a shell with more variables.
func (u *user) with(env ...string) *user {
	other := *u
	other.env = slices.Concat(u.env, env)
	return &other
}

// withModel returns the user with a scripted model named.
func (u *user) withModel(script func(llmtest.Call) llmtest.Answer) (*user, *llmtest.Server) {
	server := llmtest.New(script)
	u.t.Cleanup(server.Close)
	return u.with("OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY=test", "FLEET_MODEL=openai/test"), server
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// write makes a file, by a path that is absolute or in the working directory.
func (u *user) write(path, content string) {
	u.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.dir, path)
	}
	u.must(os.MkdirAll(filepath.Dir(path), 0o755))
	u.must(os.WriteFile(path, []byte(content), 0o755))
}

// configure writes a file in the user's config folder, such as config.toml.
func (u *user) configure(name, content string) {
	u.write(filepath.Join(u.home, ".config", "fleet", name), content)
}

func (u *user) git(args ...string) string {
	u.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir, cmd.Env = u.dir, u.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		u.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit commits the working directory, making it a repository if it is none.
func (u *user) commit() {
	u.t.Helper()
	u.git("init", "-q", "-b", "main")
	u.git("add", "-A")
	u.git("commit", "-q", "--allow-empty", "-m", "change")
}

// output is what a process has printed so far.
type output struct {
	mu      sync.Mutex
	buffer  bytes.Buffer
	changed chan struct{}
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.changed <- struct{}{}:
	default:
	}
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr *output
	done           chan struct{}
}

func (u *user) start(args ...string) *process { return u.startWithInput("", args...) }

func (u *user) startWithInput(input string, args ...string) *process {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	p := &process{t: u.t, cmd: exec.CommandContext(ctx, binary, args...), stdout: &output{}, stderr: &output{changed: make(chan struct{}, 1)}, done: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = u.dir, u.env, strings.NewReader(input), p.stdout, p.stderr
	u.must(p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.done) }()
	u.t.Cleanup(func() { cancel(); <-p.done })
	return p
}

// run runs a command that must end with the exit code.
func (u *user) run(code int, args ...string) *process {
	u.t.Helper()
	return u.start(args...).exits(code)
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	<-p.done
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("fleet %v: exit %d, want %d\n%s\n%s", p.cmd.Args[1:], got, code, p.stdout, p.stderr)
	}
	return p
}

// says waits until the process has printed the text on stderr.
func (p *process) says(text string) *process {
	p.t.Helper()
	for !strings.Contains(p.stderr.String(), text) {
		select {
		case <-p.stderr.changed:
		case <-p.done:
			contains(p.t, p.stderr.String(), text)
		}
	}
	return p
}

func (p *process) signal(signal syscall.Signal) *process {
	_ = p.cmd.Process.Signal(signal)
	return p
}

func (p *process) kill() { <-p.signal(syscall.SIGKILL).done }

// decode reads the JSON on a finished process's stdout.
func decode[T any](p *process) (value T) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.stdout.String()), &value); err != nil {
		p.t.Fatalf("%v\n%s\n%s", err, p.stdout, p.stderr)
	}
	return value
}

// review runs `fleet review` and returns its report.
func (u *user) review(code int, args ...string) schemas.Report {
	u.t.Helper()
	return decode[schemas.Report](u.run(code, append([]string{"review", "--format", "json"}, args...)...))
}

// serve starts a server, and returns it with what `fleet env` exports.
func (u *user) serve(args ...string) (*process, map[string]string) {
	u.t.Helper()
	server := u.start(append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...).says("ready")
	exports := map[string]string{}
	for line := range strings.Lines(u.run(0, "env").stdout.String()) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		exports[name] = strings.Trim(value, "'")
	}
	return server, exports
}

func (u *user) connect(url string) *nats.Conn {
	u.t.Helper()
	conn, err := nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond))
	u.must(err)
	u.t.Cleanup(conn.Close)
	return conn
}

// receive waits for a value, and fails the test if none comes.
func receive[T any](t *testing.T, values <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-values:
	case <-time.After(patience):
		t.Fatal("waited in vain")
	}
	return value
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
