package merger

import (
	"context"
	"sync"
	"time"

	"fleet/internal/bus"
	"fleet/internal/job/ledger"
	"fleet/internal/review"
	"fleet/schemas"
)

// jobEvent records the start or the end of a job. Applying one twice changes nothing.
type jobEvent func(l *ledger.Ledger, now time.Time)

// batch is the job events of one review that came while its record was being written. They share
// the next write, as each write costs as much as the whole ledger.
type batch struct {
	events []jobEvent
	// done is closed once err says how the write ended.
	done chan struct{}
	err  error
}

// batches has, for each review, the batch that is being written and the one that gathers meanwhile.
type batches struct {
	mu                 sync.Mutex
	writing, gathering map[string]*batch
}

// add returns once a batch with the event has been written. The first to join a batch writes it.
func (b *batches) add(id string, event jobEvent, write func([]jobEvent) error) error {
	b.mu.Lock()
	own, earlier := b.gathering[id], b.writing[id]
	first := own == nil
	if first {
		own = &batch{done: make(chan struct{})}
		b.gathering[id] = own
	}
	own.events = append(own.events, event)
	b.mu.Unlock()
	if !first {
		<-own.done
		return own.err
	}

	if earlier != nil {
		<-earlier.done
	}
	b.mu.Lock()
	delete(b.gathering, id)
	b.writing[id] = own
	b.mu.Unlock()
	own.err = bus.RecoverPanic(func() error { return write(own.events) })
	b.mu.Lock()
	delete(b.writing, id)
	b.mu.Unlock()
	close(own.done)
	return own.err
}

func (m *reviews) jobStarted(ctx context.Context, job schemas.JobID) error {
	return m.record(ctx, job.Run.ID, func(l *ledger.Ledger, now time.Time) { l.Start(job, now) })
}

func (m *reviews) jobFinished(ctx context.Context, receipt schemas.Receipt) error {
	return m.record(ctx, receipt.Job.Run.ID, func(l *ledger.Ledger, _ time.Time) { l.Finish(receipt) })
}

func (m *reviews) record(ctx context.Context, id string, event jobEvent) error {
	return m.batches.add(id, event, func(events []jobEvent) error {
		_, err := m.change(ctx, id, func(r *review.Review, in *review.Inputs) ([]schemas.Event, error) {
			for _, apply := range events {
				apply(&r.Ledger, in.Now)
			}
			return r.Proceed(in)
		})
		return err
	})
}
