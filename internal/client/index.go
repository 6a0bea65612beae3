package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"fleet/internal/bus"
	"fleet/internal/report/summary"
	"fleet/schemas"
)

const (
	// indexBatch is how many results are read at a time, and maxCatchUp the most that a search waits for.
	indexBatch = 25
	maxCatchUp = 200
	indexEvery = 5 * time.Second
	// maxUnfinished is how many of the latest unfinished reviews a search looks through.
	maxUnfinished = 100
)

// Index makes the stored reviews searchable. It lives in memory and is built from the results
// themselves, the newest first, so it needs no migration and cannot disagree with the store.
type Index struct {
	client *Client

	mu sync.Mutex
	// entries are in the order of their sequence numbers.
	entries []*indexed
	// unread holds the sequence numbers up to last that are still to be read, the newest at the end.
	unread []span
	last   uint64
}

type indexed struct {
	sequence uint64
	summary.Entry
}

// span includes both its ends.
type span struct{ first, last uint64 }

// Index starts an index, and keeps it up to date until ctx ends.
func (c *Client) Index(ctx context.Context) *Index {
	x := &Index{client: c}
	go func() {
		for ctx.Err() == nil {
			// A store that cannot be read is reported by the next search, which reads it too.
			if remaining, err := x.advance(ctx); remaining == 0 || err != nil {
				select {
				case <-ctx.Done():
				case <-time.After(indexEvery):
				}
			}
		}
	}()
	return x
}

// catchUp reads what the index lacks if that is little, and otherwise only the newest of it.
func (x *Index) catchUp(ctx context.Context) (remaining int, err error) {
	for {
		if remaining, err = x.advance(ctx); err != nil || remaining == 0 || remaining > maxCatchUp {
			return remaining, err
		}
	}
}

// advance reads one batch of the newest results that the index lacks, and counts the rest.
func (x *Index) advance(ctx context.Context) (remaining int, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	first, last, err := x.client.bus.Bounds(ctx, bus.Results)
	if err != nil {
		return 0, err
	}
	if last < x.last { // The store was restored from a backup.
		x.entries, x.unread, x.last = nil, nil, 0
	}
	if last > x.last {
		x.unread, x.last = append(x.unread, span{max(x.last+1, first), last}), last
	}
	x.entries = slices.Delete(x.entries, 0, x.position(first))
	if len(x.unread) > 0 {
		err = x.read(ctx, &x.unread[len(x.unread)-1])
	}
	x.unread = slices.DeleteFunc(x.unread, func(s span) bool { return s.last < s.first })
	for _, s := range x.unread {
		remaining += int(s.last - s.first + 1)
	}
	return remaining, err
}

// read takes a batch from the end of a span.
func (x *Index) read(ctx context.Context, s *span) error {
	size := min(indexBatch, s.last+1-s.first)
	results, err := x.client.bus.Newest(ctx, bus.Results, s.last+1, int(size))
	if err != nil {
		return err
	}
	var batch []*indexed
	for _, result := range slices.Backward(results) {
		var report schemas.Report
		if result.Sequence >= s.first && schemas.Unmarshal(result.Data, &report) == nil {
			batch = append(batch, &indexed{result.Sequence, summary.EntryOf(report)})
		}
	}
	x.entries = slices.Insert(x.entries, x.position(s.last+1), batch...)
	if s.last = s.first - 1; len(results) > 0 {
		s.last = results[len(results)-1].Sequence - 1
	}
	return nil
}

// position returns how many entries come before a sequence number.
func (x *Index) position(sequence uint64) int {
	at, _ := slices.BinarySearchFunc(x.entries, sequence, func(e *indexed, sequence uint64) int { return cmp.Compare(e.sequence, sequence) })
	return at
}

// Found is a page of the reviews that a filter keeps.
type Found struct {
	ReviewPage
	// Repositories are all that have a review, sorted, whatever the filter.
	Repositories []string
	// Unsearched counts the older reviews that the index has yet to read, as just after a start.
	Unsearched int
}

// Search is Client.Reviews with a filter.
func (x *Index) Search(ctx context.Context, filter summary.Filter, cursor uint64, limit int) (found Found, err error) {
	if filter == (summary.Filter{}) {
		found.ReviewPage, err = x.client.Reviews(ctx, cursor, limit)
		found.Repositories = x.repositories()
		return found, err
	}
	decisions, err := x.client.Decisions(ctx)
	if err != nil {
		return found, err
	}
	pending := map[string]bool{}
	for _, decision := range decisions {
		pending[decision.ID] = true
	}
	matches := filter.Matcher(pending)
	if cursor == 0 {
		if found.Unfinished, err = x.client.unfinished(ctx, maxUnfinished); err != nil {
			return found, err
		}
	}
	if found.Unsearched, err = x.catchUp(ctx); err != nil {
		return found, err
	}
	var ids []string
	ids, found.Next = x.find(matches, cursor, limit)
	found.Unfinished = slices.DeleteFunc(found.Unfinished, func(r summary.Review) bool { return !matches(new(r.Entry())) || slices.Contains(ids, r.ReviewID) })
	found.Repositories = x.repositories()
	found.Finished, err = x.client.summaries(ctx, ids)
	return found, err
}

func (x *Index) find(matches func(*summary.Entry) bool, cursor uint64, limit int) (ids []string, next uint64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, e := range slices.Backward(x.entries[:x.position(cmp.Or(cursor, x.last+1))]) {
		if !matches(&e.Entry) {
			continue
		}
		if len(ids) == limit {
			return ids, e.sequence + 1
		}
		ids = append(ids, e.ID)
	}
	return ids, 0
}

func (x *Index) repositories() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	names := map[string]bool{}
	for _, e := range x.entries {
		names[e.Repository] = true
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names))
}
