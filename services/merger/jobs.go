package merger

import (
	"context"
	"slices"
	"time"

	"fleet/internal/job/ledger"
	"fleet/internal/review"
	"fleet/internal/store/state"
	"fleet/schemas"
)

func (m *reviews) jobStarted(ctx context.Context, job schemas.JobID) error {
	return m.record(ctx, job.Run.ID, func(l *ledger.Ledger, now time.Time) { l.Start(job, now) })
}

func (m *reviews) jobFinished(ctx context.Context, receipt schemas.Receipt) error {
	return m.record(ctx, receipt.Job.Run.ID, func(l *ledger.Ledger, _ time.Time) { l.Finish(receipt) })
}

// record returns once the event is in the review's record.
func (m *reviews) record(ctx context.Context, id string, event jobEvent) error {
	return m.commits.add(id, event, func(group *group) error {
		_, err := m.change(ctx, id, func(r *review.Review, in *review.Inputs) ([]schemas.Event, error) {
			for _, member := range group.members {
				member.event(&r.Ledger, in.Now)
			}
			events, err := r.Proceed(in)
			inFlight := slices.ContainsFunc(r.Ledger.Slots, func(slot ledger.Slot) bool { return slot.InFlight() })
			if err == nil && len(events) == 0 && inFlight && !group.closed {
				return nil, state.Need(group.awaitMore)
			}
			return events, err
		})
		return err
	})
}
