package bus_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/bus/host"
	"fleet/schemas"
)

const inbox schemas.Inbox = "test"

func publish(t *testing.T, b *bus.Bus, lane schemas.Lane, key string, data any) {
	t.Helper()
	if err := b.Publish(t.Context(), lane.Event(inbox, "note", "", key, data)); err != nil {
		t.Fatal(err)
	}
}

func route(slots int, handle func(context.Context, string) error) bus.Service {
	return bus.Service{Routes: []bus.Route{{Inbox: inbox, Slots: slots, Handle: bus.ByType(map[string]bus.Handler{"note": bus.On(handle)})}}}
}

func TestPoisonBecomesADeadLetterAndBlocksNothing(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	heard := make(chan string, 1)
	bustest.Serve(t, b, route(1, func(_ context.Context, note string) error {
		if note == "panic" {
			panic("boom")
		}
		heard <- note
		return nil
	}))
	if err := b.Conn().Publish(schemas.SharedLane.Subject(inbox), []byte("not an event")); err != nil {
		t.Fatal(err)
	}
	publish(t, b, schemas.SharedLane, "1", 42)
	publish(t, b, schemas.SharedLane, "2", "panic")
	publish(t, b, schemas.SharedLane, "3", "good")
	if got := <-heard; got != "good" {
		t.Fatalf("heard %q", got)
	}
	letters, err := b.Newest(t.Context(), bus.Dead, 0, 10)
	if err != nil || len(letters) != 3 {
		t.Fatalf("%d dead letters, error %v", len(letters), err)
	}
	for i, cause := range []string{"boom", "data of note", "not a CloudEvent"} {
		var letter schemas.DeadLetter
		if err := json.Unmarshal(letters[i].Data, &letter); err != nil || !strings.Contains(letter.Reason, cause) {
			t.Errorf("reason %q lacks %q (error %v)", letter.Reason, cause, err)
		}
	}
}

func TestFailedHandlerGetsTheMessageAgain(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	var calls atomic.Int32
	bustest.Serve(t, b, route(1, func(context.Context, string) error {
		if calls.Add(1) == 1 {
			return errors.New("not yet")
		}
		return nil
	}))
	publish(t, b, schemas.SharedLane, "1", "note")
	publish(t, b, schemas.SharedLane, "1", "note")
	if err := b.AwaitEmpty(t.Context(), schemas.SharedLane); err != nil || calls.Load() != 2 {
		t.Fatalf("%d calls, error %v", calls.Load(), err)
	}
}

// NATS deals messages in turn, so two that come back together would each meet the same worker again.
func TestDeclinedMessagesReachTheWorkersThatWantThem(t *testing.T) {
	t.Parallel()
	home := host.Home(t.TempDir())
	var b *bus.Bus
	for _, wanted := range []string{"left", "right"} {
		b, _ = bustest.Join(t, home)
		bustest.Serve(t, b, route(64, func(_ context.Context, note string) error {
			if note != wanted {
				return bus.ErrDeclined
			}
			return nil
		}))
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	for i := range 8 {
		pair := []string{"left", "right"}
		publish(t, b, schemas.SharedLane, fmt.Sprint(i, "a"), pair[i%2])
		publish(t, b, schemas.SharedLane, fmt.Sprint(i, "b"), pair[1-i%2])
		if err := b.AwaitEmpty(ctx, schemas.SharedLane); err != nil {
			t.Fatalf("pair %d: %v", i, err)
		}
	}
}

func TestDataLargerThanAMessageArrivesWhole(t *testing.T) {
	t.Parallel()
	home := host.Home(t.TempDir())
	sender, _ := bustest.Join(t, home)
	receiver, _ := bustest.Join(t, home)
	heard := make(chan string)
	bustest.Serve(t, receiver, route(1, func(_ context.Context, note string) error { heard <- note; return nil }))
	large := strings.Repeat("x", int(sender.Conn().MaxPayload()))
	publish(t, sender, schemas.SharedLane, "1", large)
	if got := <-heard; got != large {
		t.Fatalf("got %d of %d bytes", len(got), len(large))
	}
}

func TestOnceSubjectKeepsItsFirstMessage(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	to := schemas.ResultSubject("r")
	for _, id := range []string{"first", "second"} {
		if err := b.Publish(t.Context(), schemas.Event{ID: id, Type: "result", To: to, Once: true, Data: schemas.Inline(id)}); err != nil {
			t.Fatal(err)
		}
	}
	all, err := b.Newest(t.Context(), bus.Results, 0, 10)
	if err != nil || len(all) != 1 || string(all[0].Data) != `"first"` {
		t.Fatalf("results %v, error %v", all, err)
	}
}

func TestHandlerRunsOnceThroughAChangeOfHost(t *testing.T) {
	t.Parallel()
	home := host.Home(t.TempDir())
	_, leave := bustest.Join(t, home)
	b, _ := bustest.Join(t, home)
	const lane schemas.Lane = "private"
	heard, release := make(chan string, 4), make(chan struct{})
	stop, err := b.Serve(t.Context(), lane, route(2, func(_ context.Context, note string) error {
		heard <- note
		<-release
		return nil
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer stop(0)
	publish(t, b, lane, "1", "before")
	first := <-heard
	leave()
	publish(t, b, lane, "2", "after")
	second := <-heard
	close(release)
	if err := b.AwaitEmpty(t.Context(), lane); err != nil || first != "before" || second != "after" || len(heard) > 0 {
		t.Fatalf("heard %q, %q and %d more, error %v", first, second, len(heard), err)
	}
}

func TestServerTakesTheStoreOverFromACommand(t *testing.T) {
	t.Parallel()
	home := host.Home(t.TempDir())
	command, _ := bustest.Join(t, home)
	bucket := command.Bucket(bus.BucketSpec{Name: "test"})
	if err := bucket.Put(t.Context(), "key", []byte("kept")); err != nil {
		t.Fatal(err)
	}
	if _, err := home.Server(); !errors.Is(err, host.ErrNoServer) {
		t.Fatalf("a command counts as a server: %v", err)
	}
	server, err := host.Open(home)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if err := errors.Join(server.Serve(t.Context(), ""), home.Announce("", "token")); err != nil {
		t.Fatal(err)
	}
	entry, err := bucket.Get(t.Context(), "key")
	endpoints, _ := home.Server()
	if err != nil || string(entry.Value) != "kept" || !strings.Contains(endpoints.NATS, "@127.0.0.1:") {
		t.Fatalf("value %q, endpoints %v, error %v", entry.Value, endpoints, err)
	}
}

func TestCommandCarriesItsAnswerOrItsRefusal(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	const half schemas.Command[int, int] = "half"
	bustest.Serve(t, b, bus.Service{Responders: []bus.Responder{bus.Respond(half, func(_ context.Context, n int) (int, error) {
		if n%2 != 0 {
			return 0, errors.New("odd")
		}
		return n / 2, nil
	})}})
	if got, err := b.Ask(t.Context(), schemas.SharedLane, half, 8); got != 4 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	if _, err := b.Ask(t.Context(), schemas.SharedLane, half, 7); !errors.Is(err, bus.Refusal("odd")) {
		t.Errorf("got %v", err)
	}
}
