// Package bus is Fleet's edge to NATS JetStream: CloudEvents out, Watermill routes in, buckets and
// content by digest. Every operation rides out a change of host or leader.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	attemptLimit = 5 * time.Second
	// outageLimit is how long one operation waits for the bus to come back.
	outageLimit = time.Minute
	retryPause  = 25 * time.Millisecond
)

// ErrUnavailable means that the bus did not answer, or had no room. The operation can be tried again.
var ErrUnavailable = errors.New("the bus is unavailable")

// Options say how to reach the bus, and how to set up what is missing there.
type Options struct {
	URL  string
	NATS []nats.Option
	// Replicas is the number of copies of each stream. Zero means one.
	Replicas int
	// Retention is how long finished work is kept. Zero means for ever.
	Retention time.Duration
	// Log may be nil.
	Log *slog.Logger
}

// Bus is a connection to NATS.
type Bus struct {
	Log *slog.Logger

	options Options
	conn    *nats.Conn
	js      jetstream.JetStream
	recent  *expirable.LRU[string, []byte]
	// subscribers holds the *subscriber of each inbox that this process serves.
	subscribers sync.Map

	mu sync.Mutex
	// link ends when the connection drops, since no answer to an earlier request will come.
	link    context.Context
	endLink context.CancelFunc
	handles map[string]*handle
}

// Connect opens the bus. Streams and buckets are made when first used.
func Connect(options Options) (*Bus, error) {
	b := &Bus{
		Log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)), options: options,
		recent: expirable.NewLRU[string, []byte](recentContents, nil, 0), handles: map[string]*handle{},
	}
	b.link, b.endLink = context.WithCancel(context.Background())
	defaults := []nats.Option{
		nats.Name("fleet"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		// A paused server keeps its sockets open, so only pings show that it is gone.
		nats.PingInterval(3 * time.Second),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { b.renewLink() }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { b.Log.Warn("bus error", "error", err) }),
	}
	var err error
	if b.conn, err = nats.Connect(options.URL, append(defaults, options.NATS...)...); err != nil {
		return nil, fmt.Errorf("connect to the bus: %w", err)
	}
	if b.js, err = jetstream.New(b.conn); err != nil {
		b.conn.Close()
		return nil, err
	}
	return b, nil
}

// Conn is the connection beneath the bus.
func (b *Bus) Conn() *nats.Conn { return b.conn }

// Close sends what is buffered and disconnects.
func (b *Bus) Close() { b.conn.Close() }

func (b *Bus) renewLink() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endLink()
	b.link, b.endLink = context.WithCancel(context.Background())
}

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
func retry[T any](ctx context.Context, b *Bus, limit time.Duration, operation func(context.Context) (T, error)) (T, error) {
	for deadline := time.Now().Add(outageLimit); ; {
		attempt, cancel := b.attempt(ctx, limit)
		value, err := operation(attempt)
		cancel()
		switch {
		case err == nil:
			return value, nil
		case ctx.Err() != nil:
			return value, context.Cause(ctx)
		case full(err), transient(err) && time.Now().After(deadline):
			return value, fmt.Errorf("%w: %w", ErrUnavailable, err)
		case !transient(err):
			return value, err
		}
		pause(ctx, retryPause)
	}
}

// JetStream's error codes that nats.go has no name for.
const (
	codeStoreFailed       jetstream.ErrorCode = 10077
	codeNoResources       jetstream.ErrorCode = 10023
	codeAccountFull       jetstream.ErrorCode = 10002
	codeDuplicateInFlight jetstream.ErrorCode = 10158
	codeReplicatedCAS     jetstream.ErrorCode = 10164
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		for _, code := range codes {
			if api.ErrorCode == code {
				return true
			}
		}
	}
	return false
}

func full(err error) bool { return hasCode(err, codeStoreFailed, codeNoResources, codeAccountFull) }

func conflict(err error) bool {
	return hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence, codeReplicatedCAS)
}

// transient reports whether err comes from a restart, an election or a lost connection.
func transient(err error) bool {
	for _, known := range []error{
		context.Canceled, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (api.Code == 503 || api.ErrorCode == codeDuplicateInFlight)
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
