package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/internal/orders/brief"
	"fleet/internal/orders/decision"
	"fleet/internal/orders/order"
	"fleet/internal/orders/supervisor"
	"fleet/internal/store/state"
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
	return state.New[decision.Record](b, state.Kind{Name: "decisions", Format: 1, Mirrored: true})
}

// Supervision is written by the escalator, under the key Single.
func Supervision(b *bus.Bus) *state.Store[supervisor.Record] {
	return state.New[supervisor.Record](b, state.Kind{Name: "supervision", Format: 1})
}

// Journal is written by the briefer, under the key Single.
func Journal(b *bus.Bus) *state.Store[brief.Journal] {
	return state.New[brief.Journal](b, state.Kind{Name: "journal", Format: 1})
}

// Single is the key of a kind that has one record.
const Single = "fleet"

// Deliveries are written by the briefer, and keyed by id.
func Deliveries(b *bus.Bus) *state.Store[brief.Delivery] {
	return state.New[brief.Delivery](b, state.Kind{Name: "deliveries", Format: 1, Expires: true})
}

// Brief gathers all that a brief tells.
func Brief(ctx context.Context, b *bus.Bus, journal brief.Journal, now time.Time) (schemas.Brief, error) {
	const spendDays = 7
	made := journal.Brief(now)
	deliveries, err := Unfinished(ctx, Deliveries(b))
	for _, delivery := range deliveries {
		if delivery.Error != "" {
			made.Undelivered = append(made.Undelivered, delivery.Delivery)
		}
	}
	if err == nil {
		made.Orders, err = OrderStates(ctx, b)
	}
	if err == nil {
		made.Decisions, err = PendingDecisions(ctx, b)
	}
	if err == nil {
		made.Blockers, err = OpenBlockers(ctx, b)
	}
	if err == nil {
		made.Spend, err = Spend(ctx, b, now, spendDays)
	}
	made.Clock = ClockRunning(ctx, b)
	return made, err
}

// ClockRunning reports whether a server is there to start runs when they are due.
func ClockRunning(ctx context.Context, b *bus.Bus) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	// Any answer will do, and Ask would wait for a server to appear.
	_, err := b.Conn().RequestWithContext(ctx, schemas.PingOrders.Subject(schemas.SharedLane), nil)
	return err == nil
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
	for i := 0; err == nil && i < len(all); i++ {
		states[i] = all[i].State()
		err = FillOutcomes(ctx, b, states[i].LastRun)
	}
	slices.SortFunc(states, func(a, b schemas.OrderState) int { return cmp.Compare(a.ID, b.ID) })
	return states, err
}

// FillOutcomes looks up what has become of a run's decisions. The run may be nil.
func FillOutcomes(ctx context.Context, b *bus.Bus, run *schemas.OrderRun) error {
	if run == nil {
		return nil
	}
	for _, id := range run.Decisions {
		record, err := Decisions(b).Get(ctx, id)
		if err == nil {
			run.Outcomes = append(run.Outcomes, record.Outcome())
		} else if !errors.Is(err, bus.ErrNotFound) {
			return err
		}
	}
	return nil
}

// PendingDecisions returns those that wait for a person, the most pressing first.
func PendingDecisions(ctx context.Context, b *bus.Bus) ([]schemas.Decision, error) {
	open, err := Unfinished(ctx, Decisions(b))
	return decision.Pending(open), err
}
