package schemas

import (
	"fmt"
	"time"
)

// The event types of a job, each named with the data that it carries.
const (
	TypeJobIssued   = "fleet.job.issued.v1"   // Job
	TypeJobStarted  = "fleet.job.started.v1"  // JobID
	TypeJobFinished = "fleet.job.finished.v1" // Receipt
	TypeRunHalted   = "fleet.run.halted.v1"   // Halt
	TypePrefixWarm  = "fleet.prefix.warm.v1"  // the prefix's name
)

// Run is a piece of work that has jobs: a review, a rebuttal, one run of an order.
type Run struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

// HaltSubject is where the run's jobs are called off.
func (r Run) HaltSubject() string { return HaltPrefix + r.Kind + "." + r.ID }

// Halt calls off a run's jobs of this epoch and all earlier ones.
type Halt struct {
	Run   Run `json:"run"`
	Epoch int `json:"epoch"`
}

// JobID names one attempt at one job. An attempt runs at most once.
type JobID struct {
	Run     Run    `json:"run"`
	Round   string `json:"round"`
	Bundle  int    `json:"bundle"`
	Seat    string `json:"seat"`
	Attempt int    `json:"attempt"`
}

// Key is the id as a KV key.
func (j JobID) Key() string {
	return fmt.Sprintf("%s.%s.%s.%d.%s.%d", j.Run.Kind, j.Run.ID, j.Round, j.Bundle, j.Seat, j.Attempt)
}

// JobKind says what a worker is to do.
type JobKind string

// The kinds of job in a review, each named with its input and its reply.
const (
	ReviewJob  JobKind = "review"  // the paths to check for; Reply
	AnalyzeJob JobKind = "analyze" // []Faction; Analysis
	VerifyJob  JobKind = "verify"  // Batch; Rulings
)

// ByFaction reports whether a faction does this kind of job. The job's seat is then the faction's id.
func (k JobKind) ByFaction() bool { return k == ReviewJob || k == StanceJob }

// Job holds or refers to all that a worker needs, so that every worker gives the same answer.
type Job struct {
	ID   JobID   `json:"id"`
	Kind JobKind `json:"kind"`
	// ReplyTo is the inbox, in the job's lane, that hears of its start and its end.
	ReplyTo Inbox `json:"reply_to"`
	// Epoch rises each time the run is resumed.
	Epoch int `json:"epoch"`
	// Plan has the definition of the job's faction. A job that an earlier version stored has it in Faction.
	Plan    Ref      `json:"plan,omitzero"`
	Faction *Faction `json:"faction,omitempty"`
	// Models is the model and then its fallbacks.
	Models   []string `json:"models,omitempty"`
	Origin   Origin   `json:"origin,omitzero"`
	Snapshot Ref      `json:"snapshot,omitzero"`
	Bundle   Ref      `json:"bundle,omitzero"`
	// Context is extra text for the faction's brief.
	Context string  `json:"context,omitempty"`
	Input   Payload `json:"input,omitzero"`
	// Allowance is the most tokens that the job may spend.
	Allowance int `json:"allowance,omitempty"`
	// Timeout counts from pickup.
	Timeout time.Duration `json:"timeout_ns"`
	// Follows makes the job wait briefly for another that sends the same prefix first.
	Follows bool `json:"follows,omitempty"`
	NoCache bool `json:"no_cache,omitempty"`
}

// JobStatus is how an attempt ended.
type JobStatus string

// The ends of an attempt. Interrupted and lost attempts are tried again.
const (
	JobDone   JobStatus = "done"
	JobFailed JobStatus = "failed"
	// JobInterrupted: the worker was told to stop.
	JobInterrupted JobStatus = "interrupted"
	// JobLost: the worker vanished, and nobody knows what it spent.
	JobLost JobStatus = "lost"
)

// Receipt is how an attempt ended, without its reply.
type Receipt struct {
	Job      JobID     `json:"job"`
	Status   JobStatus `json:"status,omitempty"`
	Error    string    `json:"error,omitempty"`
	Findings int       `json:"findings,omitempty"`
	Cost
}

// Outcome is the stored record of an attempt. With no status it is a worker's claim on it.
type Outcome struct {
	Format int `json:"format"`
	// Holder tells one pickup of the attempt from another.
	Holder string `json:"holder"`
	Receipt
	// Ended is when the attempt's usage became final, which sets the day that it is counted on.
	Ended time.Time `json:"ended,omitzero"`
	// Notes are sentences for the top of the report.
	Notes []string `json:"notes,omitempty"`
	Reply Payload  `json:"reply,omitzero"`
}

// OutcomeFormat is the format version of a stored Outcome.
const OutcomeFormat = 1
