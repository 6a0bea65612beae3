package merger

import (
	"context"
	"slices"
	"sync"
	"time"

	"fleet/internal/job/ledger"
	"fleet/internal/review"
	"fleet/schemas"
)

// note records the start or the end of a job. Applying one twice changes nothing.
type note func(l *ledger.Ledger, now time.Time)

// notes has those that wait their turn at each review's record. Whoever gets the turn applies them
// all, so a burst costs one write, and the others then find nothing to change.
type notes struct {
	mu      sync.Mutex
	waiting map[string][]*note
}

func (n *notes) add(id string, added *note) (remove func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.waiting[id] = append(n.waiting[id], added)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.waiting[id] = slices.DeleteFunc(n.waiting[id], func(other *note) bool { return other == added }); len(n.waiting[id]) == 0 {
			delete(n.waiting, id)
		}
	}
}

func (n *notes) of(id string) []*note {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.waiting[id])
}

func (m *reviews) jobStarted(ctx context.Context, job schemas.JobID) error {
	return m.record(ctx, job.Run.ID, func(l *ledger.Ledger, now time.Time) { l.Start(job, now) })
}

func (m *reviews) jobFinished(ctx context.Context, receipt schemas.Receipt) error {
	return m.record(ctx, receipt.Job.Run.ID, func(l *ledger.Ledger, _ time.Time) { l.Finish(receipt) })
}

func (m *reviews) record(ctx context.Context, id string, own note) error {
	defer m.notes.add(id, &own)()
	var batch []*note
	var batchFor *review.Inputs
	_, err := m.change(ctx, id, func(r *review.Review, in *review.Inputs) ([]schemas.Event, error) {
		// A rule that runs again with the inputs that it asked for must see the same notes.
		if in != batchFor {
			batch, batchFor = m.notes.of(id), in
		}
		for _, apply := range batch {
			(*apply)(&r.Ledger, in.Now)
		}
		return r.Proceed(in)
	})
	return err
}
