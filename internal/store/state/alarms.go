package state

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/errgroup"

	"fleet/internal/bus"
	"fleet/schemas"
)

// alarmBucket holds one small entry for each record that is not finished.
var alarmBucket = bus.BucketSpec{Name: "active"}

const (
	alarmFormat = 1
	// retryAfter is the wait before an alarm rings again, after a failure or for unpublished events.
	retryAfter  = 5 * time.Second
	ringsAtOnce = 16
)

var errNoRecord = errors.New("the alarm has no record")

// Timed is a record with work ahead of it.
type Timed interface {
	// Alarm says when the record next needs attention. It is nil once the record is finished.
	Alarm() *schemas.Alarm
}

type storedAlarm struct {
	Format int `json:"format"`
	schemas.Alarm
}

func alarmOf(record any) *schemas.Alarm {
	if timed, ok := record.(Timed); ok {
		return timed.Alarm()
	}
	return nil
}

func encodeAlarm(alarm schemas.Alarm) []byte {
	return schemas.Inline(storedAlarm{alarmFormat, alarm}).Inline
}

func decodeAlarm(entry bus.Entry) schemas.Alarm {
	var stored storedAlarm
	_ = json.Unmarshal(entry.Value, &stored) // What cannot be read belongs to no lane, and is replaced.
	return stored.Alarm
}

// covers reports whether an alarm rings in the same lane as another, and no later.
func covers(alarm, other schemas.Alarm) bool {
	return alarm.Lane == other.Lane && (other.Due.IsZero() || !alarm.Due.IsZero() && !alarm.Due.After(other.Due))
}

// arm makes sure, before a record is written, that its alarm will ring in time. An alarm only moves
// earlier here; one that rings early is moved on then, which saves a write for most updates.
func (s *Store[T]) arm(ctx context.Context, id string, wanted, armed *schemas.Alarm, pending, ringing bool) (*schemas.Alarm, error) {
	if wanted == nil {
		if armed != nil || !pending {
			return armed, nil
		}
		wanted = &schemas.Alarm{Lane: schemas.SharedLane, Due: time.Now().Add(retryAfter)}
	}
	if ringing && armed != nil && armed.Lane == wanted.Lane {
		return wanted, nil
	}
	if armed != nil && covers(*armed, *wanted) {
		return armed, nil
	}
	key := s.sharedKey(id)
	for revision := uint64(0); ; {
		if _, err := s.alarms.Swap(ctx, key, encodeAlarm(*wanted), revision); !errors.Is(err, bus.ErrConflict) {
			return wanted, err
		}
		entry, err := s.alarms.Get(ctx, key)
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
		if current := decodeAlarm(entry); covers(current, *wanted) {
			wanted = &current
		}
		revision = entry.Revision
	}
}

// Active returns the ids of the records that are not finished, oldest alarm first.
func (s *Store[T]) Active(ctx context.Context) ([]string, error) {
	if err := s.checkSound(ctx); err != nil {
		return nil, err
	}
	entries, err := s.alarms.Entries(ctx, s.sharedKey(">"))
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = strings.TrimPrefix(entry.Key, s.sharedKey(""))
	}
	return ids, err
}

// Sweep applies wake to each of the lane's records when its alarm is due, until ctx ends. It may do
// so early, and does for all of them at the start, in case a crash left events unpublished.
func (s *Store[T]) Sweep(ctx context.Context, lane schemas.Lane, clock clockwork.Clock, wake func(ctx context.Context, id string) Rule[T]) {
	var rings errgroup.Group
	rings.SetLimit(ringsAtOnce)
	timers := map[string]clockwork.Timer{}
	due := make(chan bus.Entry)
	changes := make(chan bus.Entry)
	go s.alarms.Watch(ctx, s.sharedKey(">"), func(entry bus.Entry) { send(ctx, changes, entry) })

	for started := time.Now(); ; {
		select {
		case entry := <-changes:
			timer, known := timers[entry.Key]
			if known {
				timer.Stop()
				delete(timers, entry.Key)
			}
			alarm := decodeAlarm(entry)
			if !known && entry.Written.Before(started) {
				alarm.Due = clock.Now()
			}
			if alarm.Lane == lane && !alarm.Due.IsZero() {
				timers[entry.Key] = clock.AfterFunc(clock.Until(alarm.Due), func() { go send(ctx, due, entry) })
			}
		case entry := <-due:
			rings.Go(func() error {
				id := strings.TrimPrefix(entry.Key, s.sharedKey(""))
				if err := s.ring(ctx, id, entry, func() Rule[T] { return wake(ctx, id) }); err != nil && ctx.Err() == nil {
					s.bus.Log.Warn("alarm failed", "kind", s.kind.Name, "id", id, "error", err)
					time.AfterFunc(retryAfter, func() { send(ctx, due, entry) })
				}
				return nil
			})
		case <-ctx.Done():
			for _, timer := range timers {
				timer.Stop()
			}
			_ = rings.Wait()
			return
		}
	}
}

func send(ctx context.Context, entries chan<- bus.Entry, entry bus.Entry) {
	select {
	case entries <- entry:
	case <-ctx.Done():
	}
}

// ring wakes a record, then moves its alarm on unless somebody else has changed that meanwhile.
func (s *Store[T]) ring(ctx context.Context, id string, entry bus.Entry, wake func() Rule[T]) error {
	record, err := s.update(ctx, id, wake, true)
	// An alarm is written before its record, so only an old one without a record is an orphan.
	if errors.Is(err, errNoRecord) && time.Since(entry.Written) > time.Minute {
		return ignoreConflict(s.alarms.Delete(ctx, entry.Key, entry.Revision))
	}
	if err != nil {
		return err
	}
	if next := alarmOf(&record); next == nil {
		err = s.alarms.Delete(ctx, entry.Key, entry.Revision)
	} else {
		_, err = s.alarms.Swap(ctx, entry.Key, encodeAlarm(*next), entry.Revision)
	}
	return ignoreConflict(err)
}

func ignoreConflict(err error) error {
	if errors.Is(err, bus.ErrConflict) {
		return nil
	}
	return err
}
