package factionworker_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/config"
	"fleet/internal/llm"
	"fleet/internal/llm/llmtest"
	"fleet/internal/review/faction"
	"fleet/internal/store/outcomes"
	"fleet/schemas"
	factionworker "fleet/services/faction-worker"
)

// loneWorker is a worker with a scripted model. The test plays the merger.
type loneWorker struct {
	t        *testing.T
	bus      *bus.Bus
	model    *llmtest.Server
	called   chan struct{}
	receipts <-chan schemas.Receipt
	faction  schemas.Faction
	job      schemas.Job
}

var soundReply = llmtest.Answer{Text: `{"summary":"Sound.","score":90,"findings":[]}`}

func startWorker(t *testing.T, answer llmtest.Answer) *loneWorker {
	t.Parallel()
	w := &loneWorker{t: t, bus: bustest.New(t), called: make(chan struct{}, 8)}
	w.model = llmtest.New(func(llmtest.Call) llmtest.Answer { w.called <- struct{}{}; return answer })
	t.Cleanup(w.model.Close)
	env := map[string]string{"HOME": t.TempDir(), "FLEET_MODEL": "openai/test", "OPENAI_BASE_URL": w.model.URL}
	cfg, err := config.Load(func(name string) string { return env[name] })
	w.must(err)
	models, err := llm.NewRegistry(cfg.Providers, cfg.Getenv)
	w.must(err)
	catalog, err := faction.Load()
	w.must(err)
	bundle, err := w.bus.Store(t.Context(), schemas.Bundle{Text: "Should replies be cached?"})
	w.must(err)
	w.faction = catalog.All()[0]
	w.faction.Prompt.System = "Look for stale entries."
	first, second := w.faction, w.faction
	first.ID, second.ID = "first", "second"
	plan, err := w.bus.Store(t.Context(), schemas.Plan{Format: schemas.PlanFormat, Seats: []schemas.Seat{{Faction: catalog.All()[1]}, {Faction: first}, {Faction: second}}})
	w.must(err)
	w.job = schemas.Job{
		ID:   schemas.JobID{Run: schemas.Run{Kind: "review", ID: "r"}, Round: "read", Seat: "first", Attempt: 1},
		Kind: schemas.ReviewJob, ReplyTo: schemas.MergerInbox, Plan: plan, Models: []string{"openai/test"},
		Bundle: bundle, Allowance: 100_000, Timeout: time.Minute, NoCache: true,
	}
	w.receipts = bustest.Inbox[schemas.Receipt](t, w.bus, schemas.MergerInbox, schemas.TypeJobFinished)
	bustest.Serve(t, w.bus, factionworker.New(w.bus, schemas.SharedLane, factionworker.Options{
		Config: cfg, Models: models, Root: func(string) string { return "" }, Slots: 2,
	}))
	return w
}

func (w *loneWorker) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *loneWorker) issue(key string) {
	bustest.Publish(w.t, w.bus, schemas.SharedLane.Event(schemas.ModelJobs, schemas.TypeJobIssued, "r", key, w.job))
}

func (w *loneWorker) reports(want schemas.JobStatus) schemas.Receipt {
	w.t.Helper()
	receipt := bustest.Receive(w.t, w.receipts)
	if receipt.Status != want || receipt.Job != w.job.ID {
		w.t.Fatalf("the receipt is %+v, not %q", receipt, want)
	}
	return receipt
}

func TestAttemptRunsOnceHoweverOftenItIsIssued(t *testing.T) {
	w := startWorker(t, soundReply)
	for _, key := range []string{"first", "again"} {
		w.issue(key)
		w.reports(schemas.JobDone)
	}
	reply, err := outcomes.New(w.bus).Reply[schemas.Reply](t.Context(), w.job.ID)
	if err != nil || reply.Summary != "Sound." || len(w.model.Calls()) != 1 {
		t.Errorf("reply %+v after %d calls, error %v", reply, len(w.model.Calls()), err)
	}
}

func TestJobGetsItsFactionFromThePlanOrFromItself(t *testing.T) {
	w := startWorker(t, soundReply)
	w.issue("by plan")
	w.reports(schemas.JobDone)
	// This is how format 1 stored a job.
	w.job.ID.Attempt, w.job.Plan, w.job.Faction = 2, schemas.Ref{}, &w.faction
	w.issue("whole")
	w.reports(schemas.JobDone)
	calls := w.model.Calls()
	if len(calls) != 2 || !bytes.Equal(calls[0].Body, calls[1].Body) || !bytes.Contains(calls[0].Body, []byte(w.faction.Prompt.System)) {
		t.Errorf("the %d calls are not both the faction's", len(calls))
	}
}

func TestJobWhosePlanIsGoneFails(t *testing.T) {
	w := startWorker(t, soundReply)
	w.job.Plan = schemas.RefOf([]byte("never stored"))
	w.issue("")
	if receipt := w.reports(schemas.JobFailed); !strings.Contains(receipt.Error, "the review's plan") {
		t.Errorf("the error is %q", receipt.Error)
	}
}

func TestAttemptWhoseWorkerVanishedIsLostAndNotRun(t *testing.T) {
	w := startWorker(t, soundReply)
	// A holder's name starts with the number of its message, which will be the stream's first.
	_, err := outcomes.New(w.bus).Claim(t.Context(), w.job.ID, "1/9/vanished")
	w.must(err)
	w.issue("")
	if w.reports(schemas.JobLost); len(w.model.Calls()) > 0 {
		t.Error("the attempt ran twice")
	}
}

func TestHaltInterruptsARunningJob(t *testing.T) {
	w := startWorker(t, llmtest.Answer{Hang: true})
	w.issue("")
	bustest.Receive(t, w.called)
	run := w.job.ID.Run
	bustest.Publish(t, w.bus, schemas.Event{ID: "halt", Type: schemas.TypeRunHalted, To: run.HaltSubject(), Data: schemas.Inline(schemas.Halt{Run: run})})
	w.reports(schemas.JobInterrupted)
}

func TestJobPastItsTimeoutFails(t *testing.T) {
	w := startWorker(t, llmtest.Answer{Hang: true})
	w.job.Timeout = 50 * time.Millisecond
	w.issue("")
	if receipt := w.reports(schemas.JobFailed); !strings.Contains(receipt.Error, "timed out") {
		t.Errorf("the error is %q", receipt.Error)
	}
}

func TestJobForAnotherModelIsLeftInTheQueue(t *testing.T) {
	w := startWorker(t, soundReply)
	w.job.Models = []string{"openai/other"}
	w.issue("other")
	w.job.ID.Seat, w.job.Models = "second", []string{"openai/test"}
	w.issue("own")
	w.reports(schemas.JobDone)
	if calls := w.model.Calls(); len(calls) != 1 || calls[0].Model != "test" {
		t.Errorf("%d calls", len(calls))
	}
	if backlog, err := w.bus.Backlog(t.Context(), schemas.SharedLane); err != nil || backlog[schemas.ModelJobs] == 0 {
		t.Errorf("backlog %v, error %v", backlog, err)
	}
}
