package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
)

var (
	workers   = flag.Int("workers", 8, "worker processes to compare with one")
	perWorker = flag.Int("per-worker", 15, "reviews for each worker")
	callTime  = flag.Duration("call-time", time.Second, "how long the model streams for the workers")
)

func compareWorkers(ctx context.Context, r *rig.Rig) error {
	title := fmt.Sprintf("Worker processes, with %d calls at a time each, on a model that streams for %s", factions, *callTime)
	table := rig.NewTable(title, "Workers", "Reviews", "Wall time", "Reviews a second", "Times one worker")
	var rates []float64
	for _, count := range []int{1, *workers} {
		took, err := runWorkers(ctx, r, count)
		if err != nil {
			return err
		}
		rates = append(rates, took.perSecond())
		table.Row(count, len(took.Latencies), took.Wall, took.perSecond(), took.perSecond()/rates[0])
	}
	table.Print()
	return nil
}

func runWorkers(ctx context.Context, r *rig.Rig, count int) (times, error) {
	model := llmtest.New(llmtest.InOrder(llmtest.Answer{Text: rig.Clean, Duration: *callTime}))
	defer model.Close()
	user, err := operator(r, model, factions)
	if err != nil {
		return times{}, err
	}
	s, err := openSite(ctx, user, "dispatcher", "merger", "escalator", "briefer")
	if err != nil {
		return times{}, err
	}
	defer s.close()
	for range count {
		if user, err = operator(r, model, factions); err != nil {
			return times{}, err
		}
		worker, err := user.Join(ctx, s.Server, "faction-worker")
		if err != nil {
			return times{}, err
		}
		defer worker.Stop()
	}
	reviews := count * *perWorker
	took, err := s.run(ctx, reviews, reviews)
	if err != nil {
		return times{}, err
	}
	return took, checkCalls(len(model.Calls()), reviews)
}
