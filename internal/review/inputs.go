package review

import (
	"fmt"
	"slices"
	"time"

	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// Inputs is what a review's rules are given besides its record. Most steps use only the first two.
type Inputs struct {
	Now  time.Time
	Plan *schemas.Plan
	// Outcomes has finished jobs, each with its reply inline.
	Outcomes map[schemas.JobID]schemas.Outcome
	Snapshot *schemas.Snapshot
	// Conclusion is set once the branch's history has taken it in, and its batches are stored.
	Conclusion *Conclusion
	// Fault is why something that was needed can never be had, such as content that is gone.
	Fault error
}

// Need is the error of a rule that lacks inputs. The caller adds those that it names, and applies
// the rule again to the record as it was.
type Need struct {
	Plan     *schemas.Ref
	Outcomes []schemas.JobID
	Snapshot *schemas.Ref
	// Conclude is the review to conclude, from Evidence and the past of its branch.
	Conclude *Review
	Evidence Evidence
}

func (*Need) Error() string { return "the review lacks an input" }

// gather returns what all of a review's finished jobs returned, and its snapshot if there is a use for it.
func (r *Review) gather(in *Inputs) (Evidence, error) {
	done := r.Ledger.Finished()
	found := len(in.Plan.Secrets) > 0 || slices.ContainsFunc(done, func(slot *ledger.Slot) bool { return slot.Findings > 0 })
	if in.Snapshot == nil && (found || in.Plan.Origin.Repository != "") {
		return Evidence{}, &Need{Outcomes: r.lacking(in, done), Snapshot: &in.Plan.Snapshot}
	}
	evidence, err := r.replies(in, done)
	if in.Snapshot != nil {
		evidence.Snapshot = *in.Snapshot
	}
	return evidence, err
}

func (r *Review) lacking(in *Inputs, slots []*ledger.Slot) (jobs []schemas.JobID) {
	for _, slot := range slots {
		if _, have := in.Outcomes[r.Ledger.JobID(slot)]; !have {
			jobs = append(jobs, r.Ledger.JobID(slot))
		}
	}
	return jobs
}

// replies returns what some finished jobs returned.
func (r *Review) replies(in *Inputs, slots []*ledger.Slot) (evidence Evidence, err error) {
	if jobs := r.lacking(in, slots); len(jobs) > 0 {
		return evidence, &Need{Outcomes: jobs}
	}
	for _, slot := range slots {
		outcome := in.Outcomes[r.Ledger.JobID(slot)]
		if err := schemas.Unmarshal(outcome.Reply.Inline, evidence.placeFor(slot)); err != nil {
			return evidence, fmt.Errorf("the reply of job %s: %w", outcome.Job.Key(), err)
		}
		evidence.Notes = append(evidence.Notes, outcome.Notes...)
	}
	return evidence, nil
}

// placeFor makes room for a slot's reply, and returns a pointer to it.
func (e *Evidence) placeFor(slot *ledger.Slot) any {
	switch slot.Round {
	case Analysis:
		return &e.Analysis
	case Framing:
		return &e.Motion
	case Verifying:
		e.Rulings = append(e.Rulings, schemas.Rulings{})
		return &e.Rulings[len(e.Rulings)-1]
	case Stating, Resolving:
		e.Stances = append(e.Stances, Stance{Slot: slot})
		return &e.Stances[len(e.Stances)-1].Position
	}
	e.Answers = append(e.Answers, Answer{Slot: slot})
	return &e.Answers[len(e.Answers)-1].Reply
}
