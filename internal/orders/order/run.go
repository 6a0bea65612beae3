package order

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"fleet/internal/job/ledger"
	"fleet/internal/orders/decision"
	"fleet/internal/orders/schedule"
	"fleet/internal/text"
	"fleet/schemas"
)

const (
	// AgentBudget is the tokens of an agent's run, unless its order says otherwise.
	AgentBudget = 100_000
	// runRecheck is how often a run's deadline and its process are looked at.
	runRecheck      = 30 * time.Second
	maxSummaryRunes = 1500
)

// Due reports whether the clock should start a run.
func (r *Record) Due(now time.Time) bool {
	return r.Run == nil && r.Status() == schemas.OrderActive && !r.Next.IsZero() && !now.Before(r.Next)
}

// Startable reports whether a run may begin: none is in progress, the order is not held, and the run is no repeat.
func (r *Record) Startable(runID string) bool {
	return r.Run == nil && !r.held() && (r.Last == nil || r.Last.ID != runID)
}

// Postpone leaves the order due, and has the clock try again soon. The next brief tells of the delay.
func (r *Record) Postpone(reason string, m Moment) []schemas.Event {
	told := !r.Postponed.IsZero()
	if r.Postponed = m.Now.Add(runRecheck); told {
		return nil
	}
	key := "postponed/" + m.Now.Format(time.RFC3339Nano)
	return []schemas.Event{m.Lane.Event(schemas.BriefingInbox, schemas.TypeNoted, r.ID, key, schemas.Note{
		Source: schemas.Run{Kind: RunKind, ID: r.ID}, Key: key, Level: schemas.Advisory, Time: m.Now, Text: "A run is put off, as " + reason + ".",
	})}
}

// Start begins a run if it may. The run takes the place of every slot that has passed.
func (r *Record) Start(runID string, m Moment) []schemas.Event {
	if !r.Startable(runID) {
		return nil
	}
	if !r.Next.IsZero() && !m.Now.Before(r.Next) {
		r.Next = r.Timing().Next(r.Next, m.Now)
	}
	r.open(runID, m)
	limit, _ := schedule.Duration(r.Escalation.MaxAutonomy) // Zero if there is none.
	tool, isTool := m.Config.Tools[r.Task.Tool]
	slot := ledger.Slot{Round: "task", Seat: RunKind}
	switch ledger := &r.Run.Ledger; {
	case limit > 0 && m.Now.Sub(r.Heard) >= limit:
		return r.conclude(schemas.RunCheckIn, fmt.Sprintf("The order has gone on for %s with no word from a person.", r.Escalation.MaxAutonomy), m)
	case isTool && !Direct(r.Authority, tool):
		return r.conclude(schemas.RunStaged, fmt.Sprintf("The task's tool, %s, must pass the gate.", r.Task.Tool), m)
	case isTool:
		ledger.Timeout += tool.Timeout.Duration
	case r.Task.Agent && m.Config.Model == "":
		return r.conclude(schemas.RunFailed, "An agent needs a model: set model in the config, or FLEET_MODEL.", m)
	case r.Task.Agent:
		ledger.Budget = min(cmp.Or(r.Task.Budget, AgentBudget), m.Config.Budget)
		slot.Need, slot.Calls = ledger.Budget, 1
	}
	r.Run.Ledger.Add(slot)
	return r.Proceed(m)
}

func (r *Record) open(runID string, m Moment) {
	r.Recheck, r.Postponed = m.Now.Add(runRecheck), time.Time{}
	r.Run = &Run{ID: runID, Started: m.Now, Ledger: ledger.Ledger{
		Run: schemas.Run{Kind: RunKind, ID: runID + "." + r.ID}, Lane: m.Lane, ReplyTo: schemas.OrdersInbox, Timeout: m.Config.Timeout.Duration,
	}}
}

// OwnerOf returns the order behind the id of a job's run or of a review.
func OwnerOf(id string) string {
	_, owner, _ := strings.Cut(id, ".")
	return owner
}

// Job returns the slot of the job that the run waits for, or nil.
func (r *Record) Job() *ledger.Slot {
	if r.Run == nil || r.Run.Status != "" || r.Reviewing() {
		return nil
	}
	return &r.Run.Ledger.Slots[len(r.Run.Ledger.Slots)-1]
}

// Proceed sends out the run's job if it is waiting, and concludes the run if that has failed.
func (r *Record) Proceed(m Moment) []schemas.Event {
	run, slot := r.Run, r.Job()
	assignment := schemas.Assignment{Order: r.Order, Seen: r.Seen, Unread: r.Unread}
	if run.Blame != nil {
		assignment.Seen, assignment.Blame = run.Seen, run.Blame.Places
	} else {
		run.Usage = slot.Usage
	}
	if slot.Status == ledger.Failed {
		return append([]schemas.Event{run.Ledger.Halt()}, r.Took(schemas.TaskResult{Status: schemas.RunFailed, Summary: slot.Error}, m)...)
	}
	var events []schemas.Event
	for _, issued := range run.Ledger.Issue(m.Now) {
		job := schemas.Job{Kind: schemas.TaskJob, Input: schemas.Inline(assignment)}
		if r.Task.Agent {
			job.Models = m.Config.ModelsFor("")
		}
		events = append(events, run.Ledger.Event(issued, schemas.ModelJobs, job))
	}
	return events
}

// Took records what the run's job returned, and starts the review of a snapshot.
func (r *Record) Took(result schemas.TaskResult, m Moment) []schemas.Event {
	run := r.Run
	if run.Blame != nil {
		return r.blamed(result.Authors, m)
	}
	run.Output, run.Confidence, run.Seen = result.Output, result.Confidence, result.Seen
	run.Refused, run.Requests = result.Refused, result.Requests
	// The cache may have replayed an older run than the last, whose answer differs from the last one.
	if result.Status == schemas.RunUnchanged && r.Task.Agent && differ(result.Output, r.Previous) {
		result.Status = schemas.RunDone
	}
	if result.Snapshot.Digest != "" {
		return r.submit(result.Snapshot)
	}
	return r.conclude(cmp.Or(result.Status, schemas.RunFailed), result.Summary, m)
}

// adoptTask makes a run of what the task's tool did once it had passed the gate.
func (r *Record) adoptTask(d schemas.Decision, m Moment) []schemas.Event {
	r.open(schemas.NewID(m.Now), m)
	if d.Status == schemas.DecisionFailed {
		return r.conclude(schemas.RunFailed, d.Error, m)
	}
	return r.Took(ToolResult(d.Output), m)
}

// ToolResult reads a tool's output, which may give its own summary and confidence.
func ToolResult(output json.RawMessage) schemas.TaskResult {
	var value any
	_ = json.Unmarshal(output, &value) // It is JSON, or empty.
	fields, _ := value.(map[string]any)
	summary, _ := fields["summary"].(string)
	result := schemas.TaskResult{Status: schemas.RunDone, Output: output, Summary: cmp.Or(summary, decision.ReadableLine(output), "The tool printed nothing.")}
	if confidence, given := fields["confidence"].(float64); given {
		result.Confidence = &confidence
	}
	return result
}

func (r *Record) conclude(status schemas.RunStatus, summary string, m Moment) []schemas.Event {
	r.Run.Status, r.Run.Summary = status, text.Ends(summary, maxSummaryRunes)
	return []schemas.Event{r.askJudgement(m)}
}

func (r *Record) askJudgement(m Moment) schemas.Event {
	key := r.Run.ID + "/" + m.Now.Format(time.RFC3339Nano)
	return r.Run.Ledger.Lane.Event(schemas.JudgeInbox, schemas.TypeOrderRan, r.ID, key, schemas.OrderRunID{Order: r.ID, Run: r.Run.ID})
}

// Monitor checks on the run in progress: it expires its job, and deals with the death of its process.
func (r *Record) Monitor(orphaned bool, m Moment) []schemas.Event {
	if !orphaned && m.Now.Before(r.Recheck) {
		return nil
	}
	r.Recheck = m.Now.Add(runRecheck)
	switch {
	case r.Run.Status != "":
		if orphaned {
			r.Run.Ledger.Lane = m.Lane
		}
		return []schemas.Event{r.askJudgement(m)}
	case orphaned && r.Run.Blame != nil:
		r.Run.Ledger.Lane = m.Lane
		return r.blamed(nil, m)
	case orphaned:
		return r.Interrupt("Its process stopped before the run ended.", m)
	case r.Job() != nil:
		r.Run.Ledger.Expire(m.Now)
		return r.Proceed(m)
	}
	return nil
}

// Interrupt ends the run in progress, if there is one, with no judgement.
func (r *Record) Interrupt(reason string, m Moment) []schemas.Event {
	if r.Run == nil {
		return nil
	}
	halt := r.Run.Ledger.Halt()
	r.missed()
	r.Run.Status, r.Run.Summary = schemas.RunInterrupted, reason
	r.close(m)
	return []schemas.Event{halt}
}
