// Package client is how front ends use Fleet: the command line, MCP and the console all go through it.
package client

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"fleet/internal/bus"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// recheck makes up for a signal that was lost.
const recheck = 500 * time.Millisecond

// stallCheck is how often a caller that waits for the servers asks whether their work is moving.
const stallCheck = 5 * time.Second

// Client talks to the services of one lane.
type Client struct {
	bus  *bus.Bus
	lane schemas.Lane
	// jobsStalled is set if the latest Health found that no server works on the jobs that wait.
	jobsStalled atomic.Bool
}

// New returns a client of the lane.
func New(b *bus.Bus, lane schemas.Lane) *Client { return &Client{bus: b, lane: lane} }

// Prepare stores a snapshot, and returns a submission for it under a new id.
func (c *Client) Prepare(ctx context.Context, snap *schemas.Snapshot, options schemas.Options) (schemas.Submission, error) {
	if err := c.bus.CheckCapacity(ctx, c.lane); err != nil {
		return schemas.Submission{}, err
	}
	ref, err := c.bus.Store(ctx, snap)
	return schemas.Submission{ID: schemas.NewID(time.Now()), Snapshot: ref, Options: options}, err
}

// Estimate returns what a submission would do and cost, or why it would be rejected.
func (c *Client) Estimate(ctx context.Context, submission schemas.Submission) (schemas.Estimate, error) {
	return c.bus.Ask(ctx, c.lane, schemas.EstimateReview, submission)
}

// Submit starts a review.
func (c *Client) Submit(ctx context.Context, submission schemas.Submission) error {
	return c.bus.Publish(ctx, c.lane.Submit(submission))
}

// Wait returns a review's report once it has one. Until then it passes each change to watch, which
// may be nil, and is never called after Wait returns.
func (c *Client) Wait(ctx context.Context, id string, watch func(schemas.Progress)) (schemas.Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	signals := make(chan schemas.Progress)
	err := c.bus.Listen(ctx, schemas.ProgressSubject(id), func(progress schemas.Progress) {
		select {
		case signals <- progress:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return schemas.Report{}, err
	}
	ticker := time.NewTicker(recheck)
	defer ticker.Stop()
	warned, checked := false, time.Now()
	for look := true; ; {
		if look {
			if report, err := records.Report(ctx, c.bus, id); err == nil {
				return c.withAnswer(ctx, report)
			} else if !errors.Is(err, bus.ErrNotFound) {
				return report, err
			}
		}
		select {
		case progress := <-signals:
			if look = progress.Status.Over(); watch != nil {
				watch(progress)
			}
		case <-ticker.C:
			if look = true; c.lane == schemas.SharedLane && time.Since(checked) > stallCheck {
				warned, checked = c.warnOfStalls(ctx, warned), time.Now()
			}
		case <-ctx.Done():
			return schemas.Report{}, context.Cause(ctx)
		}
	}
}

// Report returns the result of a review that is over.
func (c *Client) Report(ctx context.Context, id string) (schemas.Report, error) {
	report, err := records.Report(ctx, c.bus, id)
	if err == nil {
		return c.withAnswer(ctx, report)
	}
	if !errors.Is(err, bus.ErrNotFound) {
		return report, err
	}
	progress, err := c.Progress(ctx, id)
	if err == nil {
		err = fmt.Errorf("review %s is %s: %w", id, progress.Status, ErrUnfinished)
	}
	return report, err
}

// ErrUnfinished means that a review has no report yet.
var ErrUnfinished = errors.New("it has no report yet")

// Suspend stops a review's spending until it is resumed.
func (c *Client) Suspend(ctx context.Context, id string) (schemas.Progress, error) {
	return c.bus.Ask(ctx, c.lane, schemas.SuspendReview, id)
}

// Cancel ends a review with what it has so far.
func (c *Client) Cancel(ctx context.Context, id string) (schemas.Progress, error) {
	return c.bus.Ask(ctx, c.lane, schemas.CancelReview, id)
}

// Resume goes on with a review in this lane. It returns the review to wait for, which is a new and
// linked one if the first had ended short.
func (c *Client) Resume(ctx context.Context, id string, options schemas.Options) (schemas.Progress, error) {
	return c.bus.Ask(ctx, c.lane, schemas.ResumeReview, schemas.Resumption{ID: id, NextID: schemas.NewID(time.Now()), Options: options})
}
