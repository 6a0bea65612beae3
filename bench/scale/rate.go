package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"fleet/bench/internal/rig"
)

var (
	rateReviews  = flag.Int("reviews", 2000, "reviews to time for the rate; a tenth as many go one at a time")
	rateInFlight = flag.Int("in-flight", 64, "reviews in flight for the rate")
	rateRounds   = flag.Int("rounds", 5, "turns that each system takes for the rate")
)

// load is the work that both systems get. The peer reads it as JSON.
type load struct {
	URL      string   `json:"url"`
	Requests []string `json:"requests"`
	File     string   `json:"file"`
	WarmUp   int      `json:"warmUp"`
	Reviews  int      `json:"reviews"`
	InFlight int      `json:"inFlight"`
}

func compareRates(ctx context.Context, r *rig.Rig) error {
	peer, err := installLangGraph(ctx)
	if err != nil {
		return err
	}
	table := rig.NewTable("Three-way fan-out on a model that answers at once, with fsync",
		"System", "In flight", "Reviews", "Reviews a second", "By round", "p50", "p99", "CPU a review", "Peak memory", "Rate against LangGraph")
	for _, l := range []load{{Reviews: max(*rateReviews/10, 1), InFlight: 1}, {Reviews: *rateReviews, InFlight: *rateInFlight}} {
		l.WarmUp, l.File = max(l.Reviews/10, 1), target("peer")["orders.js"]
		// Taking turns spreads the machine's slow spells over both.
		var ours, theirs total
		for range max(*rateRounds, 1) {
			if err := ours.add(fleetRate(ctx, r, &l)); err != nil {
				return err
			}
			if err := theirs.add(peer.rate(ctx, r, l)); err != nil {
				return err
			}
		}
		row := func(system string, t total) {
			table.Row(system, l.InFlight, len(t.Latencies), t.perSecond(), fmt.Sprintf("%.0f", t.rates), rig.Percentile(t.Latencies, 50), rig.Percentile(t.Latencies, 99),
				fmt.Sprintf("%.1f ms", 1000*t.cpu.Seconds()/float64(len(t.rates)*(l.WarmUp+l.Reviews))), rig.Megabytes(t.peak), t.perSecond()/theirs.perSecond())
		}
		row("Fleet", ours)
		row("LangGraph", theirs)
	}
	table.Print()
	return nil
}

// total is one system's rounds together.
type total struct {
	times
	rates []float64
	cpu   time.Duration
	peak  int64
}

func (t *total) add(round times, usage rig.Usage, err error) error {
	t.Wall, t.Latencies, t.rates = t.Wall+round.Wall, append(t.Latencies, round.Latencies...), append(t.rates, round.perSecond())
	t.cpu, t.peak = t.cpu+usage.CPU, max(t.peak, usage.Peak)
	return err
}

// fleetRate also notes in the load what Fleet sent to the model, so that the peer sends the same.
func fleetRate(ctx context.Context, r *rig.Rig, l *load) (took times, usage rig.Usage, err error) {
	model := newReplay()
	defer model.close()
	user, err := operator(r, model.scripted, factions*l.InFlight)
	if err != nil {
		return took, usage, err
	}
	s, err := openSite(ctx, user.With("OPENAI_BASE_URL="+model.URL))
	if err != nil {
		return took, usage, err
	}
	defer s.close()
	for _, reviews := range []int{1, l.WarmUp - 1, l.Reviews} {
		if took, err = s.run(ctx, reviews, l.InFlight); err != nil {
			return took, usage, err
		}
	}
	if err := checkCalls(int(model.calls.Load()), l.WarmUp+l.Reviews); err != nil {
		return took, usage, err
	}
	l.Requests = nil
	for _, call := range model.scripted.Calls() {
		l.Requests = append(l.Requests, string(call.Body))
	}
	usage, err = s.Usage()
	return took, usage, err
}
