package retention_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/bus/host"
	"fleet/internal/job/ledger"
	"fleet/internal/review"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/store/retention"
	"fleet/schemas"
)

const day = 24 * time.Hour

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stored is a review with all that it refers to: a plan, the plan's snapshot, and a large outcome.
type stored struct {
	id       string
	snapshot schemas.Ref
	job      schemas.JobID
}

func store(t *testing.T, b *bus.Bus, id string, status schemas.Status, from string) stored {
	ctx := t.Context()
	s := stored{id: id, job: schemas.JobID{Run: schemas.Run{Kind: review.RunKind, ID: id}, Round: review.Reading, Seat: "a", Attempt: 1}}
	s.snapshot = must(b.Store(ctx, id+strings.Repeat("s", 300<<10)))
	plan := must(b.Store(ctx, schemas.Plan{Snapshot: s.snapshot}))
	reply := schemas.Inline(id + strings.Repeat("r", 40<<10))
	must(outcomes.New(b).Settle(ctx, outcomes.Record{}, schemas.Outcome{Job: s.job, Status: schemas.JobDone, Reply: reply}))
	must(records.Reviews(b).Update(ctx, id, func(r *review.Review) ([]schemas.Event, error) {
		*r = review.Review{ID: id, Status: status, Plan: plan, Ledger: ledger.Ledger{Lane: "gone", Slots: []ledger.Slot{{From: from}}}}
		return nil, nil
	}))
	if status.Over() {
		check(t, b.Publish(ctx, schemas.Event{ID: id, Type: schemas.TypeReviewResult, To: schemas.ResultSubject(id), Data: schemas.Inline(id)}))
	}
	return s
}

// left names the pieces of a review that can still be read.
func (s stored) left(t *testing.T, b *bus.Bus) string {
	ctx := t.Context()
	_, record := records.Reviews(b).Get(ctx, s.id)
	_, snapshot := b.Load[string](ctx, s.snapshot)
	_, reply := outcomes.New(b).Reply[string](ctx, s.job)
	_, result := b.Last(ctx, schemas.ResultSubject(s.id))
	var pieces []string
	for i, err := range []error{record, snapshot, reply, result} {
		if !errors.Is(err, bus.ErrNotFound) {
			check(t, err)
			pieces = append(pieces, []string{"record", "snapshot", "reply", "result"}[i])
		}
	}
	return strings.Join(pieces, " ")
}

func TestPruningSparesUnfinishedWork(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]retention.Policy{"by age": {Age: 30 * day}, "by size": {Bytes: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, home := t.Context(), host.Home(t.TempDir())
			b, _ := bustest.Join(t, home)
			done := store(t, b, "done", schemas.Complete, "")
			failed := store(t, b, "failed.once", schemas.Failed, "")
			suspended := store(t, b, "suspended", schemas.Suspended, failed.id)
			unread := store(t, b, "unread", schemas.Complete, "")
			submitted := must(b.Store(ctx, "waiting for a dispatcher"))
			check(t, b.Publish(ctx, schemas.SharedLane.Submit(schemas.Submission{ID: "queued", Snapshot: submitted}),
				schemas.SharedLane.Event(schemas.BrieferInbox, schemas.TypeReviewFinished, unread.id, "", unread.id)))
			claim := must(outcomes.New(b).Claim(ctx, schemas.JobID{Run: suspended.job.Run, Round: "slow", Seat: "b"}, "holder"))

			check(t, retention.Prune(ctx, b, policy, time.Now()))
			if left := done.left(t, b); left != "record snapshot reply result" {
				t.Fatalf("fresh work is down to %q", left)
			}
			for range 2 {
				check(t, retention.Prune(ctx, b, policy, time.Now().Add(40*day)))
			}

			// Another connection has nothing cached.
			reader, _ := bustest.Join(t, home)
			for review, want := range map[stored]string{done: "", suspended: "record snapshot reply"} {
				if left := review.left(t, reader); left != want {
					t.Errorf("%s has %q, want %q", review.id, left, want)
				}
			}
			for review, want := range map[stored]string{failed: "reply", unread: "result"} {
				if left := review.left(t, reader); !strings.Contains(left, want) {
					t.Errorf("%s has %q, without its %s", review.id, left, want)
				}
			}
			must(reader.Load[string](ctx, submitted))
			if backlog := fmt.Sprint(must(b.Backlog(ctx, schemas.SharedLane))); backlog != "map[briefer:1 dispatcher:1]" {
				t.Errorf("the queue holds %s", backlog)
			}
			outcome := claim.Outcome
			outcome.Status = schemas.JobDone
			if settled := must(outcomes.New(b).Settle(ctx, claim, outcome)); settled.Status != schemas.JobDone {
				t.Errorf("a claim that pruning moved ends as %q", settled.Status)
			}
		})
	}
}

func TestStoreWithinItsLimitsLosesOnlyDeadLanes(t *testing.T) {
	t.Parallel()
	ctx, b := t.Context(), bustest.New(t)
	done := store(t, b, "done", schemas.Complete, "")
	check(t, b.Publish(ctx, schemas.Lane("killed").Event(schemas.ModelJobs, schemas.TypeJobIssued, "r", "", "job")))
	check(t, retention.Prune(ctx, b, retention.Policy{Age: 30 * day, Bytes: 1 << 20}, time.Now().Add(29*day)))
	if left, backlog := done.left(t, b), must(b.Backlog(ctx, "killed")); left != "record snapshot reply result" || len(backlog) > 0 {
		t.Errorf("the review has %q, and the dead lane %v", left, backlog)
	}
}
