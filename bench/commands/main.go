// Commands measures the time and memory of every command and interface, on small and large inputs.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"fleet/bench/internal/rig"
)

var (
	only    = flag.String("only", "", "run the groups whose names match this regular `expression`")
	runs    = flag.Int("runs", 3, "runs of each step that can be repeated, of which the median counts")
	percent = flag.Int("percent", 100, "the size of the large inputs")
)

var groups = map[string]func(*session){
	"branch":       branchCommands,
	"pulls":        pullRequests,
	"setup":        setupCommands,
	"large":        largeChanges,
	"deliberation": deliberations,
	"mcp":          mcpTools,
	"merge":        merges,
	"orders":       standingOrders,
	"review":       smallReviews,
	"server":       serverInterfaces,
	"store":        storeCommands,
}

func main() { rig.Main(measure) }

func measure(ctx context.Context, r *rig.Rig) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(groups))
	if !slices.ContainsFunc(names, wanted.MatchString) {
		return fmt.Errorf("-only matches none of %s", strings.Join(names, ", "))
	}
	for _, name := range names {
		if wanted.MatchString(name) {
			if err := runGroup(&session{ctx: ctx, rig: r}, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// session is one group's run. A group reads as a script: its first failure ends it.
type session struct {
	ctx   context.Context
	rig   *rig.Rig
	table *rig.Table
}

type failure struct{ error }

func runGroup(s *session, name string) (err error) {
	s.table = rig.NewTable("Group: "+name, "Step", "Input", "Wall time", "CPU time", "Peak memory")
	defer func() {
		s.table.Print()
		switch stop := recover().(type) {
		case nil:
		case failure:
			err = stop.error
		default:
			panic(stop)
		}
	}()
	groups[name](s)
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func decode[T any](data []byte) (value T) {
	check(json.Unmarshal(data, &value))
	return value
}

// large scales the size of a large input.
func large(size int) int { return max(size**percent/100, 1) }

func (s *session) row(step, input string, usage rig.Usage) {
	s.table.Row(step, input, usage.Wall, usage.CPU, rig.Megabytes(usage.Peak))
}

// run runs a fleet command that is set-up, and returns its output. Neither findings nor a wait for a person is a failure.
func (s *session) run(user *rig.User, args ...string) rig.Result {
	return must(user.Exec(s.ctx, rig.Command{Args: args, Exits: []int{1, 4}}))
}

// once measures a command that cannot be repeated.
func (s *session) once(user *rig.User, step, input string, args ...string) []byte {
	result := s.run(user, args...)
	s.row(step, input, result.Usage)
	return result.Stdout
}

// command measures a command line whose words hold no spaces.
func (s *session) command(user *rig.User, input, line string) {
	s.row(line, input, must(rig.Repeat(*runs, func() (rig.Usage, error) { return s.run(user, strings.Fields(line)...).Usage, nil })))
}

// request measures a call to a running process, whose CPU time is the mean and whose peak is that so far.
func (s *session) request(process func() (rig.Usage, error), step, input string, call func()) {
	s.requests(max(*runs, 1), process, step, input, call)
}

func (s *session) requests(times int, process func() (rig.Usage, error), step, input string, call func()) {
	before := must(process())
	median := must(rig.Repeat(times, func() (rig.Usage, error) {
		started := time.Now()
		call()
		return rig.Usage{Wall: time.Since(started)}, nil
	}))
	after := must(process())
	s.row(step, input, rig.Usage{Wall: median.Wall, CPU: (after.CPU - before.CPU) / time.Duration(times), Peak: after.Peak})
}
