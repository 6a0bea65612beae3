package records

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"fleet/internal/bus"
	"fleet/internal/orders/order"
	"fleet/internal/review/history"
	"fleet/schemas"
)

// BranchBlockers returns the blockers in the memory of the branch that an order reviews, without
// those that people have dismissed on this store.
func BranchBlockers(ctx context.Context, b *bus.Bus, o schemas.Order) ([]schemas.Blocker, error) {
	if o.Task.Review == "" {
		return nil, nil
	}
	origin := order.Origin(o)
	branch, err := Branches(b).Get(ctx, BranchKey(origin))
	if err != nil && !errors.Is(err, bus.ErrNotFound) {
		return nil, err
	}
	memory, err := Memory(ctx, b, origin.Repository)
	var blockers []schemas.Blocker
	for _, issue := range branch.After.Issues {
		if _, dismissed := history.Without(memory.Dismissals, issue.Fingerprint); issue.MustFix() && !dismissed {
			blockers = append(blockers, schemas.Blocker{
				Fingerprint: issue.Fingerprint, Severity: issue.Severity, Title: issue.Text, Path: issue.Path, Line: issue.Line,
			})
		}
	}
	return blockers, err
}

// OpenBlockers returns those of every review order: the most severe first, and among them the oldest.
func OpenBlockers(ctx context.Context, b *bus.Bus) ([]schemas.Blocker, error) {
	orders, err := Orders(b).All(ctx, ">")
	if err != nil {
		return nil, err
	}
	blockers := []schemas.Blocker{}
	for _, r := range orders {
		open, err := BranchBlockers(ctx, b, r.Order)
		if err != nil {
			return nil, err
		}
		blockers = append(blockers, r.Blockers(open)...)
	}
	slices.SortStableFunc(blockers, func(a, b schemas.Blocker) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), a.Found.Compare(b.Found), cmp.Compare(a.Order, b.Order))
	})
	return blockers, nil
}
