package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/internal/orders/spend"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// Orders returns every standing order, by id, without their histories.
func (c *Client) Orders(ctx context.Context) ([]schemas.OrderState, error) {
	return records.OrderStates(ctx, c.bus)
}

// Order returns one with its history. For an unknown id the error wraps bus.ErrNotFound.
func (c *Client) Order(ctx context.Context, id string) (schemas.OrderState, error) {
	if !schemas.ValidID(id) {
		return schemas.OrderState{}, fmt.Errorf("order %q: %w", id, bus.ErrNotFound)
	}
	record, err := records.Orders(c.bus).Get(ctx, id)
	if err != nil {
		return schemas.OrderState{}, fmt.Errorf("order %q: %w", id, err)
	}
	state := record.State()
	state.History, err = records.OrderRuns(c.bus).All(ctx, id+".*")
	// An earlier order may have had the same id.
	state.History = slices.DeleteFunc(state.History, func(run schemas.OrderRun) bool { return run.Started.Before(record.Added) })
	slices.Reverse(state.History)
	for i := 0; err == nil && i < len(state.History); i++ {
		err = records.FillOutcomes(ctx, c.bus, &state.History[i])
	}
	return state, cmp.Or(err, records.FillOutcomes(ctx, c.bus, state.LastRun))
}

// Spend returns the tokens of each of so many days up to today, oldest first, with the empty ones.
func (c *Client) Spend(ctx context.Context, days int) ([]schemas.DaySpend, error) {
	return records.Spend(ctx, c.bus, time.Now(), min(days, spend.DaysKept))
}

// ClockRunning reports whether a server is there to start runs when they are due.
func (c *Client) ClockRunning(ctx context.Context) bool {
	return records.ClockRunning(ctx, c.bus)
}

// Brief returns what the next scheduled brief would say if it left now.
func (c *Client) Brief(ctx context.Context) (schemas.Brief, error) {
	journal, err := records.Journal(c.bus).Get(ctx, records.Single)
	if err != nil && !errors.Is(err, bus.ErrNotFound) {
		return schemas.Brief{}, err
	}
	return records.Brief(ctx, c.bus, journal, time.Now())
}

// SendBrief delivers a brief now. The next one starts from here.
func (c *Client) SendBrief(ctx context.Context) error {
	_, err := c.bus.Ask(ctx, c.lane, schemas.SendBrief, schemas.NewID(time.Now()))
	return err
}

// WakeBriefer sends the deliveries and the brief that are due, as a server does by itself.
func (c *Client) WakeBriefer(ctx context.Context) error {
	_, err := c.bus.Ask(ctx, c.lane, schemas.WakeBriefer, struct{}{})
	return err
}

// AddOrder checks an order and stores it. It replaces one with the same id, and keeps that one's history.
func (c *Client) AddOrder(ctx context.Context, order schemas.Order) (schemas.OrderState, error) {
	return c.bus.Ask(ctx, c.lane, schemas.AddOrder, order)
}

// PauseOrder stops an order's schedule. A run in progress goes on to its end.
func (c *Client) PauseOrder(ctx context.Context, id string) (schemas.OrderState, error) {
	return c.bus.Ask(ctx, c.lane, schemas.PauseOrder, id)
}

// ResumeOrder starts the schedule of an order that is paused, has failed or is completed.
func (c *Client) ResumeOrder(ctx context.Context, id string) (schemas.OrderState, error) {
	return c.bus.Ask(ctx, c.lane, schemas.ResumeOrder, id)
}

// RemoveOrder deletes an order, calls off its run and withdraws its pending decisions.
func (c *Client) RemoveOrder(ctx context.Context, id string) error {
	_, err := c.bus.Ask(ctx, c.lane, schemas.RemoveOrder, id)
	return err
}

// RunOrder starts a run now. An order that is held for a decision starts none, and says so in its Holds.
func (c *Client) RunOrder(ctx context.Context, id string) (schemas.OrderRunID, schemas.OrderState, error) {
	run := schemas.OrderRunID{Order: id, Run: schemas.NewID(time.Now())}
	state, err := c.bus.Ask(ctx, c.lane, schemas.RunOrder, run)
	return run, state, err
}

// RunDue does the clock's work once: reminders and runs. It returns the runs that it started.
func (c *Client) RunDue(ctx context.Context) ([]schemas.OrderRunID, error) {
	if _, err := c.bus.Ask(ctx, c.lane, schemas.WakeDecisions, struct{}{}); err != nil {
		return nil, err
	}
	return c.bus.Ask(ctx, c.lane, schemas.RunDueOrders, struct{}{})
}

// AwaitRun returns a run once it has ended.
func (c *Client) AwaitRun(ctx context.Context, id schemas.OrderRunID) (schemas.OrderRun, error) {
	err := poll(ctx, func() (bool, error) {
		record, err := records.Orders(c.bus).Get(ctx, id.Order)
		if err != nil || record.State().Running != id.Run {
			return true, err
		}
		// Another command's run never ends if that command is killed.
		if lane := record.Run.Ledger.Lane; lane != c.lane {
			if _, err = c.bus.Ask(ctx, lane, schemas.PingOrders, struct{}{}); errors.Is(err, bus.ErrNoService) {
				if record, err = records.Orders(c.bus).Get(ctx, id.Order); err == nil && record.State().Running == id.Run {
					err = errors.New("the process behind its run has stopped: run it again")
				}
			}
		}
		return false, err
	})
	if err != nil {
		return schemas.OrderRun{}, fmt.Errorf("order %q: %w", id.Order, err)
	}
	state, err := c.Order(ctx, id.Order)
	if err != nil {
		return schemas.OrderRun{}, err
	}
	for _, run := range state.History {
		if run.ID == id.Run {
			return run, nil
		}
	}
	return schemas.OrderRun{}, fmt.Errorf("run %s of order %s: %w", id.Run, id.Order, bus.ErrNotFound)
}
