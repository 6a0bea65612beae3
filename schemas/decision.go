package schemas

import (
	"encoding/json"
	"strings"
	"time"
)

// EscalatorInbox takes all that the escalator must judge.
const EscalatorInbox Inbox = "escalator"

// The event types of a decision, each named with the data that it carries.
const (
	TypeEscalated         = "fleet.escalation.raised.v1"  // Escalation
	TypeDecisionSettled   = "fleet.decision.settled.v1"   // Decision
	TypeActionApproved    = "fleet.action.approved.v1"    // the decision's id
	TypeDecisionWithdrawn = "fleet.decision.withdrawn.v1" // the decision's id
)

// ActionsInbox takes the approved actions, so that a slow one delays no alert.
const ActionsInbox Inbox = "actions"

// DismissalsInbox is the merger's, for the decisions in which a person may dismiss findings.
const DismissalsInbox Inbox = "dismissals"

// The commands by which a process with no clock catches up on decisions.
const (
	// WakeDecisions does all that is due: reminders, approved actions that never began, and expiry.
	WakeDecisions Command[struct{}, struct{}] = "decision.wake"
	// ExpireActions only gives up on the actions whose process has vanished.
	ExpireActions Command[struct{}, struct{}] = "decision.expire"
)

// AnswerDecision is the one command that only an operator may send.
const AnswerDecision Command[Answer, Decision] = "decision.answer"

// Level says how much a person is needed.
type Level int

// The levels of escalation. DecisionRequired and Urgent wait for a person.
const (
	Nominal Level = iota
	Informational
	Advisory
	DecisionRequired
	Urgent
	Emergency
)

// Name is the level in a word or two.
func (l Level) Name() string {
	return [...]string{"nominal", "informational", "advisory", "decision required", "urgent", "emergency"}[min(max(l, Nominal), Emergency)]
}

// Escalation puts a situation to a person.
type Escalation struct {
	// ID becomes the decision's. Raising the same id again changes nothing.
	ID     string `json:"id"`
	Level  Level  `json:"level"`
	Source Run    `json:"source"`
	// Situation is what happened, and Boundary why Fleet may not settle it alone.
	Situation  string      `json:"situation"`
	Boundary   string      `json:"boundary"`
	Candidates []Candidate `json:"candidates"`
	// Recommended numbers a candidate from 1. With 0 there is none, and an approval must choose.
	Recommended    int    `json:"recommended,omitempty"`
	Recommendation string `json:"recommendation,omitempty"`
	// Hold is what waits for the answer.
	Hold string `json:"hold,omitempty"`
	// Notify lists the inboxes, in the answering lane, that get TypeDecisionSettled.
	Notify []Inbox `json:"notify,omitempty"`
}

// Candidate is one thing that a person may choose.
type Candidate struct {
	Description string `json:"description"`
	// Positions are the words of those who back it.
	Positions     []string `json:"positions,omitempty"`
	Risk          string   `json:"risk,omitempty"`
	Reversibility string   `json:"reversibility,omitempty"`
	Cost          string   `json:"cost,omitempty"`
	// Action is run by the escalator if this candidate is approved.
	Action *Action `json:"action,omitempty"`
	// Pauses means that choosing this candidate pauses the order that raised it.
	Pauses bool `json:"pauses,omitempty"`
	// SkipsTo is a commit. Choosing this candidate moves its order past any unread commits up to that one.
	SkipsTo string `json:"skips_to,omitempty"`
	// Dismisses means that choosing this candidate dismisses findings of a review.
	Dismisses *FindingSet `json:"dismisses,omitempty"`
}

// FindingSet names some findings of one review by their ids.
type FindingSet struct {
	ReviewID string   `json:"review_id"`
	IDs      []string `json:"ids"`
}

// Irreversible reports whether the candidate runs an action that cannot be undone.
func (c Candidate) Irreversible() bool {
	return c.Action != nil && c.Reversibility != "reversible" && c.Reversibility != "conditional"
}

// DefaultOption is the option that a form may preselect, and that an approval with no option takes.
// It is the recommended one, or 0 if that is irreversible.
func (e Escalation) DefaultOption() int {
	if e.Recommended < 1 || e.Recommended > len(e.Candidates) || e.Candidates[e.Recommended-1].Irreversible() {
		return 0
	}
	return e.Recommended
}

// Action is one of the operator's tools, staged exactly as it will run.
type Action struct {
	Tool string `json:"tool"`
	// Command is for people to read. What runs comes from the operator's config, and must match Digest.
	Command []string `json:"command"`
	// Input is the tool's standard input.
	Input  json.RawMessage `json:"input,omitempty"`
	Digest string          `json:"digest"`
}

// AuditEntry is one thing that happened to a decision.
type AuditEntry struct {
	Time time.Time `json:"time"`
	Who  string    `json:"who"`
	What string    `json:"what"`
}

// DecisionStatus is how far a decision has come.
type DecisionStatus string

// The statuses of a decision.
const (
	DecisionPending  DecisionStatus = "pending"
	DecisionApproved DecisionStatus = "approved"
	DecisionRejected DecisionStatus = "rejected"
	// DecisionWithdrawn: the order that raised it was changed or removed.
	DecisionWithdrawn DecisionStatus = "withdrawn"
	// An approved action goes on to DecisionRunning, and then to one of the four after it.
	DecisionRunning  DecisionStatus = "running"
	DecisionExecuted DecisionStatus = "executed"
	DecisionFailed   DecisionStatus = "failed"
	// DecisionRefused: the command is no longer the one that was staged.
	DecisionRefused DecisionStatus = "refused"
	// DecisionUnknown: the action began, and nobody saw it end. It is never tried again.
	DecisionUnknown DecisionStatus = "unknown"
)

// Decision is an escalation, and what became of it.
type Decision struct {
	Escalation
	Status DecisionStatus `json:"status"`
	Raised time.Time      `json:"raised"`
	// Option numbers the approved candidate from 1.
	Option    int       `json:"option,omitempty"`
	Note      string    `json:"note,omitempty"`
	DecidedBy string    `json:"decided_by,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	// Output is what the action printed, and Error why it did not succeed.
	Output json.RawMessage `json:"output,omitempty"`
	Error  string          `json:"error,omitempty"`
	Audit  []AuditEntry    `json:"audit,omitempty"`
}

// Chosen returns the approved candidate, which is empty if there is none.
func (d Decision) Chosen() Candidate {
	if d.Option < 1 || d.Option > len(d.Candidates) {
		return Candidate{}
	}
	return d.Candidates[d.Option-1]
}

// Settled reports whether the decision is answered, and any action that it approved has ended.
func (d Decision) Settled() bool {
	return d.Status != DecisionPending && d.Status != DecisionRunning && (d.Status != DecisionApproved || d.Chosen().Action == nil)
}

// DecisionOutcome is what has become of a decision, as an order's run shows it.
type DecisionOutcome struct {
	ID     string         `json:"id"`
	Status DecisionStatus `json:"status"`
	// Choice describes the approved candidate.
	Choice    string    `json:"choice,omitempty"`
	DecidedBy string    `json:"decided_by,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
	// Error is why the approved action did not succeed.
	Error string `json:"error,omitempty"`
}

// String says in one line what has become of the decision.
func (o DecisionOutcome) String() string {
	var said strings.Builder
	said.WriteString(o.ID + ": " + string(o.Status))
	if o.DecidedBy != "" {
		said.WriteString(", decided by " + o.DecidedBy)
	}
	for _, detail := range []string{o.Choice, o.Error} {
		if detail != "" {
			said.WriteString(". " + detail)
		}
	}
	return said.String()
}

// Outcome sums up the decision as it stands.
func (d Decision) Outcome() DecisionOutcome {
	return DecisionOutcome{ID: d.ID, Status: d.Status, Choice: d.Chosen().Description, DecidedBy: d.DecidedBy, Decided: d.Decided, Error: d.Error}
}

// Answer is a person's reply to a decision. An approval with no option takes the decision's
// DefaultOption. A rejection turns down every option, whichever it names.
type Answer struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	Option  int    `json:"option,omitempty"`
	Note    string `json:"note,omitempty"`
	By      string `json:"by"`
}
