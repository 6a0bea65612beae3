package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/internal/brief"
	"fleet/internal/bus"
	"fleet/internal/decision"
	"fleet/internal/order"
	"fleet/internal/state"
	"fleet/schemas"
)

// RunsKept is the length of an order's history.
const RunsKept = 100

// Orders are written by the dispatcher, and keyed by id.
func Orders(b *bus.Bus) *state.Store[order.Record] {
	return state.New[order.Record](b, state.Kind{Name: "orders", Format: 1})
}

// OrderRuns are written by the dispatcher, and keyed by OrderRunKey.
func OrderRuns(b *bus.Bus) *state.Store[schemas.OrderRun] {
	return state.New[schemas.OrderRun](b, state.Kind{Name: "order_runs", Format: 1, Expires: true})
}

// OrderRunKey is the key of an order's nth run. The keys go round, so the newest run replaces the oldest.
func OrderRunKey(orderID string, n int) string { return fmt.Sprintf("%s.%d", orderID, n%RunsKept) }

// Decisions are written by the escalator, and keyed by id. They are the audit trail, and never expire.
func Decisions(b *bus.Bus) *state.Store[decision.Record] {
	return state.New[decision.Record](b, state.Kind{Name: "decisions", Format: 1})
}

// Tallies are written by the briefer, and keyed by brief.TallyKey.
func Tallies(b *bus.Bus) *state.Store[brief.Tally] {
	return state.New[brief.Tally](b, state.Kind{Name: "spend", Format: 1, Expires: true})
}

// Unfinished returns the records that have an alarm, at no cost for those that have none.
func Unfinished[T any](ctx context.Context, store *state.Store[T]) ([]T, error) {
	ids, err := store.Active(ctx)
	if err != nil {
		return nil, err
	}
	var found []T
	for _, id := range ids {
		record, err := store.Get(ctx, id)
		if err == nil {
			found = append(found, record)
		} else if !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
	}
	return found, nil
}

// OrderStates returns every order as it stands, by id.
func OrderStates(ctx context.Context, b *bus.Bus) ([]schemas.OrderState, error) {
	all, err := Orders(b).All(ctx, ">")
	states := make([]schemas.OrderState, len(all))
	for i := range all {
		states[i] = all[i].State()
	}
	slices.SortFunc(states, func(a, b schemas.OrderState) int { return cmp.Compare(a.ID, b.ID) })
	return states, err
}

// PendingDecisions returns those that wait for a person, the most pressing first.
func PendingDecisions(ctx context.Context, b *bus.Bus) ([]schemas.Decision, error) {
	open, err := Unfinished(ctx, Decisions(b))
	return decision.Pending(open), err
}

// Spend returns a row for each of so many days up to now, oldest first.
func Spend(ctx context.Context, b *bus.Bus, now time.Time, count int) ([]schemas.DaySpend, error) {
	days, patterns := brief.Days(now, count)
	for _, pattern := range patterns {
		tallies, err := Tallies(b).All(ctx, pattern)
		if err != nil {
			return nil, err
		}
		for _, tally := range tallies {
			tally.AddTo(days)
		}
	}
	return days, nil
}
