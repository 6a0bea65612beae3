package factionworker

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"fleet/internal/bus"
	"fleet/schemas"
)

// A provider can serve a prefix from its cache only once it has begun to answer it. So one job leads,
// and those with the same prefix follow when its reply begins.
const (
	// sendLimit is how long a follower waits to hear that the leader has sent its call. A leader may
	// have no worker, or have ended before this worker began to listen.
	sendLimit = 2 * time.Second
	// replyLimit is how long it waits in all for the reply to begin.
	replyLimit = 30 * time.Second
	// waitShare: the wait takes at most one part in this many of the job's time.
	waitShare      = 4
	recentPrefixes = 8192
)

// stage is how far the first call with a prefix has come.
type stage string

const (
	sent   stage = "sent "
	cached stage = "cached "
)

// prefixes tracks the stages of shared prompts, on any worker.
type prefixes struct {
	bus     *bus.Bus
	mu      sync.Mutex
	reached *expirable.LRU[string, chan struct{}]
}

func newPrefixes(b *bus.Bus) *prefixes {
	return &prefixes{bus: b, reached: expirable.NewLRU[string, chan struct{}](recentPrefixes, nil, 0)}
}

func (s stage) of(job schemas.Job) string {
	return string(s) + job.ID.Run.ID + " " + job.ID.Round + " " + job.Bundle.Digest + " " + job.Models[0]
}

func (p *prefixes) listen(ctx context.Context) error {
	return p.bus.Listen(ctx, schemas.PrefixSubject, func(name string) {
		// Listen calls one at a time, so nobody else closes it.
		reached := p.signal(name)
		select {
		case <-reached:
		default:
			close(reached)
		}
	})
}

func (p *prefixes) signal(name string) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	reached, known := p.reached.Get(name)
	if !known {
		reached = make(chan struct{})
		p.reached.Add(name, reached)
	}
	return reached
}

// announce tells all workers of a stage, unless this one has heard of it already.
func (p *prefixes) announce(ctx context.Context, job schemas.Job, reached stage) {
	select {
	case <-p.signal(reached.of(job)):
	default:
		p.bus.Signal(ctx, schemas.PrefixSubject, schemas.TypePrefixWarm, reached.of(job))
	}
}

// await returns when the provider has the job's prefix cached, or that is not worth waiting for.
func (p *prefixes) await(ctx context.Context, job schemas.Job) {
	ctx, cancel := context.WithTimeout(ctx, min(replyLimit, job.Timeout/waitShare))
	defer cancel()
	leaderSent, unheard := p.signal(sent.of(job)), time.After(sendLimit)
	for {
		select {
		case <-leaderSent:
			leaderSent, unheard = nil, nil
		case <-p.signal(cached.of(job)):
			return
		case <-unheard:
			return
		case <-ctx.Done():
			return
		}
	}
}
