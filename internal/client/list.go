package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"fleet/internal/bus"
	"fleet/internal/report/summary"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// maxScanned is how many of the store's latest reviews Latest looks through.
const maxScanned = 2000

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
	progress := r.Progress()
	// A worker that was killed had no chance to give its jobs back.
	for i, seat := range progress.Seats {
		if seat.Status == schemas.FactionRunning && r.Ledger.Lane == schemas.SharedLane && c.jobsStalled.Load() {
			progress.Seats[i].Status = schemas.FactionPending
		}
	}
	return progress, nil
}

// List returns up to limit reviews, finished or not, the latest first. Its time does not grow with
// the number that are stored.
func (c *Client) List(ctx context.Context, limit int) ([]summary.Review, error) {
	page, err := c.Reviews(ctx, 0, limit)
	return latest(append(page.Finished, page.Unfinished...), limit), err
}

// Latest is List for the reviews that keep accepts.
func (c *Client) Latest(ctx context.Context, limit int, keep func(summary.Review) bool) ([]summary.Review, error) {
	// The last to start need not be the last to finish, so even one review takes a page of several.
	const pageSize = 25
	kept := []summary.Review{}
	var cursor uint64
	for range maxScanned / pageSize {
		page, err := c.Reviews(ctx, cursor, pageSize)
		if err != nil {
			return nil, err
		}
		for _, review := range slices.Concat(page.Unfinished, page.Finished) {
			if keep(review) {
				kept = append(kept, review)
			}
		}
		// A review that was suspended long ago must not end the search for later ones.
		kept = latest(kept, limit)
		if cursor = page.Next; cursor == 0 || len(kept) == limit && startedSince(kept, page.Finished) {
			break
		}
	}
	return kept, nil
}

// startedSince reports whether the oldest of a list is as recent as some review of a page.
func startedSince(list, page []summary.Review) bool {
	return slices.ContainsFunc(page, func(r summary.Review) bool { return !list[len(list)-1].Started.Before(r.Started) })
}

// ReviewPage is one page of the reviews.
type ReviewPage struct {
	// Unfinished is on the first page only: the running, then the suspended, each the latest first.
	Unfinished []summary.Review
	// Finished has the last to finish first.
	Finished []summary.Review
	// Next is the cursor of the next page, or 0 on the last.
	Next uint64
}

// Reviews returns the page at a cursor, where 0 is the first, with up to limit reviews in each list.
// Reviews that finish meanwhile do not shift the later pages.
func (c *Client) Reviews(ctx context.Context, cursor uint64, limit int) (page ReviewPage, err error) {
	// The unfinished are read first, so that a review which ends between the two reads is not missed.
	if cursor == 0 {
		if page.Unfinished, err = c.unfinished(ctx, limit); err != nil {
			return page, err
		}
	}
	results, err := c.bus.Newest(ctx, bus.Results, cursor, limit+1)
	if err != nil {
		return page, err
	}
	if len(results) > limit {
		results, page.Next = results[:limit], results[limit].Sequence+1
	}
	var finished []string
	for _, result := range results {
		finished = append(finished, result.About)
	}
	page.Unfinished = slices.DeleteFunc(page.Unfinished, func(r summary.Review) bool { return slices.Contains(finished, r.ReviewID) })
	page.Finished, err = c.summaries(ctx, finished)
	return page, err
}

func (c *Client) unfinished(ctx context.Context, limit int) ([]summary.Review, error) {
	active, err := records.Reviews(c.bus).Active(ctx)
	if err != nil {
		return nil, err
	}
	list, err := c.summaries(ctx, active[max(0, len(active)-limit):])
	slices.SortFunc(list, func(a, b summary.Review) int { return cmp.Or(cmp.Compare(a.Status, b.Status), latestFirst(a, b)) })
	return list, err
}

func latest(list []summary.Review, limit int) []summary.Review {
	slices.SortFunc(list, latestFirst)
	return list[:min(len(list), limit)]
}

func latestFirst(a, b summary.Review) int {
	return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(a.ReviewID, b.ReviewID))
}

// summaries leaves out the reviews whose records have expired.
func (c *Client) summaries(ctx context.Context, ids []string) ([]summary.Review, error) {
	list, alive := []summary.Review{}, map[schemas.Lane]bool{}
	for _, id := range ids {
		review, err := c.summary(ctx, id, alive)
		if err == nil {
			list = append(list, review)
		} else if !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
	}
	return list, nil
}

func (c *Client) summary(ctx context.Context, id string, alive map[schemas.Lane]bool) (summary.Review, error) {
	progress, err := c.progress(ctx, id, alive)
	if err != nil {
		return summary.Review{}, err
	}
	if progress.Status.Over() {
		if report, err := c.Report(ctx, id); !errors.Is(err, ErrUnfinished) {
			return summary.Of(progress, report), err
		}
	}
	origin, err := c.Origin(ctx, id)
	return summary.OfUnfinished(progress, origin), err
}
