package merger

import (
	"context"
	"errors"

	"fleet/internal/bus"
	"fleet/internal/review"
	"fleet/internal/store/state"
	"fleet/schemas"
)

// supply gives a rule its inputs. The store fetches each one that the rule asks for, between two runs of it.
func (m *reviews) supply(ctx context.Context, apply rule) state.Rule[review.Review] {
	in := &review.Inputs{Now: m.clock.Now(), Outcomes: map[schemas.JobID]schemas.Outcome{}}
	return func(r *review.Review) ([]schemas.Event, error) {
		if in.Plan == nil {
			in.Plan = m.plans.Peek(r.Plan)
		}
		events, err := apply(r, in)
		need, lacks := errors.AsType[*review.Need](err)
		if !lacks {
			return events, err
		}
		return nil, state.Need(func() error {
			err := m.fetch(ctx, need, in)
			if bus.IsTransient(ctx, err) {
				return err
			}
			in.Fault = err
			return nil
		})
	}
}

func (m *reviews) fetch(ctx context.Context, need *review.Need, in *review.Inputs) (err error) {
	for _, job := range need.Outcomes {
		if in.Outcomes[job], err = m.outcomes.Whole(ctx, job); err != nil {
			return err
		}
	}
	switch {
	case need.Plan != nil:
		in.Plan, err = m.plans.Load(ctx, *need.Plan)
	case need.Snapshot != nil:
		in.Snapshot = new(schemas.Snapshot)
		*in.Snapshot, err = m.bus.Load[schemas.Snapshot](ctx, *need.Snapshot)
	case need.Conclude != nil:
		in.Conclusion, err = m.conclude(ctx, need.Conclude, in.Plan, need.Evidence)
	}
	return err
}

// conclude returns a review's report, or the batches to verify first, which it stores.
func (m *reviews) conclude(ctx context.Context, r *review.Review, plan *schemas.Plan, evidence review.Evidence) (*review.Conclusion, error) {
	conclusion, err := m.compareWithHistory(ctx, r, plan, evidence)
	if err != nil {
		return nil, err
	}
	for _, batch := range conclusion.Batches {
		ref, err := m.bus.Store(ctx, batch)
		if err != nil {
			return nil, err
		}
		conclusion.Stored = append(conclusion.Stored, review.StoredBatch{Ref: ref, Bundle: batch.Bundle})
	}
	return &conclusion, nil
}
