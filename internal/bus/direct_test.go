package bus_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/bus/host"
	"fleet/schemas"
)

func writesTo(t *testing.T, b *bus.Bus, stream string) (writes uint64) {
	t.Helper()
	streams, err := b.Streams(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range streams {
		if info.Config.Name == stream {
			writes = info.State.LastSeq
		}
	}
	return writes
}

func TestMessageIsQueuedOnlyIfNobodyHandlesItAtOnce(t *testing.T) {
	t.Parallel()
	b, heard := bustest.New(t), make(chan string, 4)
	send := func(note string, wantQueued uint64) {
		t.Helper()
		bustest.Publish(t, b, schemas.SharedLane.Event(schemas.MergerInbox, "note", "", note, note))
		if queued := writesTo(t, b, bus.Work.Name); queued != wantQueued {
			t.Fatalf("after %q, %d messages had been queued, not %d", note, queued, wantQueued)
		}
	}
	hear := func(want string) {
		t.Helper()
		if got := bustest.Receive(t, heard); got != want {
			t.Fatalf("heard %q, not %q", got, want)
		}
	}
	send("before the service runs", 1)
	var failed atomic.Bool
	bustest.Serve(t, b, bus.Service{Routes: []bus.Route{{Inbox: schemas.MergerInbox, Slots: 1, Handle: bus.On(func(_ context.Context, note string) error {
		if note == "fails once" && !failed.Swap(true) {
			return errors.New("not yet")
		}
		heard <- note
		return nil
	})}}})
	hear("before the service runs")
	send("handled at once", 1)
	hear("handled at once")
	send("fails once", 2)
	hear("fails once")
}

func TestPackTakesOneWriteAndAnotherProcessReadsIt(t *testing.T) {
	t.Parallel()
	home := host.Home(t.TempDir())
	writer, _ := bustest.Join(t, home)
	reader, _ := bustest.Join(t, home)
	pack, refs := writer.NewPack(), map[string]schemas.Ref{}
	for _, value := range []string{"first", strings.Repeat("too large ", 30_000), "third"} {
		var err error
		if refs[value], err = pack.Add(t.Context(), value); err != nil {
			t.Fatal(err)
		}
	}
	if err := pack.Store(t.Context()); err != nil {
		t.Fatal(err)
	}
	if writes := writesTo(t, reader, bus.BucketStreamPrefix+"content"); writes != 3 {
		t.Errorf("%d writes, want one for the pack and two for the large value", writes)
	}
	outside := refs["first"]
	outside.Offset = 1 << 30
	if _, err := reader.Load[string](t.Context(), outside); err == nil {
		t.Error("a reference outside the pack was read")
	}
	for value, ref := range refs {
		if got, err := reader.Load[string](t.Context(), ref); got != value || err != nil {
			t.Errorf("got %.20q, want %.20q; error %v", got, value, err)
		}
	}
}

func TestStreamThatVanishesIsMadeAgain(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	if _, err := b.Backlog(t.Context(), schemas.SharedLane); err != nil {
		t.Fatal(err)
	}
	if err := b.JetStream().DeleteStream(t.Context(), bus.Work.Name); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Backlog(t.Context(), schemas.SharedLane); err != nil {
		t.Fatal(err)
	}
}
