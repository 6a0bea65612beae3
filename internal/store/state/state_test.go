package state

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/schemas"
)

type counter struct {
	Count int
	Due   time.Time
}

func (c *counter) Alarm() *schemas.Alarm {
	if c.Due.IsZero() {
		return nil
	}
	return &schemas.Alarm{Lane: schemas.SharedLane, Due: c.Due}
}

var kind = Kind{Name: "counters", Format: 1}

func unchanged(*counter) ([]schemas.Event, error) { return nil, nil }

func TestWritersLoseNoUpdate(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	var writers sync.WaitGroup
	for range 4 {
		store := New[counter](b, kind)
		writers.Go(func() {
			for range 10 {
				if _, err := store.Update(t.Context(), "c", func(c *counter) ([]schemas.Event, error) {
					c.Count++
					return []schemas.Event{schemas.SharedLane.Event("out", "counted", "c", strings.Repeat("i", c.Count), nil)}, nil
				}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	got, err := New[counter](b, kind).Get(t.Context(), "c")
	backlog, _ := b.Backlog(t.Context(), schemas.SharedLane)
	if err != nil || got.Count != 40 || backlog["out"] != 40 {
		t.Fatalf("count %d, %d events, error %v", got.Count, backlog["out"], err)
	}
}

func TestEventsLeftByACrashArePublishedByTheNextUpdate(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	store := New[counter](b, kind)
	left := envelope{Format: 1, State: []byte(`{"Count":1}`), Pending: []schemas.Event{schemas.SharedLane.Event("out", "counted", "c", "", nil)}}
	if err := store.records.Put(t.Context(), "c", schemas.Inline(left).Inline); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Update(t.Context(), "c", unchanged); err != nil {
		t.Fatal(err)
	}
	backlog, _ := b.Backlog(t.Context(), schemas.SharedLane)
	_, stored, _, err := store.read(t.Context(), "c")
	if err != nil || backlog["out"] != 1 || len(stored.Pending) != 0 {
		t.Fatalf("%d published, %d pending, error %v", backlog["out"], len(stored.Pending), err)
	}
}

func TestRecordOfAnotherFormatIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	store := New[counter](bustest.New(t), kind)
	const future = `{"format":2,"state":{}}`
	if err := store.records.Put(t.Context(), "c", []byte(future)); err != nil {
		t.Fatal(err)
	}
	_, err := store.Update(t.Context(), "c", func(c *counter) ([]schemas.Event, error) { c.Count++; return nil, nil })
	entry, _ := store.records.Get(t.Context(), "c")
	if err == nil || !strings.Contains(err.Error(), "format version is 2") || string(entry.Value) != future {
		t.Fatalf("error %v, stored %s", err, entry.Value)
	}
}

func TestAlarmSetBeforeARestartRingsWhenDue(t *testing.T) {
	t.Parallel()
	b, clock := bustest.New(t), clockwork.NewFakeClock()
	due := clock.Now().Add(time.Hour)
	if _, err := New[counter](b, kind).Update(t.Context(), "c", func(c *counter) ([]schemas.Event, error) { c.Due = due; return nil, nil }); err != nil {
		t.Fatal(err)
	}

	store, early, rang := New[counter](b, kind), make(chan struct{}, 8), make(chan string)
	wake := func(context.Context, string) Rule[counter] {
		return func(c *counter) ([]schemas.Event, error) {
			if c.Due.IsZero() || clock.Now().Before(c.Due) {
				early <- struct{}{}
				return nil, nil
			}
			c.Due = time.Time{}
			return []schemas.Event{schemas.SharedLane.Event("out", "rang", "c", "", "due")}, nil
		}
	}
	bustest.Serve(t, b, bus.Service{
		Loops:  []func(context.Context){func(ctx context.Context) { store.Sweep(ctx, schemas.SharedLane, clock, wake) }},
		Routes: []bus.Route{{Inbox: "out", Slots: 1, Handle: bus.On(func(_ context.Context, why string) error { rang <- why; return nil })}},
	})
	<-early
	if ids, err := store.Active(t.Context()); err != nil || len(ids) != 1 {
		t.Fatalf("active %v, error %v", ids, err)
	}
	clock.Advance(time.Hour)
	<-rang
	if _, err := store.Update(t.Context(), "c", unchanged); err != nil {
		t.Fatal(err)
	}
	if ids, err := store.Active(t.Context()); err != nil || len(ids) != 0 {
		t.Fatalf("active %v, error %v", ids, err)
	}
}

func TestANeedIsMetAgainWhenAnotherWriterCameBetween(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	var fetchedFor []int
	got, err := New[counter](b, kind).UpdateWithInputs(t.Context(), "c", func() Rule[counter] {
		input := 0
		return func(c *counter) ([]schemas.Event, error) {
			if c.Count++; input > 0 {
				c.Count += input
				return nil, nil
			}
			return nil, Need(func() (err error) {
				if input, fetchedFor = 100*c.Count, append(fetchedFor, c.Count); len(fetchedFor) == 1 {
					_, err = New[counter](b, kind).Update(t.Context(), "c", func(c *counter) ([]schemas.Event, error) { c.Count = 4; return nil, nil })
				}
				return err
			})
		}
	})
	if err != nil || got.Count != 505 || len(fetchedFor) != 2 {
		t.Errorf("count %d, fetched for %v, error %v", got.Count, fetchedFor, err)
	}
}
