package client

import (
	"context"
	"encoding/json"
	"time"

	"fleet/schemas"
)

const stopLimit = 5 * time.Second

// Proposal is a review that has been planned, and has yet to start.
type Proposal struct {
	Estimate   schemas.Estimate
	submission schemas.Submission
}

// Propose stores a snapshot and plans its review, at no cost. History may be nil.
func (c *Client) Propose(ctx context.Context, snap *schemas.Snapshot, options schemas.Options, history json.RawMessage) (p Proposal, err error) {
	if p.submission, err = c.Prepare(ctx, snap, options); err != nil {
		return p, err
	}
	p.submission.History = history
	p.Estimate, err = c.Estimate(ctx, p.submission)
	return p, err
}

// Start begins a proposed review and returns its id. A mode that asks first, and has no answer in
// its options, starts only if confirm returns nil.
func (c *Client) Start(ctx context.Context, p Proposal, confirm func(schemas.Estimate) error) (string, error) {
	if p.Estimate.Confirm && !p.submission.Confirm {
		if err := confirm(p.Estimate); err != nil {
			return "", err
		}
		p.submission.Confirm = true
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	// A submission that was cut off might run all the same, with no caller to suspend it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return p.submission.ID, c.Submit(ctx, p.submission)
}

// Interrupt suspends the review of a caller whose context has ended.
func (c *Client) Interrupt(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	// The review may be so young that the merger has yet to hear of it.
	_, err := c.Suspend(ctx, id)
	for ; err != nil && ctx.Err() == nil; _, err = c.Suspend(ctx, id) {
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
