// Package state keeps records in KV for pure rules. A rule's new state and its events are stored in
// one compare-and-set and then published, so a crash at any point loses neither.
package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"fleet/internal/bus"
	"fleet/schemas"
)

// Kind describes one kind of record, which has a bucket of its own and one service that writes it.
type Kind struct {
	Name string
	// Format is the version that this build writes and reads.
	Format int
	// Expires drops records that have not changed for the retention period.
	Expires bool
	// LazyOutbox saves a write: an unfinished record keeps its published events until its next change.
	// Another process then publishes them again, however much later, so they must bear that.
	LazyOutbox bool
	// Mirrored keeps a second copy of each record, so that the loss of a change is noticed. Such records
	// must never expire or be deleted.
	Mirrored bool
}

// Rule changes a record and returns the events that follow. The record is the zero value if it is
// new, and is stored only if it changed. A rule may run several times for one input, and an error
// from it discards its changes.
type Rule[T any] func(record *T) ([]schemas.Event, error)

// Need is the error of a rule that lacks an input from outside its record. The store calls it to
// fetch that input, and then applies the rule again, so that the rule itself does no I/O.
type Need func() error

func (Need) Error() string { return "the rule lacks an input" }

// Store holds the records of one kind.
type Store[T any] struct {
	bus     *bus.Bus
	kind    Kind
	records bus.Bucket
	alarms  bus.Bucket
	// locks spare one process from losing compare-and-sets to itself.
	locks [256]sync.Mutex
	seed  maphash.Seed
	// published has the revision of each record whose lazy outbox this process has published.
	published *expirable.LRU[string, uint64]
}

// recentRecords bounds what a store remembers. Beyond it, some events are published twice.
const recentRecords = 1 << 16

type envelope struct {
	Format  int             `json:"format"`
	State   json.RawMessage `json:"state"`
	Pending []schemas.Event `json:"pending,omitempty"`
	// Alarm is no earlier than the record's entry among the alarms, which saves reading that.
	Alarm *schemas.Alarm `json:"alarm,omitempty"`
}

// New returns the store of a kind of record.
func New[T any](b *bus.Bus, kind Kind) *Store[T] {
	return &Store[T]{
		bus: b, kind: kind, seed: maphash.MakeSeed(), alarms: b.Bucket(alarmBucket),
		records:   b.Bucket(bus.BucketSpec{Name: kind.Name, Expires: kind.Expires}),
		published: expirable.NewLRU[string, uint64](recentRecords, nil, 0),
	}
}

// Bucket is where the records are.
func (s *Store[T]) Bucket() bus.Bucket { return s.records }

// Get returns a record, or bus.ErrNotFound.
func (s *Store[T]) Get(ctx context.Context, id string) (T, error) {
	record, _, revision, err := s.read(ctx, id)
	if err == nil && revision == 0 {
		err = bus.ErrNotFound
	}
	return record, err
}

// All returns the records whose ids match a subject pattern, oldest write first. It reads each one.
func (s *Store[T]) All(ctx context.Context, pattern string) ([]T, error) {
	var copies []bus.Entry
	err := s.checkSound(ctx)
	if err == nil && s.kind.Mirrored {
		copies, err = s.bus.Bucket(mirrorBucket).Entries(ctx, s.sharedKey(pattern))
	}
	if err != nil {
		return nil, err
	}
	entries, err := s.records.Entries(ctx, pattern)
	if err != nil {
		return nil, err
	}
	records, revisions := make([]T, len(entries)), map[string]uint64{}
	for i, entry := range entries {
		revisions[s.sharedKey(entry.Key)] = entry.Revision
		if records[i], _, err = s.decode(entry); err != nil {
			return nil, err
		}
	}
	for _, copied := range copies {
		if err := s.checkMirror(ctx, copied, revisions[copied.Key]); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// sharedKey is a record's key in the buckets that all kinds share.
func (s *Store[T]) sharedKey(id string) string { return s.kind.Name + "." + id }

// Delete removes a record and its alarm.
func (s *Store[T]) Delete(ctx context.Context, id string) error {
	if err := s.records.Delete(ctx, id, 0); err != nil {
		return err
	}
	return s.alarms.Delete(ctx, s.sharedKey(id), 0)
}

// Update applies a rule to a record, and returns once the result is stored and its events are
// published, with any that an earlier update left behind.
func (s *Store[T]) Update(ctx context.Context, id string, rule Rule[T]) (T, error) {
	return s.UpdateWithInputs(ctx, id, func() Rule[T] { return rule })
}

// UpdateWithInputs is Update for a rule that may return a Need. If another writer changes the record
// meanwhile, newRule is called again, so that nothing fetched for the older version is used.
func (s *Store[T]) UpdateWithInputs(ctx context.Context, id string, newRule func() Rule[T]) (T, error) {
	return s.update(ctx, id, newRule, false)
}

func (s *Store[T]) update(ctx context.Context, id string, newRule func() Rule[T], ringing bool) (T, error) {
	lock := &s.locks[maphash.String(s.seed, id)%uint64(len(s.locks))]
	lock.Lock()
	defer lock.Unlock()
	for {
		record, err := s.attempt(ctx, id, newRule(), ringing)
		if !errors.Is(err, bus.ErrConflict) {
			return record, err
		}
	}
}

func (s *Store[T]) attempt(ctx context.Context, id string, rule Rule[T], ringing bool) (T, error) {
	record, stored, revision, err := s.read(ctx, id)
	if err != nil {
		return record, err
	}
	if err := s.checkSound(ctx); err != nil {
		return record, err
	}
	if ringing && revision == 0 {
		return record, errNoRecord
	}
	if err := s.publishLeftovers(ctx, id, stored, revision); err != nil {
		return record, err
	}
	events, err := rule(&record)
	for need := Need(nil); errors.As(err, &need); {
		if err := need(); err != nil {
			return record, err
		}
		if record, err = decodeState[T](stored); err == nil {
			events, err = rule(&record)
		}
	}
	if err != nil {
		return record, err
	}
	next, alarm := envelope{Format: s.kind.Format, State: schemas.Inline(&record).Inline}, alarmOf(&record)
	// A ringing alarm always writes, so that an update which relies on the old alarm must start over.
	if !ringing && len(events) == 0 && bytes.Equal(next.State, stored.State) {
		return record, s.clearOutbox(ctx, id, stored, revision, alarm == nil)
	}

	for _, event := range events {
		if event.Data, err = s.bus.Offload(ctx, event.Data); err != nil {
			return record, err
		}
		next.Pending = append(next.Pending, event)
	}
	if next.Alarm, err = s.arm(ctx, id, alarm, stored.Alarm, len(events) > 0, ringing); err != nil {
		return record, err
	}
	if revision, err = s.records.Swap(ctx, id, schemas.Inline(next).Inline, revision); err != nil {
		return record, err
	}
	if err := s.writeMirror(ctx, id, next, revision); err != nil {
		return record, err
	}
	if err := s.bus.Publish(ctx, next.Pending...); err != nil {
		return record, err
	}
	return record, s.clearOutbox(ctx, id, next, revision, alarm == nil)
}

func (s *Store[T]) read(ctx context.Context, id string) (record T, stored envelope, revision uint64, err error) {
	copied, err := s.readMirror(ctx, id)
	if err != nil {
		return record, stored, 0, err
	}
	entry, err := s.records.Get(ctx, id)
	if errors.Is(err, bus.ErrNotFound) {
		stored.State, err = schemas.Inline(&record).Inline, nil
	} else if err == nil {
		record, stored, err = s.decode(entry)
	}
	if err == nil {
		err = s.checkMirror(ctx, copied, entry.Revision)
	}
	return record, stored, entry.Revision, err
}

func (s *Store[T]) decode(entry bus.Entry) (record T, stored envelope, err error) {
	if err = schemas.Unmarshal(entry.Value, &stored); err == nil {
		if err = schemas.CheckFormat(stored.Format, s.kind.Format); err == nil {
			record, err = decodeState[T](stored)
		}
	}
	if err != nil {
		err = fmt.Errorf("stored record %s of %s: %w", entry.Key, s.kind.Name, err)
	}
	return record, stored, err
}

func decodeState[T any](stored envelope) (record T, err error) {
	err = schemas.Unmarshal(stored.State, &record)
	return record, err
}
