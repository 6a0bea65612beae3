// Package outcomes records each attempt at a job. A worker claims an attempt before it spends
// anything, so no attempt runs twice, however often its message comes.
package outcomes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fleet/internal/bus"
	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// The buckets that workers write.
var (
	// Bucket holds the outcomes.
	Bucket = bus.BucketSpec{Name: "outcomes", Expires: true}
	// Replies is the cache of model replies.
	Replies = bus.BucketSpec{Name: "replies", Expires: true, Life: 30 * 24 * time.Hour, Cache: true}
)

// Store is the bucket of outcomes. Workers write it.
type Store struct {
	bus    *bus.Bus
	bucket bus.Bucket
}

// New returns the store.
func New(b *bus.Bus) Store {
	return Store{b, b.Bucket(Bucket)}
}

// Record is an outcome as it was read.
type Record struct {
	schemas.Outcome
	revision uint64
}

// Get returns an attempt's record, or bus.ErrNotFound.
func (s Store) Get(ctx context.Context, id schemas.JobID) (Record, error) {
	entry, err := s.bucket.Get(ctx, id.Key())
	record := Record{revision: entry.Revision}
	if err == nil {
		err = schemas.Unmarshal(entry.Value, &record.Outcome)
	}
	if err == nil {
		err = schemas.CheckFormat(record.Format, schemas.OutcomeFormat)
	}
	if err != nil {
		return record, fmt.Errorf("outcome of job %s: %w", id.Key(), err)
	}
	return record, nil
}

// Claim takes an attempt for holder. If somebody was first, it returns their record.
func (s Store) Claim(ctx context.Context, id schemas.JobID, holder string) (Record, error) {
	return s.Settle(ctx, Record{}, schemas.Outcome{Holder: holder, Job: id})
}

// Settle replaces a claim with an outcome. If somebody was first, it returns their record.
func (s Store) Settle(ctx context.Context, claim Record, outcome schemas.Outcome) (Record, error) {
	var err error
	outcome.Format = schemas.OutcomeFormat
	if outcome.Status != "" {
		outcome.Ended = time.Now()
	}
	if outcome.Reply, err = s.bus.Offload(ctx, outcome.Reply); err != nil {
		return claim, err
	}
	for {
		revision, err := s.bucket.Swap(ctx, outcome.Job.Key(), schemas.Inline(outcome).Inline, claim.revision)
		if !errors.Is(err, bus.ErrConflict) {
			return Record{outcome, revision}, err
		}
		other, err := s.Get(ctx, outcome.Job)
		switch {
		case errors.Is(err, bus.ErrNotFound):
			claim.revision = 0
		case err != nil:
			return other, err
		case other.Status == "" && other.Holder == claim.Holder:
			// The claim stands. Either the other write is still in flight, or retention has moved the claim.
			claim.revision = other.revision
		default:
			return other, nil
		}
	}
}

// Whole returns the outcome of an attempt that is done, with its reply inline.
func (s Store) Whole(ctx context.Context, id schemas.JobID) (schemas.Outcome, error) {
	record, err := s.Get(ctx, id)
	if err == nil {
		record.Reply, err = s.bus.Inline(ctx, record.Reply)
	}
	return record.Outcome, err
}

// Reply returns the reply of an attempt that is done.
func (s Store) Reply[T any](ctx context.Context, id schemas.JobID) (reply T, err error) {
	record, err := s.Get(ctx, id)
	if err == nil {
		reply, err = s.bus.Unpack[T](ctx, record.Reply)
	}
	return reply, err
}

// Unreported returns the receipts of a ledger's jobs that have ended without the ledger hearing of it.
func (s Store) Unreported(ctx context.Context, l *ledger.Ledger) ([]schemas.Receipt, error) {
	var receipts []schemas.Receipt
	for i := range l.Slots {
		if slot := &l.Slots[i]; slot.InFlight() {
			record, err := s.Get(ctx, l.JobID(slot))
			if err != nil && !errors.Is(err, bus.ErrNotFound) {
				return nil, err
			}
			if record.Status != "" {
				receipts = append(receipts, record.Receipt)
			}
		}
	}
	return receipts, nil
}
