package merger

import (
	"context"
	"slices"

	"fleet/internal/review"
	"fleet/internal/review/history"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// compareWithHistory gives the review's rules the past of its branch, and records what they leave open.
func (m *reviews) compareWithHistory(ctx context.Context, r *review.Review, plan *schemas.Plan, evidence review.Evidence) (conclusion review.Conclusion, err error) {
	if !review.Remembers(plan) {
		return r.Conclude(plan, evidence, m.clock.Now()), nil
	}
	shared, _, err := history.Shared(&evidence.Snapshot)
	if err != nil {
		return conclusion, err
	}
	memory, err := records.Memory(ctx, m.bus, plan.Origin.Repository)
	if err != nil {
		return conclusion, err
	}
	evidence.Dismissals = slices.Concat(shared, memory.Dismissals)
	found, err := records.Past(ctx, m.bus, plan.Origin, plan.History)
	if err != nil {
		return conclusion, err
	}
	_, err = m.branches.Update(ctx, records.BranchKey(plan.Origin), func(branch *records.Branch) ([]schemas.Event, error) {
		evidence.Branch = branch.Past(r.ID, found, len(plan.History) > 0)
		if conclusion = r.Conclude(plan, evidence, m.clock.Now()); len(conclusion.Batches) == 0 {
			branch.ReviewID, branch.Before, branch.After = r.ID, evidence.Branch, conclusion.Branch
		}
		return nil, nil
	})
	if err != nil || len(conclusion.Report.Findings) == 0 {
		return conclusion, err
	}
	_, err = m.memories.Update(ctx, records.RepositoryKey(plan.Origin.Repository), func(memory *history.Memory) ([]schemas.Event, error) {
		memory.Record(r.ID, conclusion.Report.Findings)
		return nil, nil
	})
	return conclusion, err
}

func (m *reviews) dismiss(ctx context.Context, ask schemas.Dismissing) (bool, error) {
	_, err := m.memories.Update(ctx, records.RepositoryKey(ask.Repository), func(memory *history.Memory) ([]schemas.Event, error) {
		_, err := memory.Dismiss(ask.Issue, ask.Reason, ask.By, m.clock.Now())
		return nil, err
	})
	return err == nil, err
}

func (m *reviews) restore(ctx context.Context, ask schemas.Restoring) (found bool, err error) {
	_, err = m.memories.Update(ctx, records.RepositoryKey(ask.Repository), func(memory *history.Memory) ([]schemas.Event, error) {
		found = memory.Undo(ask.Fingerprint) || found
		return nil, nil
	})
	return found, err
}
