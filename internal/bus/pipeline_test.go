package bus_test

import (
	"errors"
	"strconv"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/bus/host"
	"fleet/schemas"
)

func numberedJobs(count int) (jobs []schemas.Event) {
	for i := range count {
		jobs = append(jobs, schemas.SharedLane.Event(schemas.ModelJobs, schemas.TypeJobIssued, "r", strconv.Itoa(i), i))
	}
	return jobs
}

func TestJobsAreQueuedOnceAndInOrderThroughAChangeOfHost(t *testing.T) {
	t.Parallel()
	home := host.Home(t.TempDir())
	_, leave := bustest.Join(t, home)
	b, _ := bustest.Join(t, home)
	jobs := numberedJobs(20)
	bustest.Publish(t, b, jobs[:5]...)
	leave()
	bustest.Publish(t, b, jobs...)
	if queued := writesTo(t, b, bus.Work.Name); queued != uint64(len(jobs)) {
		t.Fatalf("%d jobs were queued as %d messages", len(jobs), queued)
	}
	heard := bustest.Inbox[int](t, b, schemas.ModelJobs, schemas.TypeJobIssued)
	for want := range jobs {
		if got := bustest.Receive(t, heard); got != want {
			t.Fatalf("job %d came in place %d", got, want)
		}
	}
}

func TestJobThatTheQueueRefusesIsAnError(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	_, err := b.JetStream().CreateStream(t.Context(), jetstream.StreamConfig{
		Name: bus.Work.Name, Subjects: []string{bus.Work.Subject}, MaxMsgs: 2, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := b.Publish(t.Context(), numberedJobs(3)...); !errors.Is(err, bus.ErrUnavailable) {
		t.Errorf("the error is %v", err)
	}
}
