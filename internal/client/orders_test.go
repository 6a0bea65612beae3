package client_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/client"
	"fleet/internal/orders/decision"
	"fleet/internal/orders/order"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/store/state"
	"fleet/schemas"
)

func putRecord[T any](t *testing.T, store *state.Store[T], key string, record T) {
	t.Helper()
	if _, err := store.Update(t.Context(), key, func(stored *T) ([]schemas.Event, error) { *stored = record; return nil, nil }); err != nil {
		t.Fatal(err)
	}
}

func TestAnOrdersRunsSayWhatBecameOfTheirDecisions(t *testing.T) {
	t.Parallel()
	b, start := bustest.New(t), time.Now()
	var run schemas.OrderRun
	for i, status := range []schemas.DecisionStatus{schemas.DecisionExecuted, schemas.DecisionRejected, schemas.DecisionUnknown} {
		id := fmt.Sprint("decision-", i)
		run = schemas.OrderRun{ID: fmt.Sprint(i), Started: start, Status: schemas.RunDone, Decisions: []string{id}}
		putRecord(t, records.OrderRuns(b), records.OrderRunKey("disk", i), run)
		putRecord(t, records.Decisions(b), id, decision.Record{
			ID: id, Status: status, Raised: start.Add(-time.Duration(i) * time.Hour)})
	}
	putRecord(t, records.Orders(b), "disk", order.Record{ID: "disk", Added: start, Last: &run})

	c := client.New(b, schemas.SharedLane)
	one, oneErr := c.Order(t.Context(), "disk")
	all, allErr := c.Orders(t.Context())
	last, lastErr := c.LastDecision(t.Context())
	if err := errors.Join(oneErr, allErr, lastErr); err != nil {
		t.Fatal(err)
	}
	got := []string{all[0].LastRun.Result(), one.History[0].Result(), one.History[1].Result(), one.History[2].Result(), last.ID}
	if fmt.Sprint(got) != "[unknown unknown rejected executed decision-0]" {
		t.Errorf("got %v", got)
	}
	if _, err := c.Order(t.Context(), "no such order"); !errors.Is(err, bus.ErrNotFound) {
		t.Errorf("an unknown order: %v", err)
	}
}

func TestSpendIsTheSameBeforeAndAfterItsTallyIsStored(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	c, yesterday := client.New(b, schemas.SharedLane), time.Now().UTC().AddDate(0, 0, -1)
	// Yesterday's total is stored as it was before outcomes said when they ended.
	totals := state.New[schemas.DaySpend](b, state.Kind{Name: "spend", Format: 1, Expires: true})
	putRecord(t, totals, yesterday.Format("2006-01.02")+".3", schemas.DaySpend{Day: yesterday.Format(time.DateOnly), Reviews: 7})
	for i, kind := range []string{"review", "order", "review"} {
		receipt := schemas.Receipt{Job: schemas.JobID{Run: schemas.Run{Kind: kind, ID: "r"}, Round: "read", Seat: "s", Attempt: i}, Status: schemas.JobInterrupted,
			Usage: schemas.Usage{Input: 100, Calls: 1, USD: 0.25, Priced: 1}}
		if _, err := outcomes.New(b).Settle(t.Context(), outcomes.Record{}, schemas.Outcome{Receipt: receipt}); err != nil {
			t.Fatal(err)
		}
		if tally, err := records.CurrentTally(t.Context(), b); i == 1 && err == nil {
			putRecord(t, records.Tally(b), records.Single, tally)
		}
	}
	days, err := c.Spend(t.Context(), 3)
	var total schemas.DaySpend
	for _, day := range days {
		total = total.Plus(day)
	}
	if want := (schemas.DaySpend{Tokens: 307, Reviews: 207, Orders: 100, Calls: 3, USD: 0.75, Priced: 3}); err != nil || total != want || days[2].Tokens != 300 {
		t.Errorf("got %+v, %v", days, err)
	}
}
