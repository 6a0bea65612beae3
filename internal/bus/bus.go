// Package bus is Fleet's edge to NATS JetStream: CloudEvents out, Watermill routes in, buckets and
// content by digest. Every operation is retried through a change of host or leader.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/internal/bus/host"
)

// Options say how to reach the bus, and how to set up what is missing there.
type Options struct {
	URL  string
	NATS []nats.Option
	// Replicas is the number of copies of each stream. Zero means three on a cluster, and else one.
	Replicas int
	Limits   Limits
	// Observe hears how each message was handled. It may be nil.
	Observe func(Handled)
	// Log may be nil.
	Log *slog.Logger

	host *host.Host
}

// Bus is a connection to NATS.
type Bus struct {
	Log *slog.Logger

	options   Options
	conn      *nats.Conn
	js        jetstream.JetStream
	clustered bool
	recent    *expirable.LRU[string, []byte]
	// decoded holds a *Decoded[T] for each type T.
	decoded sync.Map
	// subscribers holds the *subscriber of each inbox that this process serves.
	subscribers sync.Map
	// unanswered counts the operations that have waited for longer than one attempt.
	unanswered atomic.Int32
	// probed is when a test write last succeeded, in Unix nanoseconds.
	probed atomic.Int64

	// open ends at Close.
	open  context.Context
	close context.CancelFunc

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
	b.open, b.close = context.WithCancel(context.Background())
	b.link, b.endLink = context.WithCancel(context.Background())
	defaults := []nats.Option{
		nats.Name("fleet"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		// A paused server keeps its sockets open, so only pings show that it is gone.
		nats.PingInterval(2 * time.Second), nats.IgnoreAuthErrorAbort(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { b.renewLink() }),
		nats.ReconnectHandler(func(conn *nats.Conn) { b.Log.Info("reconnected to the bus", "node", conn.ConnectedServerName()) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			// A dropped connection is routine: the store's host has exited, and another takes over.
			if _, dropped := errors.AsType[*net.OpError](err); !dropped {
				b.Log.Warn("bus error", "error", err)
			}
		}),
	}
	var err error
	if b.conn, err = nats.Connect(options.URL, append(defaults, options.NATS...)...); err != nil {
		return nil, fmt.Errorf("connect to the bus: %w", err)
	}
	if b.js, err = jetstream.New(b.conn, jetstream.WithPublishAsyncTimeout(attemptLimit)); err != nil {
		b.conn.Close()
		return nil, err
	}
	b.clustered = b.conn.ConnectedClusterName() != ""
	return b, nil
}

// Conn is the connection beneath the bus.
func (b *Bus) Conn() *nats.Conn { return b.conn }

// JetStream is the store beneath the bus, for upkeep. Its calls are not retried in an outage.
func (b *Bus) JetStream() jetstream.JetStream { return b.js }

// Embedded reports whether the bus is a store on this machine, which has one node.
func (b *Bus) Embedded() bool { return b.options.URL == "" }

// Replicas is the number of copies that a new stream gets.
func (b *Bus) Replicas() int {
	if b.clustered {
		return cmp.Or(b.options.Replicas, 3)
	}
	return cmp.Or(b.options.Replicas, 1)
}

// Close sends what is buffered and disconnects.
func (b *Bus) Close() {
	b.close()
	b.conn.Close()
}

func (b *Bus) renewLink() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.endLink()
	// A host that was killed may have left a stream half made, so each is looked up again.
	clear(b.handles)
	b.link, b.endLink = context.WithCancel(context.Background())
}
