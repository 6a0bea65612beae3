// Package host lets any number of processes share one store. Whoever holds the lock on it runs NATS;
// when that process exits, the others race for the lock as they reconnect.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"
)

const (
	busToken     = "bus"
	anyPort      = "127.0.0.1:0"
	yieldSubject = "fleet.host.yield"
	retryPause   = 5 * time.Millisecond
	// takeOverLimit is how long a server waits for a command to give up the store.
	takeOverLimit = 20 * time.Second
)

// Host is one process's share in a store.
type Host struct {
	home  Home
	token string

	mu      sync.Mutex
	lock    *flock.Flock
	serving *flock.Flock
	node    *node
	closed  chan struct{}
}

// Open prepares to use the store. Nothing runs until the first connection.
func Open(home Home) (*Host, error) {
	token, err := home.Token(busToken)
	if err != nil {
		return nil, err
	}
	return &Host{home: home, token: token, lock: flock.New(home.path(lockFile)), closed: make(chan struct{})}, nil
}

// Home is the folder of the store.
func (h *Host) Home() Home { return h.home }

// Options make a NATS client find the store's host, or become it.
func (h *Host) Options() []nats.Option {
	return []nats.Option{
		nats.SetCustomDialer(h), nats.SkipHostLookup(), nats.Token(h.token),
		nats.ReconnectWait(retryPause), nats.ReconnectJitter(retryPause, retryPause),
	}
}

// Dial connects to whoever hosts the store, and hosts it if nobody does.
func (h *Host) Dial(network, _ string) (net.Conn, error) {
	for deadline := time.Now().Add(startLimit); ; time.Sleep(retryPause) {
		if err := h.hostIfFree(); err != nil {
			return nil, err
		}
		if conn, hosting := h.dialOwnNode(); hosting {
			return conn, nil
		}
		conn, err := net.DialTimeout(network, h.home.read(addressFile), time.Second)
		if err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) {
			return nil, errors.New(h.Obstacle())
		}
	}
}

// dialOwnNode spares the host's own messages their system calls.
func (h *Host) dialOwnNode() (conn net.Conn, hosting bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.node == nil {
		return nil, false
	}
	conn, err := h.node.InProcessConn()
	return conn, err == nil
}

// Obstacle says why this process has no connection to the store.
func (h *Host) Obstacle() string {
	holder := h.home.read(holderFile)
	switch {
	case !h.home.held(lockFile):
		return cmp.Or(h.home.LowDisk(headroom), "no process could start NATS on the store in "+string(h.home))
	case holder == strconv.Itoa(os.Getpid()):
		return "the store in " + string(h.home) + " is still opening"
	}
	return fmt.Sprintf("process %s holds the store in %s and does not answer: if it is stopped, continue it with `kill -CONT %[1]s`, or end it", holder, h.home)
}

func (h *Host) hostIfFree() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.isClosed() {
		return net.ErrClosed
	}
	if h.node != nil || h.home.held(wantedFile) {
		return nil
	}
	if locked, err := h.lock.TryLock(); !locked {
		return err
	}
	if h.home.held(servingFile) {
		// Outside clients know the servers' address, so it outlives the server that had it.
		return h.start(h.home.read(servingFile), anyPort)
	}
	return h.start(anyPort)
}

// start runs NATS on the first of the addresses that is free. The caller holds both locks.
func (h *Host) start(addresses ...string) (err error) {
	defer func() {
		if err != nil {
			h.stop()
			err = fmt.Errorf("start NATS on the store in %s: %w", h.home, err)
		}
	}()
	checkAgain := h.home.checkSizes()
	// The last host's port may belong to a stranger by now.
	if err := errors.Join(h.home.write(addressFile, ""), h.home.write(holderFile, strconv.Itoa(os.Getpid()))); err != nil {
		return err
	}
	for _, address := range addresses {
		if h.node, err = startNode(string(h.home), address, h.token); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	checkAgain()
	go h.watch(h.node)
	if err := h.answer(h.node); err != nil {
		return err
	}
	return h.home.write(addressFile, Dialable(h.node.Addr()))
}

// Dialable is the address at which this machine reaches one of its listeners.
func Dialable(listening net.Addr) string {
	if tcp, ok := listening.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return fmt.Sprintf("127.0.0.1:%d", tcp.Port)
	}
	return listening.String()
}

// stop gives up the store.
func (h *Host) stop() {
	h.stopNode()
	_ = h.lock.Unlock()
}

func (h *Host) stopNode() {
	if h.node == nil {
		return
	}
	_ = h.home.write(addressFile, "")
	h.node.stop()
	// A failed write may have left half a message, which the next start rightly cuts off.
	if faults := h.node.log.seen(); faults.Write == "" {
		h.home.noteDamage(faults.Damage)
		h.home.seal()
	}
	h.node = nil
}

// Serve marks this process as a server. The first server takes the store over from any one-shot
// command, and listens at listen: by default where the last server did. Later servers join it.
func (h *Host) Serve(ctx context.Context, listen string) error {
	wanted := flock.New(h.home.path(wantedFile))
	if _, err := wanted.TryLockContext(ctx, retryPause); err != nil {
		return err
	}
	defer wanted.Close()
	h.mu.Lock()
	defer h.mu.Unlock()

	if kept := h.home.read(servingFile); !h.home.held(servingFile) {
		addresses := []string{listen}
		if listen == "" {
			// Only the port is kept: listening beyond loopback must be asked for each time.
			_, port, _ := net.SplitHostPort(kept)
			addresses = []string{"127.0.0.1:" + cmp.Or(port, "0"), anyPort}
		}
		if err := h.takeOver(ctx, addresses); err != nil {
			return err
		}
	} else if _, port, _ := net.SplitHostPort(listen); listen != "" && port != "0" && listen != kept {
		return fmt.Errorf("a server on this store already listens on %s: leave out --listen to join it", kept)
	}
	h.serving = flock.New(h.home.path(servingFile))
	_, err := h.serving.TryRLockContext(ctx, retryPause)
	return err
}

func (h *Host) takeOver(ctx context.Context, addresses []string) error {
	ctx, cancel := context.WithTimeout(ctx, takeOverLimit)
	defer cancel()
	for {
		locked, err := h.lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			break
		}
		if address := h.home.read(addressFile); address != "" {
			if conn, err := nats.Connect(address, nats.Token(h.token), nats.NoReconnect()); err == nil {
				_ = conn.Publish(yieldSubject, nil)
				conn.Close()
			}
		}
		select {
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return errors.New(h.Obstacle())
			}
			return context.Cause(ctx)
		case <-time.After(retryPause):
		}
	}
	if err := h.start(addresses...); err != nil {
		return err
	}
	return errors.Join(h.home.write(servingFile, h.node.Addr().String()), h.home.write(readyFile, ""))
}

// Close stops hosting, so that another process can.
func (h *Host) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.isClosed() {
		close(h.closed)
	}
	if h.serving != nil {
		_ = h.serving.Close()
	}
	h.stop()
}

func (h *Host) isClosed() bool {
	select {
	case <-h.closed:
		return true
	default:
		return false
	}
}
