package review

import (
	"errors"
	"slices"

	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// Admit opens a review and sends out its first jobs, or ends a rejected one at once.
func (r *Review) Admit(admission schemas.Admission, lane schemas.Lane, in *Inputs) ([]schemas.Event, error) {
	*r = Open(admission, lane, in.Now)
	if admission.Rejection != "" {
		return r.Close(r.unreviewed(schemas.Rejected, admission.Rejection, in.Now)), nil
	}
	return r.withPlan(in, func() ([]schemas.Event, error) {
		r.Begin(in.Plan)
		return r.advance(in)
	})
}

// Proceed moves a running review on, as far as its jobs allow.
func (r *Review) Proceed(in *Inputs) ([]schemas.Event, error) {
	if r.Status != schemas.Running {
		return nil, nil
	}
	return r.withPlan(in, func() ([]schemas.Event, error) { return r.advance(in) })
}

// Expire fails the jobs that are past their time, and moves on.
func (r *Review) Expire(in *Inputs) ([]schemas.Event, error) {
	if r.Status == schemas.Running {
		r.Ledger.Expire(in.Now)
	}
	return r.Proceed(in)
}

// Cancel ends a review with what it has so far.
func (r *Review) Cancel(in *Inputs) ([]schemas.Event, error) {
	if r.Over() {
		return nil, nil
	}
	return r.withPlan(in, func() ([]schemas.Event, error) {
		r.Ledger.Abort(schemas.ReviewCancelled)
		evidence, err := r.gather(in)
		if err != nil {
			return nil, err
		}
		return r.Close(r.cancelled(in.Plan, evidence, in.Now)), nil
	})
}

// withPlan runs a step that needs the plan. A fault that no retry will fix still gives the review its result.
func (r *Review) withPlan(in *Inputs, step func() ([]schemas.Event, error)) (events []schemas.Event, err error) {
	r.upgrade()
	switch {
	case in.Fault != nil:
		err = in.Fault
	case in.Plan == nil:
		err = &Need{Plan: &r.Plan}
	default:
		events, err = step()
	}
	if _, lacks := errors.AsType[*Need](err); err != nil && !lacks {
		return r.Close(r.unreviewed(schemas.Failed, err.Error(), in.Now)), nil
	}
	return events, err
}

// advance sends out the jobs whose turn has come. When all have ended, it starts a debate's next
// round or the verifier, or closes the review.
func (r *Review) advance(in *Inputs) ([]schemas.Event, error) {
	if !r.Ledger.Settled() {
		return r.issue(in)
	}
	if in.Conclusion == nil {
		evidence, err := r.gather(in)
		if err != nil {
			return nil, err
		}
		if !r.argue(in.Plan, evidence) {
			return nil, &Need{Conclude: r, Evidence: evidence}
		}
		return r.issue(in)
	}
	if len(in.Conclusion.Batches) == 0 {
		return r.Close(in.Conclusion.Report), nil
	}
	r.verify(in.Plan, in.Conclusion.Stored)
	return r.issue(in)
}

func (r *Review) issue(in *Inputs) (events []schemas.Event, err error) {
	slots := r.Ledger.Issue(in.Now)
	var said Evidence
	if slices.ContainsFunc(slots, argues) {
		if said, err = r.replies(in, r.Ledger.Finished()); err != nil {
			return nil, err
		}
	}
	var awaited []*ledger.Slot
	for _, slot := range slots {
		awaited = append(awaited, r.awaited(slot)...)
	}
	if jobs := r.lacking(in, awaited); len(jobs) > 0 {
		return nil, &Need{Outcomes: jobs}
	}
	for _, slot := range slots {
		if argues(slot) {
			events = append(events, r.debateJob(in.Plan, slot, said))
			continue
		}
		prior, err := r.replies(in, r.awaited(slot))
		if err != nil {
			return nil, err
		}
		events = append(events, r.job(in.Plan, slot, priorContext(in.Plan, prior.Answers)))
	}
	return events, nil
}
