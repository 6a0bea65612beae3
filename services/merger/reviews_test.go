package merger_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/client"
	"fleet/internal/config"
	"fleet/internal/review/faction"
	"fleet/internal/store/outcomes"
	"fleet/schemas"
	"fleet/services/merger"
)

// openReview is a merger with one review by three factions. The test plays the dispatcher and the workers.
type openReview struct {
	t         *testing.T
	bus       *bus.Bus
	client    *client.Client
	clock     *clockwork.FakeClock
	admission schemas.Admission
	issued    <-chan schemas.Job
	jobs      []schemas.Job
}

const jobTimeout = time.Minute

func startReview(t *testing.T) *openReview {
	t.Parallel()
	r := &openReview{t: t, bus: bustest.New(t), clock: clockwork.NewFakeClock()}
	r.client, r.issued = client.New(r.bus, schemas.SharedLane), bustest.Inbox[schemas.Job](t, r.bus, schemas.ModelJobs, schemas.TypeJobIssued)
	bustest.Serve(t, r.bus, merger.Reviews(r.bus, schemas.SharedLane, r.clock, config.Review{}))

	catalog, err := faction.Load()
	r.must(err)
	plan := schemas.Plan{
		Format: schemas.PlanFormat, Mode: "standard", Topic: "caching", Quorum: 2, Budget: 100_000, Timeout: jobTimeout,
		Bundles: []schemas.PlannedBundle{{Tokens: 100}}, Models: map[string][]string{},
	}
	for _, definition := range catalog.All()[:3] {
		definition.Profile.Mandatory, definition.Routing.DependsOn = false, nil
		plan.Seats, plan.Models[definition.ID] = append(plan.Seats, schemas.Seat{Faction: definition}), []string{"openai/test"}
	}
	plan.Snapshot, err = r.bus.Store(t.Context(), schemas.Snapshot{Topic: plan.Topic})
	r.must(err)
	r.admission = schemas.Admission{ID: "r", Digest: "first", Mode: plan.Mode}
	r.admission.Plan, err = r.bus.Store(t.Context(), plan)
	r.must(err)
	r.tell(schemas.TypeReviewAdmitted, "", r.admission)
	for range plan.Seats {
		r.jobs = append(r.jobs, bustest.Receive(t, r.issued))
	}
	return r
}

func (r *openReview) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// tell returns once the merger has dealt with the event.
func (r *openReview) tell(eventType, key string, data any) {
	bustest.Publish(r.t, r.bus, schemas.SharedLane.Event(schemas.MergerInbox, eventType, "r", key, data))
	r.must(r.bus.AwaitEmpty(r.t.Context(), schemas.SharedLane, schemas.MergerInbox))
}

func (r *openReview) finish(job schemas.Job, status schemas.JobStatus) {
	outcome := schemas.Outcome{Job: job.ID, Status: status, Reply: schemas.Inline(schemas.Reply{Summary: "Sound."})}
	if status == schemas.JobFailed {
		outcome.Error = "the model refused"
	}
	_, err := outcomes.New(r.bus).Settle(r.t.Context(), outcomes.Record{}, outcome)
	r.must(err)
	r.tell(schemas.TypeJobFinished, job.ID.Key(), outcome.Receipt)
}

func (r *openReview) ends(want schemas.Status) schemas.Report {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	report, err := r.client.Wait(ctx, "r", nil)
	if err != nil || report.Status != want {
		r.t.Fatalf("the review is %q (%s), not %q; error %v", report.Status, report.Error, want, err)
	}
	return report
}

func TestQuorumDecidesHowAReviewEnds(t *testing.T) {
	for failures, want := range []schemas.Status{schemas.Complete, schemas.Incomplete, schemas.Failed} {
		t.Run(string(want), func(t *testing.T) {
			r := startReview(t)
			for i, job := range r.jobs {
				r.finish(job, map[bool]schemas.JobStatus{true: schemas.JobFailed, false: schemas.JobDone}[i < failures])
			}
			r.ends(want)
		})
	}
}

func TestLostJobIsIssuedAgainAndRepeatsChangeNothing(t *testing.T) {
	r := startReview(t)
	r.finish(r.jobs[0], schemas.JobLost)
	retry := bustest.Receive(t, r.issued)
	if retry.ID.Seat != r.jobs[0].ID.Seat || retry.ID.Attempt != 2 {
		t.Fatalf("the next job is %+v", retry.ID)
	}
	r.finish(r.jobs[0], schemas.JobLost)
	r.tell(schemas.TypeReviewAdmitted, "again", r.admission)
	for _, job := range append(r.jobs[1:], retry) {
		r.finish(job, schemas.JobDone)
	}
	r.ends(schemas.Complete)
	if len(r.issued) > 0 {
		t.Errorf("a further job was issued: %+v", (<-r.issued).ID)
	}
}

func TestSilentJobFailsAtItsDeadline(t *testing.T) {
	r := startReview(t)
	r.tell(schemas.TypeJobStarted, "", r.jobs[0].ID)
	r.finish(r.jobs[1], schemas.JobDone)
	r.finish(r.jobs[2], schemas.JobDone)
	r.clock.Advance(2 * jobTimeout)
	if factions := string(schemas.Inline(r.ends(schemas.Incomplete).Factions).Inline); !strings.Contains(factions, "timed out") {
		t.Errorf("factions %s", factions)
	}
}

func TestSameIDWithOtherContentIsADeadLetter(t *testing.T) {
	r := startReview(t)
	r.admission.Digest = "second"
	r.tell(schemas.TypeReviewAdmitted, "second", r.admission)
	letters, err := r.client.DeadLetters(t.Context(), 5)
	if err != nil || len(letters) != 1 || !strings.Contains(letters[0].Reason, "other content") {
		t.Errorf("%+v, error %v", letters, err)
	}
}

func TestCancelEndsAReviewAndHaltsItsJobs(t *testing.T) {
	r := startReview(t)
	_, err := r.client.Cancel(t.Context(), "r")
	r.must(err)
	r.ends(schemas.Failed)
	_, err = r.bus.Last(t.Context(), r.jobs[0].ID.Run.HaltSubject())
	r.must(err)
}
