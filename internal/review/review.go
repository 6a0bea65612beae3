// Package review holds the rules of a review, from its admission to its report. It is pure: state,
// input and time go in, and state and events come out.
package review

import (
	"slices"
	"time"

	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// RunKind tells a review's jobs from those of other runs.
const RunKind = "review"

// The rounds of a review. Analysis runs beside Reading, and Verifying follows both.
const (
	Reading   = "read"
	Analysis  = "analyze"
	Verifying = "rule"
)

// Review is the stored state of a review: statuses and references, never replies.
type Review struct {
	ID string `json:"id"`
	// Digest tells a repeated request from another one with the same id.
	Digest  string         `json:"digest"`
	Status  schemas.Status `json:"status"`
	Mode    string         `json:"mode"`
	Target  string         `json:"target,omitempty"`
	Started time.Time      `json:"started"`
	Plan    schemas.Ref    `json:"plan,omitzero"`
	// Models starts as the plan's, and becomes the caller's when the review is resumed.
	Models map[string][]string `json:"models,omitempty"`
	Ledger ledger.Ledger       `json:"ledger"`
	// Batches is what the verifier was given.
	Batches []StoredBatch   `json:"batches,omitempty"`
	Notify  []schemas.Inbox `json:"notify,omitempty"`
	// Resumes and ResumedAs link a review that ended short with the one that went on from it.
	Resumes   string `json:"resumes,omitempty"`
	ResumedAs string `json:"resumed_as,omitempty"`
	// Findings is the length of the report's list.
	Findings int `json:"findings,omitempty"`
}

// Open starts the record of an admitted or rejected request.
func Open(admission schemas.Admission, lane schemas.Lane, now time.Time) Review {
	return Review{
		ID: admission.ID, Digest: admission.Digest, Status: schemas.Running, Mode: admission.Mode, Started: now,
		Plan: admission.Plan, Notify: admission.Notify,
		Ledger: ledger.Ledger{Run: schemas.Run{Kind: RunKind, ID: admission.ID}, Lane: lane, ReplyTo: schemas.MergerInbox},
	}
}

// Over reports whether the review has its result.
func (r *Review) Over() bool { return r.Status.Over() }

// Alarm implements state.Timed.
func (r *Review) Alarm() *schemas.Alarm {
	if r.Over() {
		return nil
	}
	alarm := &schemas.Alarm{Lane: r.Ledger.Lane}
	if r.Status == schemas.Running {
		alarm.Due = r.Ledger.Due()
	}
	return alarm
}

// Close ends the review with its report.
func (r *Review) Close(report schemas.Report) []schemas.Event {
	// The decision is on its way before anyone can read of it.
	events := r.refer(r.Ledger.Lane, report)
	// A job that was given up on may still be spending.
	if !r.Ledger.Settled() || slices.ContainsFunc(r.Ledger.Slots, func(s ledger.Slot) bool { return s.Status == ledger.Failed }) {
		events = append(events, r.Ledger.Halt())
	}
	r.Ledger.Abort(report.Error)
	r.Status, r.Findings = report.Status, len(report.Findings)
	to := schemas.ResultSubject(r.ID)
	events = append(events, schemas.Event{ID: to, Type: schemas.TypeReviewResult, To: to, About: r.ID, Once: true, Data: schemas.Inline(report)})
	for _, inbox := range append([]schemas.Inbox{schemas.BrieferInbox}, r.Notify...) {
		events = append(events, r.Ledger.Lane.Event(inbox, schemas.TypeReviewFinished, r.ID, "", schemas.ReviewFinished{ReviewID: r.ID}))
	}
	return events
}

// unreviewed is the report of a review that has nothing to show but its reason.
func (r *Review) unreviewed(status schemas.Status, reason string, now time.Time) schemas.Report {
	return schemas.Report{
		Format: schemas.ReportFormat, ReviewID: r.ID, Status: status, Error: reason, Mode: r.Mode, Target: r.Target,
		Resumes: r.Resumes, Started: r.Started, Finished: now,
		Factions: []schemas.FactionReport{}, Findings: []schemas.Issue{}, Coverage: []schemas.Coverage{},
	}
}
