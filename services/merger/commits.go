package merger

import (
	"sync"
	"time"

	"fleet/internal/bus"
	"fleet/internal/job/ledger"
)

// commitDelay is how long a job event that sets nothing off waits for others to share its write.
// A review's jobs start together, and those with cached replies end together.
const commitDelay = 25 * time.Millisecond

// jobEvent records the start or the end of a job. Applying one twice changes nothing.
type jobEvent func(l *ledger.Ledger, now time.Time)

// commits lets the job events of one review share a write, which costs as much as the whole ledger.
type commits struct {
	mu sync.Mutex
	// queues has an entry for each review whose record is being written.
	queues map[string]*queue
}

type queue struct {
	waiting []member
	arrived chan struct{}
}

type member struct {
	event   jobEvent
	written chan error
}

// group is the events of one write.
type group struct {
	members []member
	// closed is set once the group has waited its full time for more.
	closed    bool
	awaitMore func() error
}

// add returns the outcome of the write that holds the event.
func (c *commits) add(id string, event jobEvent, write func(*group) error) error {
	own := member{event, make(chan error, 1)}
	c.mu.Lock()
	q := c.queues[id]
	if q == nil {
		q = &queue{arrived: make(chan struct{}, 1)}
		c.queues[id] = q
		go c.drain(id, q, write)
	}
	q.waiting = append(q.waiting, own)
	select {
	case q.arrived <- struct{}{}:
	default:
	}
	c.mu.Unlock()
	return <-own.written
}

func (c *commits) drain(id string, q *queue, write func(*group) error) {
	for {
		g, deadline := &group{}, time.After(commitDelay)
		if g.members = c.take(id, q, true); len(g.members) == 0 {
			return
		}
		g.awaitMore = func() error {
			select {
			case <-q.arrived:
			case <-deadline:
				g.closed = true
			}
			g.members = append(g.members, c.take(id, q, false)...)
			return nil
		}
		err := bus.RecoverPanic(func() error { return write(g) })
		for _, member := range g.members {
			member.written <- err
		}
	}
}

// take empties a queue. With retire set, it also removes one that was empty already.
func (c *commits) take(id string, q *queue, retire bool) (members []member) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if members, q.waiting = q.waiting, nil; retire && len(members) == 0 {
		delete(c.queues, id)
	}
	select {
	case <-q.arrived:
	default:
	}
	return members
}
