package review

import (
	"fmt"
	"maps"
	"time"

	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// Terms are what the caller of a resumption brings to it.
type Terms struct {
	Lane    schemas.Lane
	Models  map[string][]string
	Budget  int
	Timeout time.Duration
}

// Resumption is a request to go on with a review, and what was found out about that review just before.
type Resumption struct {
	Terms
	// Refusal is why the caller's terms won't do.
	Refusal error
	// NextID names the successor of a review that ended short.
	NextID string
	// Abandoned is the review's lane, if no merger serves it.
	Abandoned schemas.Lane
	// Unreported has the jobs that ended after that lane's merger had gone.
	Unreported []schemas.Receipt
	// Report is the result of a review that has one.
	Report schemas.Report
}

// Suspend stops the spending until the review is resumed.
func (r *Review) Suspend() []schemas.Event {
	if r.Status != schemas.Running {
		return nil
	}
	r.Status = schemas.Suspended
	return []schemas.Event{r.Ledger.Halt()}
}

// Resume moves an unfinished review to the caller's lane, where the jobs that are done stay done.
// For one that ended short it sets ResumedAs, and the caller opens the Successor.
func (r *Review) Resume(ask Resumption, in *Inputs) ([]schemas.Event, error) {
	running := r.Status == schemas.Running
	switch lane := r.Ledger.Lane; {
	case r.Status == schemas.Rejected:
		return nil, fmt.Errorf("review %s was rejected, so there is nothing to resume", r.ID)
	case r.Status == schemas.Complete:
		// The command that ran a debate may have been killed before its escalator heard of the call.
		return r.refer(ask.Lane, ask.Report), nil
	case r.Over():
		if r.ResumedAs == "" {
			r.ResumedAs = ask.NextID
		}
		return nil, nil
	case running && (lane == ask.Lane || lane == schemas.SharedLane && lane != ask.Abandoned):
		return nil, nil
	case running && lane != ask.Abandoned:
		return nil, fmt.Errorf("review %s is still running in another command", r.ID)
	case ask.Refusal != nil:
		return nil, ask.Refusal
	}
	for _, receipt := range ask.Unreported {
		r.Ledger.Finish(receipt)
	}
	halt := r.Ledger.Halt()
	r.reopen(ask.Terms)
	jobs, err := r.Proceed(in)
	return append([]schemas.Event{halt}, jobs...), err
}

// Successor returns the review that goes on from one that ended short, with its finished readings.
func (r *Review) Successor(terms Terms, now time.Time) Review {
	next := Open(schemas.Admission{ID: r.ResumedAs, Digest: r.Digest, Mode: r.Mode, Plan: r.Plan}, terms.Lane, now)
	next.Target, next.Resumes, next.Ledger.Holdback = r.Target, r.ID, r.Ledger.Holdback
	for _, slot := range r.Ledger.Slots {
		switch {
		case slot.Round == Verifying:
			continue
		case slot.Round == Analysis:
			// Analyzers cost nothing, and what stopped them may have been mended.
			slot.Status = ledger.Waiting
		case slot.Status == ledger.Done:
			slot.From = r.Ledger.JobID(&slot).Run.ID
		}
		next.Ledger.Slots = append(next.Ledger.Slots, slot)
	}
	next.reopen(terms)
	return next
}

func (r *Review) reopen(terms Terms) {
	r.Status, r.Models = schemas.Running, maps.Clone(terms.Models)
	r.Ledger.Reopen(terms.Lane, terms.Budget, terms.Timeout)
	r.Ledger.Holdback = min(r.Ledger.Holdback, terms.Budget/holdbackShare)
}
