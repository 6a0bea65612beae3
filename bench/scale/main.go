// Scale measures a server under load, with fsync on: the writes of a review, more workers, many
// reviews in flight, and the rate of reviews beside LangGraph.
package main

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
)

var only = flag.String("only", "writes,workers,flight,rate", "the `parts` to run")

func main() {
	parts := map[string]func(context.Context, *rig.Rig) error{"writes": countWrites, "workers": compareWorkers, "flight": holdInFlight, "rate": compareRates}
	rig.Main(func(ctx context.Context, r *rig.Rig) error {
		for name := range strings.SplitSeq(*only, ",") {
			if parts[name] == nil {
				return fmt.Errorf("-only: %q is none of writes, workers, flight and rate", name)
			}
			if err := parts[name](ctx, r); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		return nil
	})
}

// factions is how many model calls a standard review makes.
const factions = 3

// target is a file of about 2 KB that differs for each review.
func target(id string) map[string]string { return map[string]string{"orders.js": rig.Code(id, 44)} }

// operator returns a user whose worker makes so many calls to the model at a time.
func operator(r *rig.Rig, model *llmtest.Server, calls int) (*rig.User, error) {
	user, err := r.NewUser()
	if err != nil {
		return nil, err
	}
	return user.WithModel(model), user.Configure(fmt.Sprintf("worker.concurrency = %d\nproviders.openai.concurrency = %[1]d\n", calls))
}

// site is a server on a fresh store, with a requester.
type site struct {
	*rig.Server
	*rig.Requester
	asked int
}

func openSite(ctx context.Context, user *rig.User, services ...string) (*site, error) {
	server, err := user.Serve(ctx, services...)
	if err != nil {
		return nil, err
	}
	requester, err := server.Connect()
	if err != nil {
		server.Stop()
		return nil, err
	}
	return &site{Server: server, Requester: requester}, nil
}

func (s *site) close() {
	s.Close()
	s.Stop()
}

// times is how long some reviews took, together and each.
type times struct {
	Wall      time.Duration
	Latencies []time.Duration
}

func (t times) perSecond() float64 { return float64(len(t.Latencies)) / t.Wall.Seconds() }

// run keeps some reviews in flight until all are done.
func (s *site) run(ctx context.Context, reviews, inFlight int) (times, error) {
	latencies := make([]time.Duration, reviews)
	clients, ctx := errgroup.WithContext(ctx)
	clients.SetLimit(inFlight)
	started := time.Now()
	for i := range reviews {
		s.asked++
		id := fmt.Sprint("r", s.asked)
		clients.Go(func() error {
			asked := time.Now()
			defer func() { latencies[i] = time.Since(asked) }()
			return s.Review(ctx, id, target(id))
		})
	}
	err := clients.Wait()
	return times{time.Since(started), latencies}, err
}

// checkCalls makes sure that no figure comes from skipped or repeated work.
func checkCalls(calls, reviews int) error {
	if calls != factions*reviews {
		return fmt.Errorf("%d reviews made %d calls, not %d", reviews, calls, factions*reviews)
	}
	return nil
}
