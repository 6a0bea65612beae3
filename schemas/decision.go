package schemas

import "time"

// EscalatorInbox takes all that the escalator must judge.
const EscalatorInbox Inbox = "escalator"

// The event types of a decision, each named with the data that it carries.
const (
	TypeEscalated       = "fleet.escalation.raised.v1" // Escalation
	TypeDecisionSettled = "fleet.decision.settled.v1"  // Decision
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
}

// DecisionStatus is how far a decision has come.
type DecisionStatus string

// The statuses of a decision.
const (
	DecisionPending  DecisionStatus = "pending"
	DecisionApproved DecisionStatus = "approved"
	DecisionRejected DecisionStatus = "rejected"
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
}

// Answer is a person's word on a decision. An approval with no option takes the recommended one.
type Answer struct {
	ID      string `json:"id"`
	Approve bool   `json:"approve"`
	Option  int    `json:"option,omitempty"`
	Note    string `json:"note,omitempty"`
	By      string `json:"by"`
}
