// Package factionworker runs jobs: a model, an agent CLI or analyzers. It keeps no state of its own,
// so any number of workers can serve one lane.
package factionworker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fleet/internal/bus"
	"fleet/internal/config"
	"fleet/internal/job/ledger"
	"fleet/internal/llm"
	"fleet/internal/llm/conversation"
	"fleet/internal/review/analyzer"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/text"
	"fleet/schemas"
)

const (
	// announceAfter spares a quick job the write that records its start. The record lets the job's
	// deadline outlive its worker, and shows it as running.
	announceAfter = time.Second
	// saveLimit is how long a stopping worker tries to record what it has.
	saveLimit     = 3 * time.Second
	reclaimWait   = 4 * time.Second
	maxErrorRunes = 500
	// recentSnapshots is small, as only a large snapshot is worth keeping, and its jobs come together.
	recentSnapshots = 2
)

// Options are what a worker has to work with.
type Options struct {
	Config    *config.Config
	Models    *llm.Registry
	Analyzers *analyzer.Set
	// Root returns the checkout of a repository, by name, or "" if this machine has none.
	Root func(repository string) string
	// Slots is the most model jobs at a time.
	Slots int
}

type worker struct {
	Options
	bus      *bus.Bus
	lane     schemas.Lane
	outcomes outcomes.Store
	halts    *halts
	prefixes *prefixes
	plans    records.Plans
	// snapshots lets a review's jobs share one. Otherwise time and memory would grow with the square of a change's size.
	snapshots *bus.Decoded[schemas.Snapshot]
}

// result is what a job made. Its usage counts even if the job failed.
type result struct {
	conversation.Result
	reply    any
	findings int
}

// runners does each kind of job.
var runners = map[schemas.JobKind]func(*worker, context.Context, schemas.Job) (result, error){
	schemas.ReviewJob:  (*worker).review,
	schemas.VerifyJob:  (*worker).verify,
	schemas.AnalyzeJob: (*worker).analyze,
	schemas.ExplainJob: (*worker).explain,

	schemas.FrameJob:  (*worker).frame,
	schemas.StanceJob: (*worker).takeStance,

	schemas.InvestigateJob: (*worker).nodeStep,
	schemas.ExamineJob:     (*worker).nodeStep,
	schemas.OperateJob:     (*worker).nodeStep,
	schemas.VerdictJob:     (*worker).nodeStep,
	schemas.CritiqueJob:    (*worker).nodeStep,

	schemas.TaskJob:      (*worker).task,
	schemas.SuperviseJob: (*worker).supervise,
}

// New returns a worker for the lane's model and analyzer jobs.
func New(b *bus.Bus, lane schemas.Lane, options Options) bus.Service {
	w := newWorker(b, lane, options)
	// Analyzers use every core by themselves.
	return w.service(w.route(schemas.ModelJobs, options.Slots), w.route(schemas.AnalyzerJobs, 2))
}

func newWorker(b *bus.Bus, lane schemas.Lane, options Options) *worker {
	return &worker{
		Options: options, bus: b, lane: lane, outcomes: outcomes.New(b),
		halts: newHalts(b), prefixes: newPrefixes(b), plans: records.NewPlans(b), snapshots: b.Decoded[schemas.Snapshot](recentSnapshots),
	}
}

func (w *worker) service(routes ...bus.Route) bus.Service {
	return bus.Service{
		Routes: routes,
		Setup:  func(ctx context.Context) error { return errors.Join(w.halts.listen(ctx), w.prefixes.listen(ctx)) },
	}
}

func (w *worker) route(inbox schemas.Inbox, slots int) bus.Route {
	take := func(ctx context.Context, message bus.Message) error {
		return bus.Decode(message, func(job schemas.Job) error { return w.take(ctx, message, job) })
	}
	return bus.Route{Inbox: inbox, Slots: slots, Handle: bus.ByType(map[string]bus.Handler{schemas.TypeJobIssued: take})}
}

// take runs an attempt unless it has been claimed before, and reports how it ended.
func (w *worker) take(ctx context.Context, message bus.Message, job schemas.Job) error {
	running, release, err := w.halts.guard(ctx, job)
	if err != nil {
		return err
	}
	defer release()
	if errors.Is(context.Cause(running), errHalted) {
		return nil
	}
	if reason := w.cannotServe(&job); reason != "" {
		if message.Delivery == 1 {
			w.bus.Log.Info("job left for another worker", job.ID.Run.Kind+"_id", job.ID.Run.ID, "job", job.ID.Key(), "reason", reason)
		}
		return bus.ErrDeclined
	}

	sameMessage := fmt.Sprintf("%d/", message.Sequence)
	holder := fmt.Sprintf("%s%d/%s", sameMessage, message.Delivery, rand.Text())
	record, err := w.outcomes.Claim(ctx, job.ID, holder)
	if err != nil {
		return err
	}
	outcome := record.Outcome
	switch {
	case record.Holder == holder:
		outcome = w.run(running, job, outcome)
	case record.Status != "":
		return w.report(ctx, job, record.Receipt)
	case !strings.HasPrefix(record.Holder, sameMessage):
		// This is a second copy of a job that is running.
		return nil
	case w.lane == schemas.SharedLane && (message.Delivery == 1 || strings.HasPrefix(record.Holder, fmt.Sprintf("%s%d/", sameMessage, message.Delivery-1))):
		// The holder may still be running, and only cut off by an election or a change of host. Waiting once
		// lets its heartbeats take the message back, so that its call is not paid for again.
		return bus.RetryAfter(reclaimWait)
	default:
		// The message came again because its last holder stopped sending heartbeats.
		outcome.Status = schemas.JobLost
	}
	return w.settle(ctx, job, record, outcome)
}

// cannotServe says why the job should wait for another worker. It narrows the job's models to those
// that this worker's operator named. A private lane has no other worker.
func (w *worker) cannotServe(job *schemas.Job) string {
	if w.lane != schemas.SharedLane {
		return ""
	}
	if chosen := w.Config.Worker.Factions; job.Kind.ByFaction() && len(chosen) > 0 && !slices.Contains(chosen, job.ID.Seat) {
		return "this worker serves other factions"
	}
	named := w.Config.NamedModels()
	if len(job.Models) > 0 && !slices.Contains(named, job.Models[0]) {
		return "this worker's config does not name the model " + job.Models[0]
	}
	job.Models = slices.DeleteFunc(job.Models, func(name string) bool { return !slices.Contains(named, name) })
	return ""
}

func (w *worker) run(ctx context.Context, job schemas.Job, outcome schemas.Outcome) schemas.Outcome {
	announce := time.AfterFunc(announceAfter, func() {
		// Without it the job still has this worker's own deadline.
		_ = w.bus.Publish(ctx, w.lane.Event(job.ReplyTo, schemas.TypeJobStarted, job.ID.Run.ID, job.ID.Key(), job.ID))
	})
	defer announce.Stop()
	limited, cancel := context.WithTimeout(ctx, job.Timeout)
	defer cancel()

	started := time.Now()
	var made result
	err := bus.RecoverPanic(func() (err error) {
		runner, known := runners[job.Kind]
		if !known {
			return fmt.Errorf("this build of Fleet knows no job of kind %q", job.Kind)
		}
		made, err = runner(w, limited, job)
		return err
	})
	outcome.Cost = schemas.Cost{Model: made.Model, Usage: made.Usage, DurationMS: time.Since(started).Milliseconds()}
	switch {
	case err == nil:
		outcome.Status, outcome.Findings = schemas.JobDone, made.findings
		outcome.Reply, outcome.Notes = schemas.Inline(made.reply), made.Notes
	case bus.IsTransient(ctx, err):
		outcome.Status = schemas.JobInterrupted
	case limited.Err() != nil:
		outcome.Status, outcome.Error = schemas.JobFailed, ledger.TimedOut(job.Timeout)
	default:
		outcome.Status, outcome.Error = schemas.JobFailed, text.Line(err.Error(), maxErrorRunes)
	}
	return outcome
}

// settle stores an outcome that has been paid for, through any outage and briefly past a shutdown.
func (w *worker) settle(ctx context.Context, job schemas.Job, claim outcomes.Record, outcome schemas.Outcome) error {
	saving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(saveLimit, cancel) })()
	for {
		record, err := w.outcomes.Settle(saving, claim, outcome)
		if err == nil {
			w.bus.Log.Info("job ended", job.ID.Run.Kind+"_id", job.ID.Run.ID, "job", job.ID.Key(), "status", record.Status,
				"tokens", record.Usage.Tokens(), "duration_ms", record.DurationMS, "error", record.Error)
			return w.report(saving, job, record.Receipt)
		}
		if !errors.Is(err, bus.ErrUnavailable) {
			return err
		}
		time.Sleep(time.Second)
	}
}

func (w *worker) report(ctx context.Context, job schemas.Job, receipt schemas.Receipt) error {
	return w.bus.Publish(ctx, w.lane.Event(job.ReplyTo, schemas.TypeJobFinished, job.ID.Run.ID, job.ID.Key(), receipt))
}
