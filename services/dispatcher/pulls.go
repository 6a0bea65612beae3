package dispatcher

import (
	"context"
	"errors"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/forge"
	"fleet/internal/forge/pull"
	"fleet/internal/forge/pushes"
	"fleet/internal/store/records"
	"fleet/internal/store/state"
	"fleet/schemas"
)

const pullsAtOnce = 4

type pulls struct {
	forges  *pull.Forges
	reader  pull.Reader
	bus     *bus.Bus
	lane    schemas.Lane
	clock   clockwork.Clock
	watches *state.Store[pushes.Watch]
}

// Pulls is the part of the dispatcher that keeps a review going for the head of each pull request.
func Pulls(b *bus.Bus, lane schemas.Lane, clock clockwork.Clock, forges *pull.Forges, reader pull.Reader) bus.Service {
	d := &pulls{forges: forges, reader: reader, bus: b, lane: lane, clock: clock, watches: records.Watches(b)}
	return bus.Service{Routes: []bus.Route{{
		Inbox: schemas.PullsInbox, Slots: pullsAtOnce,
		Handle: bus.ByType(map[string]bus.Handler{schemas.TypePullChanged: bus.On(d.changed)}),
	}}}
}

func (d *pulls) changed(ctx context.Context, change schemas.PullChanged) error {
	client, err := d.forges.Configured(change.Pull)
	if err != nil {
		return bus.Poison(err)
	}
	settings := d.forges.Config.PullRequestsOn(change.Pull.Forge)
	key := records.PullKey(change.Pull)
	// An update that changes nothing still publishes what a crash left pending.
	before, err := d.watches.Update(ctx, key, func(*pushes.Watch) ([]schemas.Event, error) { return nil, nil })
	if err != nil || before.Seen(change.Delivery) {
		return err
	}
	request, err := client.PullRequest(ctx, change.Pull)
	if err != nil {
		return err
	}
	now, err := pull.Standing(ctx, client, request, settings.Label)
	if err != nil {
		return err
	}
	now.Asked = change.Asked
	var next *pushes.Next
	if before.Needs(now, change.Retry && d.endedShort(ctx, before)) {
		if next, err = d.prepare(ctx, d.reader.On(client), request); err != nil {
			return err
		}
		// To name a mode in the config is to confirm it.
		next.Options = schemas.Options{Mode: settings.Mode, Confirm: true, NoCache: change.Asked}
	}
	_, err = d.watches.Update(ctx, key, func(w *pushes.Watch) ([]schemas.Event, error) {
		if w.Turn != before.Turn {
			// The other delivery may have seen a later head, so this one must look again.
			return nil, bus.ErrDeclined
		}
		return w.Follow(d.lane, change.Delivery, now, next), nil
	})
	return err
}

// endedShort reports whether the last review is over with something left to do.
func (d *pulls) endedShort(ctx context.Context, w pushes.Watch) bool {
	report, err := records.Report(ctx, d.bus, w.ReviewID)
	return !w.Submitted || err == nil && report.Status != schemas.Complete
}

// prepare stores all that a review of the head needs. A head that cannot be read is no error: the
// pull request is told so.
func (d *pulls) prepare(ctx context.Context, reader pull.Reader, request forge.PullRequest) (*pushes.Next, error) {
	next := &pushes.Next{
		ReviewID: schemas.NewID(d.clock.Now()), Pull: request.Ref, Head: request.Head, BaseBranch: request.BaseBranch}
	snap, err := reader.Snapshot(ctx, request, "")
	if err == nil {
		next.History, err = reader.History(ctx, request.Ref)
	}
	if err == nil {
		next.Snapshot, err = d.bus.Store(ctx, &snap)
	}
	switch {
	case bus.IsTransient(ctx, err):
		return nil, err
	case errors.Is(err, forge.ErrSuperseded):
		return nil, bus.ErrDeclined
	case err != nil:
		next.Error = mask(err.Error())
		return next, nil
	}
	return next, pull.Record(ctx, d.bus, next.PullReview)
}
