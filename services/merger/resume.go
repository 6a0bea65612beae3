package merger

import (
	"context"
	"errors"
	"fmt"

	"fleet/internal/bus"
	"fleet/internal/review"
	"fleet/internal/review/plan"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// resume answers with the review to wait for: this one, or the one that goes on from it.
func (m *reviews) resume(ctx context.Context, ask schemas.Resumption) (schemas.Progress, error) {
	resumption, err := m.inquire(ctx, ask)
	if err != nil {
		return schemas.Progress{}, err
	}
	r, err := m.change(ctx, ask.ID, func(r *review.Review, in *review.Inputs) ([]schemas.Event, error) { return r.Resume(resumption, in) })
	if err != nil || r.ResumedAs == "" {
		return r.Progress(), err
	}
	opened := false
	next, err := m.update(ctx, r.ResumedAs, func(next *review.Review, in *review.Inputs) ([]schemas.Event, error) {
		if next.ID != "" {
			return nil, nil
		}
		if resumption.Refusal != nil {
			return nil, resumption.Refusal
		}
		*next, opened = r.Successor(resumption.Terms, in.Now), true
		return next.Proceed(in)
	})
	if err != nil || opened || ask.NextID == next.ID {
		return next.Progress(), err
	}
	// It has been resumed before, so the later review is the one to go on from.
	ask.ID = next.ID
	return m.resume(ctx, ask)
}

// inquire finds out what the rule for resuming a review must know.
func (m *reviews) inquire(ctx context.Context, ask schemas.Resumption) (review.Resumption, error) {
	found := review.Resumption{NextID: ask.NextID}
	if !schemas.ValidID(ask.ID) {
		return found, unknownReview(ask.ID)
	}
	r, err := m.store.Get(ctx, ask.ID)
	switch {
	case errors.Is(err, bus.ErrNotFound):
		return found, unknownReview(ask.ID)
	case err != nil:
		return found, err
	case r.Status == schemas.Complete && r.Mode == schemas.DebateMode:
		if found.Report, err = records.Report(ctx, m.bus, r.ID); errors.Is(err, bus.ErrNotFound) {
			err = nil
		}
	case !r.Over():
		if !m.bus.Alive(ctx, r.Ledger.Lane) {
			found.Abandoned = r.Ledger.Lane
		}
		found.Unreported, err = m.outcomes.Unreported(ctx, &r.Ledger)
	}
	found.Terms, found.Refusal = m.terms(ctx, &r, ask.Options)
	found.Lane = m.lane
	return found, err
}

// terms are this lane's own: whoever resumes a review pays for the rest of it.
func (m *reviews) terms(ctx context.Context, r *review.Review, options schemas.Options) (review.Terms, error) {
	settings, err := plan.Narrow(m.settings, options)
	if err != nil {
		return review.Terms{}, err
	}
	terms := review.Terms{Budget: settings.Budget, Timeout: settings.Timeout.Duration}
	planned, err := m.plans.Load(ctx, r.Plan)
	if err == nil && len(planned.Models) == 0 && len(options.Models) > 0 {
		err = fmt.Errorf("review %s was planned for analyzers alone: to have a model read the target, run fleet review again with --model", r.ID)
	}
	if err != nil || len(planned.Models) == 0 {
		return terms, err
	}
	if terms.Models, err = plan.Models(settings, planned.Seats); err == nil && terms.Models == nil {
		// Typing `resume` names the review's models again. A server keeps to its operator's.
		terms.Models = r.Models
		if m.lane == schemas.SharedLane {
			err = errors.New("the review needs a model, and the server has none configured")
		}
	}
	return terms, err
}
