package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// Decisions returns those that wait for a person, the most pressing first.
func (c *Client) Decisions(ctx context.Context) ([]schemas.Decision, error) {
	return records.PendingDecisions(ctx, c.bus)
}

// AllDecisions returns every decision, settled or not. It reads each one.
func (c *Client) AllDecisions(ctx context.Context) ([]schemas.Decision, error) {
	stored, err := records.Decisions(c.bus).All(ctx, ">")
	all := make([]schemas.Decision, len(stored))
	for i, record := range stored {
		all[i] = record.Decision
	}
	return all, err
}

// Decision returns one with its audit trail. For an unknown id the error wraps bus.ErrNotFound.
func (c *Client) Decision(ctx context.Context, id string) (schemas.Decision, error) {
	if !schemas.ValidID(id) {
		return schemas.Decision{}, fmt.Errorf("decision %q: %w", id, bus.ErrNotFound)
	}
	record, err := records.Decisions(c.bus).Get(ctx, id)
	if err != nil {
		err = fmt.Errorf("decision %q: %w", id, err)
	}
	return record.Decision, err
}

// LastDecision returns the one that was raised most recently, whether or not it is settled.
func (c *Client) LastDecision(ctx context.Context) (schemas.Decision, error) {
	all, err := c.AllDecisions(ctx)
	if err != nil || len(all) == 0 {
		return schemas.Decision{}, cmp.Or(err, errors.New("no decision has been raised yet"))
	}
	return slices.MaxFunc(all, func(a, b schemas.Decision) int { return a.Raised.Compare(b.Raised) }), nil
}

// Answer approves or rejects a decision. An approved action runs after it returns: see AwaitDecision.
func (c *Client) Answer(ctx context.Context, answer schemas.Answer) (schemas.Decision, error) {
	return c.bus.Ask(ctx, c.lane, schemas.AnswerDecision, answer)
}

// AwaitDecision returns a decision once it is settled.
func (c *Client) AwaitDecision(ctx context.Context, id string) (d schemas.Decision, err error) {
	err = poll(ctx, func() (bool, error) {
		if d, err = c.Decision(ctx, id); err != nil || d.Settled() {
			return true, err
		}
		return false, c.ExpireActions(ctx)
	})
	return d, err
}

// ExpireActions gives up on the actions whose process has vanished, as a server does by itself.
func (c *Client) ExpireActions(ctx context.Context) error {
	_, err := c.bus.Ask(ctx, c.lane, schemas.ExpireActions, struct{}{})
	return err
}

// poll calls look, ever less often, until it is done or fails.
func poll(ctx context.Context, look func() (done bool, err error)) error {
	for wait := 2 * time.Millisecond; ; wait = min(2*wait, recheck) {
		if done, err := look(); done || err != nil {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
