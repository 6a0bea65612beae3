package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fleet/internal/bus"
	"fleet/internal/job/ledger"
	"fleet/internal/orders/order"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// tick is the clock's rule: catch up, then start a run if one is due.
func (d *orders) tick(ctx context.Context) orderRule {
	return func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
		events, err := d.catchUp(ctx, r, m)
		if err != nil || !r.Due(m.Now) {
			return events, err
		}
		if err = d.bus.CheckCapacity(ctx, d.lane); errors.Is(err, bus.ErrFull) {
			return append(events, r.Postpone(err.Error(), m)...), nil
		}
		return append(events, r.Start(schemas.NewID(m.Now), m)...), err
	}
}

// catchUp reads from the store what an order waits for, as a command may have died before it passed the event on.
func (d *orders) catchUp(ctx context.Context, r *order.Record, m order.Moment) ([]schemas.Event, error) {
	if r.Run == nil {
		return d.release(ctx, r, m)
	}
	events, err := d.readReview(ctx, r, m)
	orphaned := false
	if lane := r.Run.Ledger.Lane; lane != d.lane {
		_, gone := d.bus.Ask(ctx, lane, schemas.PingOrders, struct{}{})
		orphaned = errors.Is(gone, bus.ErrNoService)
	}
	return append(events, r.Monitor(orphaned, m)...), err
}

func (d *orders) readReview(ctx context.Context, r *order.Record, m order.Moment) ([]schemas.Event, error) {
	if !r.Reviewing() {
		return nil, nil
	}
	report, err := records.Report(ctx, d.bus, r.Run.ReviewID)
	if errors.Is(err, bus.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	open, err := records.BranchBlockers(ctx, d.bus, r.Order)
	if err != nil {
		return nil, err
	}
	return r.Reviewed(report, open, m), nil
}

func (d *orders) release(ctx context.Context, r *order.Record, m order.Moment) (events []schemas.Event, err error) {
	for _, id := range slices.Sorted(maps.Keys(r.Open)) {
		held, err := records.Decisions(d.bus).Get(ctx, id)
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
		events = append(events, r.Release(held, m)...)
	}
	return events, nil
}

func (d *orders) run(ctx context.Context, id schemas.OrderRunID) (schemas.OrderState, error) {
	if !schemas.ValidID(id.Order+"."+id.Run) || strings.Contains(id.Run, ".") {
		return schemas.OrderState{}, fmt.Errorf("%w %q", errNoOrder, id.Order)
	}
	return d.change(ctx, id.Order, func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
		events, err := d.catchUp(ctx, r, m)
		if err == nil && r.Startable(id.Run) {
			err = d.bus.CheckCapacity(ctx, d.lane)
		}
		return append(events, r.Start(id.Run, m)...), err
	})
}

func (d *orders) runDue(ctx context.Context, _ struct{}) ([]schemas.OrderRunID, error) {
	ids, err := d.store.Active(ctx)
	var started []schemas.OrderRunID
	var postponed bool
	for i := 0; err == nil && i < len(ids); i++ {
		var run string
		err = d.react(ctx, ids[i], func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
			before := r.State().Running
			events, err := d.tick(ctx)(r, m)
			if run = r.State().Running; run == before {
				run = ""
			}
			postponed = postponed || r.Due(m.Now)
			return events, err
		})
		if run != "" {
			started = append(started, schemas.OrderRunID{Order: ids[i], Run: run})
		}
	}
	// Runs that did start must be waited for, so the refusal is left to the next call.
	if err == nil && postponed && len(started) == 0 {
		err = d.bus.CheckCapacity(ctx, d.lane)
	}
	return started, err
}

// onJob applies a rule to the order whose run a job belongs to, if the run still waits for it.
func (d *orders) onJob(ctx context.Context, job schemas.JobID, apply orderRule) error {
	return d.react(ctx, order.OwnerOf(job.Run.ID), func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
		if r.Job() == nil || r.Run.Ledger.Run != job.Run || r.Job().Round != job.Round {
			return nil, nil
		}
		return apply(r, m)
	})
}

func (d *orders) jobStarted(ctx context.Context, job schemas.JobID) error {
	return d.onJob(ctx, job, func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
		r.Run.Ledger.Start(job, m.Now)
		return nil, nil
	})
}

func (d *orders) jobFinished(ctx context.Context, receipt schemas.Receipt) error {
	return d.onJob(ctx, receipt.Job, func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
		slot := r.Job()
		r.Run.Ledger.Finish(receipt)
		if events := r.Proceed(m); slot.Status != ledger.Done {
			return events, nil
		}
		result, err := outcomes.New(d.bus).Reply[schemas.TaskResult](ctx, receipt.Job)
		if bus.IsTransient(ctx, err) {
			return nil, err
		}
		if err != nil {
			result = schemas.TaskResult{Status: schemas.RunFailed, Summary: err.Error()}
		}
		return r.Took(result, m), nil
	})
}

func (d *orders) reviewFinished(ctx context.Context, finished schemas.ReviewFinished) error {
	return d.react(ctx, order.OwnerOf(finished.ReviewID), func(r *order.Record, m order.Moment) ([]schemas.Event, error) { return d.readReview(ctx, r, m) })
}

func (d *orders) judged(ctx context.Context, judgement schemas.Judgement) error {
	_, err := d.change(ctx, judgement.Order, func(r *order.Record, m order.Moment) ([]schemas.Event, error) {
		events := r.Judged(judgement, m)
		// A decision may be settled before the order knows of it.
		released, err := d.release(ctx, r, m)
		return append(events, released...), err
	})
	if errors.Is(err, errNoOrder) {
		return d.bus.Publish(ctx, new(order.Record).Judged(judgement, order.Moment{Lane: d.lane})...)
	}
	return err
}

func (d *orders) settled(ctx context.Context, settled schemas.Decision) error {
	return d.react(ctx, settled.Source.ID, func(r *order.Record, m order.Moment) ([]schemas.Event, error) { return d.release(ctx, r, m) })
}
