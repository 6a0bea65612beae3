package factionworker

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"fleet/internal/bus"
	"fleet/schemas"
)

const (
	// leadLimit is the longest that a job waits for another to warm the provider's cache.
	leadLimit      = 2 * time.Second
	recentPrefixes = 4096
)

// prefixes tracks which shared prompts a provider has begun to answer, on any worker. Until then a
// second call with the same prefix would pay for it in full.
type prefixes struct {
	bus  *bus.Bus
	mu   sync.Mutex
	warm *expirable.LRU[string, chan struct{}]
}

func newPrefixes(b *bus.Bus) *prefixes {
	return &prefixes{bus: b, warm: expirable.NewLRU[string, chan struct{}](recentPrefixes, nil, 0)}
}

func prefixOf(job schemas.Job) string {
	return job.ID.Run.ID + " " + job.ID.Round + " " + job.Bundle.Digest + " " + job.Models[0]
}

func (p *prefixes) listen(ctx context.Context) error {
	return bus.Listen(ctx, p.bus, schemas.PrefixSubject, func(prefix string) {
		// Listen calls one at a time, so nobody else closes it.
		warm := p.signal(prefix)
		select {
		case <-warm:
		default:
			close(warm)
		}
	})
}

func (p *prefixes) signal(prefix string) chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	warm, known := p.warm.Get(prefix)
	if !known {
		warm = make(chan struct{})
		p.warm.Add(prefix, warm)
	}
	return warm
}

func (p *prefixes) announce(ctx context.Context, job schemas.Job) {
	p.bus.Signal(ctx, schemas.PrefixSubject, schemas.TypePrefixWarm, prefixOf(job))
}

func (p *prefixes) await(ctx context.Context, job schemas.Job) {
	select {
	case <-p.signal(prefixOf(job)):
	case <-time.After(leadLimit):
	case <-ctx.Done():
	}
}
