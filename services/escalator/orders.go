package escalator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/config"
	"fleet/internal/orders/action"
	"fleet/internal/orders/decision"
	"fleet/internal/orders/order"
	"fleet/internal/orders/supervisor"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/store/state"
	"fleet/internal/text"
	"fleet/schemas"
	"fleet/services/escalator/internal/escalation"
)

type judge struct {
	*escalator
	orders      *state.Store[order.Record]
	supervision *state.Store[supervisor.Record]
}

// Orders is the part of the escalator that gives orders' runs their levels, and wakes the supervisor.
func Orders(b *bus.Bus, lane schemas.Lane, clock clockwork.Clock, cfg *config.Config) bus.Service {
	j := &judge{newEscalator(b, lane, clock, cfg), records.Orders(b), records.Supervision(b)}
	return bus.Service{Routes: []bus.Route{
		{Inbox: schemas.JudgeInbox, Slots: eventsAtOnce, Handle: bus.ByType(map[string]bus.Handler{schemas.TypeOrderRan: bus.On(j.ran)})},
		{Inbox: schemas.SupervisorInbox, Slots: 1, Handle: bus.ByType(map[string]bus.Handler{
			schemas.TypeJobStarted:  func(context.Context, bus.Message) error { return nil },
			schemas.TypeJobFinished: bus.On(j.supervisorAnswered),
		})},
	}}
}

// ran judges a run as the dispatcher stored it, so that no message can claim an authority.
func (j *judge) ran(ctx context.Context, id schemas.OrderRunID) error {
	if err := order.CheckID(id.Order); err != nil {
		return bus.Poison(err)
	}
	r, err := j.orders.Get(ctx, id.Order)
	if err != nil && !errors.Is(err, bus.ErrNotFound) {
		return err
	}
	if r.Run == nil || r.Run.ID != id.Run || r.Run.Status == "" {
		return nil
	}
	rules := escalation.Judge{Tools: j.config.Tools, Stage: action.Box{Config: j.config}.Stage}
	if r.Run.ReviewID != "" {
		if rules.Report, err = records.Report(ctx, j.bus, r.Run.ReviewID); err != nil {
			return err
		}
	}
	if stale := escalation.Resolved(&r); stale != "" {
		if err := j.withdraw(ctx, stale, "a later run has read those commits"); err != nil {
			return err
		}
	}
	judgement, raisings := rules.Run(&r, j.clock.Now())
	var delegated []schemas.Escalation
	for _, raising := range raisings {
		if _, err := j.update(ctx, raising.ID, func(d *decision.Record, m decision.Moment) []schemas.Event {
			if raising.Authority != "" {
				return d.RaiseAuthorised(raising.Escalation, raising.Authority, m)
			}
			d.Delegated = raising.Delegated
			return d.Raise(raising.Escalation, m)
		}); err != nil {
			return err
		}
		if raising.Delegated {
			delegated = append(delegated, raising.Escalation)
		}
	}
	if j.config.Model != "" && !j.config.Supervisor.Off {
		digest := schemas.RunDigest{Order: r.ID, Run: id.Run, Objective: text.Line(r.Objective, 300), Status: r.Run.Status, Level: judgement.Level, Summary: r.Run.Summary, Reasons: judgement.Reasons}
		if err := j.supervise(ctx, func(s *supervisor.Record, m order.Moment) []schemas.Event { return s.Observe(digest, delegated, m) }); err != nil {
			return err
		}
	}
	return j.bus.Publish(ctx, append(j.announce(&r, judgement), j.lane.Event(schemas.OrdersInbox, schemas.TypeOrderJudged, r.ID, id.Run, judgement))...)
}

// announce leaves a note of a run for the next brief, and sends a new result to the order's destination.
func (j *judge) announce(r *order.Record, judgement schemas.Judgement) (events []schemas.Event) {
	what := r.Run.Summary
	if len(judgement.Reasons) > 0 {
		what += " (" + strings.Join(judgement.Reasons, "; ") + ")"
	}
	if judgement.Level > schemas.Nominal {
		events = append(events, j.note(schemas.Run{Kind: order.RunKind, ID: r.ID}, judgement.Run, judgement.Level, what))
	}
	if r.Output.Destination != "" && r.Run.Status == schemas.RunDone {
		events = append(events, j.lane.Event(schemas.BriefingInbox, schemas.TypeNotice, r.ID, judgement.Run, schemas.Notice{
			ID: r.Run.Ledger.Run.ID, Kind: schemas.ResultNotice, Level: judgement.Level, Time: j.clock.Now(), Destination: r.Output.Destination,
			Title: "Result of " + r.Name, Text: fmt.Sprintf("%s\n\nOutput: %s\n", what, decision.Readable(r.Run.Output)), Link: "/orders/" + r.ID,
		}))
	}
	return events
}

func (j *judge) supervise(ctx context.Context, apply func(*supervisor.Record, order.Moment) []schemas.Event) error {
	_, err := j.supervision.Update(ctx, records.Single, func(s *supervisor.Record) ([]schemas.Event, error) {
		return apply(s, order.Moment{Lane: j.lane, Now: j.clock.Now(), Config: j.config}), nil
	})
	return err
}

// supervisorAnswered applies the supervisor's approvals, and leaves its patterns and suggestions for the next brief.
func (j *judge) supervisorAnswered(ctx context.Context, receipt schemas.Receipt) error {
	s, err := j.supervision.Get(ctx, records.Single)
	if err != nil || s.Ledger == nil || s.Ledger.Run != receipt.Job.Run {
		return err
	}
	var counsel schemas.Counsel
	said := []string{"It could not be consulted: " + cmp.Or(receipt.Error, "its worker stopped")}
	if receipt.Status == schemas.JobDone {
		if counsel, err = outcomes.New(j.bus).Reply[schemas.Counsel](ctx, receipt.Job); err != nil {
			return err
		}
		said = counsel.Patterns
	}
	for _, approval := range counsel.Approvals {
		if _, err := j.update(ctx, approval.ID, func(d *decision.Record, m decision.Moment) []schemas.Event { return d.Delegate(approval.Text, m) }); err != nil {
			return err
		}
	}
	for _, suggestion := range counsel.Suggestions {
		said = append(said, fmt.Sprintf("Suggestion for order %s: %s", suggestion.ID, suggestion.Text))
	}
	for i, sentence := range said {
		source := schemas.Run{Kind: supervisor.RunKind, ID: receipt.Job.Run.ID}
		if err := j.bus.Publish(ctx, j.note(source, strconv.Itoa(i), schemas.Informational, sentence)); err != nil {
			return err
		}
	}
	return j.supervise(ctx, func(s *supervisor.Record, m order.Moment) []schemas.Event { return s.Finish(receipt, m) })
}
