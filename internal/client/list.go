package client

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fleet/internal/bus"
	"fleet/internal/records"
	"fleet/schemas"
)

// Progress returns a review as it stands. For an unknown id the error wraps bus.ErrNotFound.
func (c *Client) Progress(ctx context.Context, id string) (schemas.Progress, error) {
	return c.progress(ctx, id, map[schemas.Lane]bool{})
}

func (c *Client) progress(ctx context.Context, id string, alive map[schemas.Lane]bool) (schemas.Progress, error) {
	if !schemas.ValidID(id) {
		return schemas.Progress{}, fmt.Errorf("review %q: %w", id, bus.ErrNotFound)
	}
	r, err := records.Reviews(c.bus).Get(ctx, id)
	if err != nil {
		return schemas.Progress{}, fmt.Errorf("review %q: %w", id, err)
	}
	// A process that was killed had no chance to suspend its review.
	if lane := r.Ledger.Lane; r.Status == schemas.Running {
		if _, asked := alive[lane]; !asked {
			alive[lane] = c.bus.Alive(ctx, lane)
		}
		if !alive[lane] {
			r.Status = schemas.Suspended
		}
	}
	return r.Progress(), nil
}

// List returns up to limit reviews, finished or not, the latest first. Its time does not grow with
// the number that are stored.
func (c *Client) List(ctx context.Context, limit int) ([]schemas.Progress, error) {
	ids, err := records.Reviews(c.bus).Active(ctx)
	if err != nil {
		return nil, err
	}
	ids = ids[max(0, len(ids)-limit):]
	results, err := c.bus.Newest(ctx, bus.Results, 0, limit)
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		ids = append(ids, result.About)
	}
	slices.Sort(ids)

	list, alive := []schemas.Progress{}, map[schemas.Lane]bool{}
	for _, id := range slices.Compact(ids) {
		progress, err := c.progress(ctx, id, alive)
		if errors.Is(err, bus.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		list = append(list, progress)
	}
	slices.SortStableFunc(list, func(a, b schemas.Progress) int { return b.Started.Compare(a.Started) })
	return list[:min(len(list), limit)], nil
}

// Resolve turns "last" into the id of the review that started last, and checks any other id.
func (c *Client) Resolve(ctx context.Context, id string) (string, error) {
	if id != "last" {
		_, err := c.Progress(ctx, id)
		return id, err
	}
	// The last to start need not be the last to finish.
	list, err := c.List(ctx, 5)
	if err != nil {
		return "", err
	}
	if len(list) == 0 {
		return "", errors.New("there are no reviews yet")
	}
	return list[0].ReviewID, nil
}
