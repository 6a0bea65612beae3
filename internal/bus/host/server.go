package host

import (
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// maxPayload bounds a raw request. Larger targets go through the command line, by reference.
const maxPayload = 8 << 20

const startLimit = time.Minute

// node is one run of NATS in this process.
type node struct {
	*server.Server
	log *serverLog
	// conn is the host's own connection, on which it answers other processes.
	conn *nats.Conn
	// stopped is closed when the node is told to stop.
	stopped chan struct{}
}

// startNode runs NATS in this process. A port of 0 takes any free one.
func startNode(storeDir, listen, token string) (*node, error) {
	host, portText, err := net.SplitHostPort(listen)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, fmt.Errorf("address %s: the port must be a number up to 65535", listen)
	}
	options := &server.Options{
		Host: host, Port: int(port), Authorization: token, MaxPayload: maxPayload,
		JetStream: true, StoreDir: storeDir, SyncAlways: true, NoSigs: true, NoLog: true,
		// NATS's own limit would stop accepted work too. Fleet refuses new work before the disk is full.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: -1,
		// Nearly every subject is used once, so a cache of its subscribers would only fill.
		NoSublistCache: true,
	}
	if port == 0 {
		options.Port = server.RANDOM_PORT
	}
	n := &node{log: &serverLog{fatal: make(chan error, 1)}, stopped: make(chan struct{})}
	if n.Server, err = server.NewServer(options); err != nil {
		return nil, err
	}
	n.SetLogger(n.log, false, false)
	n.Start()
	if err = n.awaitReady(); err == nil {
		n.conn, err = nats.Connect("", nats.InProcessServer(n.Server), nats.Token(token), nats.NoReconnect(), nats.Timeout(startLimit))
	}
	if err != nil {
		n.Shutdown()
		return nil, err
	}
	return n, nil
}

func (n *node) awaitReady() error {
	// A longer wait would sleep in steps of 25 ms, a quarter of a one-shot's time.
	for deadline := time.Now().Add(startLimit); !n.ReadyForConnections(time.Millisecond); {
		if time.Now().After(deadline) {
			return fmt.Errorf("not ready after %s", startLimit)
		}
		select {
		case err := <-n.log.fatal:
			return err
		default:
		}
	}
	return nil
}

func (n *node) stop() {
	close(n.stopped)
	n.conn.Close()
	n.Shutdown()
	n.WaitForShutdown()
}

// serverLog keeps what NATS tells only to its logger: why it could not start, and the first failure
// to write or to read its files.
type serverLog struct {
	fatal chan error

	mu     sync.Mutex
	faults Faults
}

func (l *serverLog) Fatalf(format string, values ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, values...):
	default:
	}
}

func (l *serverLog) Errorf(format string, values ...any) {
	line := fmt.Sprintf(format, values...)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.faults != Faults{}:
		// After a failed write NATS may misread its own cache, which says nothing of the files.
	case strings.Contains(line, "malformed or corrupt message"), strings.Contains(line, "indexCacheBuf corrupt"):
		l.faults.Damage = "NATS found a corrupt block (" + line + ")"
	case strings.Contains(line, "ritical write error"), strings.Contains(line, "disabling JetStream"):
		l.faults.Write = "a write failed: " + line[strings.LastIndex(line, ": ")+2:]
	}
}

func (l *serverLog) Warnf(format string, values ...any) { l.Errorf(format, values...) }
func (*serverLog) Noticef(string, ...any)               {}
func (*serverLog) Debugf(string, ...any)                {}
func (*serverLog) Tracef(string, ...any)                {}

func (l *serverLog) seen() Faults {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.faults
}
