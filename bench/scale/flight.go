package main

import (
	"context"
	"flag"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

var (
	flight      = flag.Int("flight", 10_000, "reviews to hold in flight")
	flightCalls = flag.Int("flight-calls", 256, "model calls that are open meanwhile")
)

// holdInFlight uses the slowest of models: it answers nothing until every review is running.
func holdInFlight(ctx context.Context, r *rig.Rig) error {
	held, release := context.WithCancel(ctx)
	defer release()
	model := llmtest.New(func(llmtest.Call) llmtest.Answer {
		<-held.Done()
		return llmtest.Answer{Text: rig.Clean}
	})
	defer model.Close()
	user, err := operator(r, model, *flightCalls)
	if err != nil {
		return err
	}
	s, err := openSite(ctx, user)
	if err != nil {
		return err
	}
	defer s.close()
	defer release()

	table := rig.NewTable(fmt.Sprintf("%d reviews in flight, in one process with NATS", *flight), "When", "Model calls", "Wall time", "CPU time", "Peak memory")
	note := func(when string) error {
		usage, err := s.Usage()
		table.Row(when, len(model.Calls()), usage.Wall, usage.CPU, rig.Megabytes(usage.Peak))
		return err
	}
	waits, err := s.fill(ctx, *flight)
	if err != nil {
		return err
	}
	if err := note("All running"); err != nil {
		return err
	}
	release()
	for _, wait := range waits {
		if err := wait(); err != nil {
			return err
		}
	}
	if err := note("All complete"); err != nil {
		return err
	}
	table.Print()
	return checkCalls(len(model.Calls()), *flight)
}

// fill submits reviews, and returns when the server has signalled progress on every one.
func (s *site) fill(ctx context.Context, reviews int) (waits []func() error, err error) {
	seen, running := map[string]bool{}, make(chan struct{})
	allSeen := sync.OnceFunc(func() { close(running) })
	progress, err := s.Subscribe(schemas.ProgressSubject("*"), func(message *nats.Msg) {
		if seen[message.Subject] = true; len(seen) == reviews {
			allSeen()
		}
	})
	if err != nil {
		return nil, err
	}
	for i := range reviews {
		id := fmt.Sprint("r", i)
		wait, err := s.Submit(ctx, id, target(id))
		if err != nil {
			return nil, err
		}
		waits = append(waits, wait)
	}
	select {
	case <-running:
		return waits, progress.Unsubscribe()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
