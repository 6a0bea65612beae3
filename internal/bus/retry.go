package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	attemptLimit = 5 * time.Second
	// outageLimit is how long one operation waits for the bus to come back.
	outageLimit = time.Minute
	retryPause  = 25 * time.Millisecond
	// longestPause keeps hundreds of waiting operations from slowing an election.
	longestPause = 400 * time.Millisecond
)

// attempt returns a context that ends after limit, or when the connection drops.
func (b *Bus) attempt(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	b.mu.Lock()
	link := b.link
	b.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	unhook := context.AfterFunc(link, cancel)
	return ctx, func() { unhook(); cancel() }
}

// retry runs an idempotent operation until the bus answers it.
func (b *Bus) retry[T any](ctx context.Context, limit time.Duration, operation func(context.Context) (T, error)) (T, error) {
	started, counted := time.Now(), false
	defer func() {
		if counted {
			b.unanswered.Add(-1)
		}
	}()
	for wait := retryPause; ; wait = min(2*wait, longestPause) {
		attempt, cancel := b.attempt(ctx, limit)
		value, err := operation(attempt)
		cancel()
		switch {
		case err == nil:
			return value, nil
		case ctx.Err() != nil:
			return value, context.Cause(ctx)
		case forbidden(err):
			return value, ErrForbidden
		case errors.Is(err, errCorrupt):
			return value, b.ReportDamage(ctx, err.Error())
		case b.full(err):
			return value, fmt.Errorf("%w: %w", ErrUnavailable, err)
		case !retryable(err):
			return value, err
		case time.Since(started) > outageLimit:
			return value, cmp.Or(b.Fault(ctx), fmt.Errorf("%w: %w", ErrUnavailable, err))
		case time.Since(started) >= attemptLimit && !counted:
			counted = true
			b.unanswered.Add(1)
		}
		pause(ctx, wait)
	}
}

// handle is a stream or bucket that has been found or made.
type handle struct {
	mu    sync.Mutex
	value any
}

// using is retry for an operation on the stream or bucket of that name. It calls find for the handle
// the first time, and again if the stream has gone.
func (b *Bus) using[H, T any](ctx context.Context, name string, find func(context.Context) (H, error), operation func(context.Context, H) (T, error)) (T, error) {
	return b.retry(ctx, attemptLimit, func(ctx context.Context) (value T, err error) {
		found, err := b.handleOf(ctx, name, find)
		if err != nil {
			return value, fmt.Errorf("open %s: %w", name, b.explainSilence(ctx, err))
		}
		if value, err = operation(ctx, found); errors.Is(err, jetstream.ErrStreamNotFound) {
			b.mu.Lock()
			delete(b.handles, name)
			b.mu.Unlock()
			err = errNotYet
		}
		return value, err
	})
}

func (b *Bus) handleOf[H any](ctx context.Context, name string, find func(context.Context) (H, error)) (H, error) {
	b.mu.Lock()
	h := b.handles[name]
	if h == nil {
		h = &handle{}
		b.handles[name] = h
	}
	b.mu.Unlock()

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.value == nil {
		value, err := find(ctx)
		if err != nil {
			return value, err
		}
		h.value = value
	}
	return h.value.(H), nil
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
