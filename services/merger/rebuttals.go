package merger

import (
	"context"
	"errors"
	"slices"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/deliberation/rebuttal"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/store/state"
	"fleet/schemas"
)

// chief runs rebuttals.
type chief struct {
	bus      *bus.Bus
	clock    clockwork.Clock
	terms    rebuttal.Terms
	store    *state.Store[rebuttal.Record]
	outcomes outcomes.Store
}

// Rebuttals is the part of the merger that acts as the chief: it takes packets, sends out the jobs of
// Fleet's own nodes, keeps the deadlines and decides.
func Rebuttals(b *bus.Bus, clock clockwork.Clock, terms rebuttal.Terms) bus.Service {
	c := &chief{bus: b, clock: clock, terms: terms, store: records.Rebuttals(b), outcomes: outcomes.New(b)}
	wake := func(ctx context.Context, _ string) state.Rule[rebuttal.Record] {
		return c.supply(ctx, func(*rebuttal.Record, *rebuttal.Step) ([]schemas.Event, error) { return nil, nil })
	}
	return bus.Service{
		Routes: []bus.Route{{Inbox: schemas.RebuttalInbox, Slots: eventsAtOnce, Handle: bus.ByType(map[string]bus.Handler{
			// A job's phase bounds it, so its start needs no clock.
			schemas.TypeJobStarted:      func(context.Context, bus.Message) error { return nil },
			schemas.TypeJobFinished:     bus.On(c.jobFinished),
			schemas.TypeDecisionSettled: bus.On(c.settled),
			schemas.TypeNodeStarted:     bus.On(c.nodeStarted),
		})}},
		Responders: []bus.Responder{
			bus.Respond(schemas.SendPacket, c.receive),
			bus.Respond(schemas.JoinRebuttal, c.join),
			bus.Respond(schemas.ResumeRebuttal, c.resume),
			bus.Respond(schemas.CancelRebuttal, c.cancel),
		},
		Loops: []func(context.Context){func(ctx context.Context) { c.store.Sweep(ctx, terms.Lane, clock, wake) }},
	}
}

// chiefRule is a pure step of a rebuttal.
type chiefRule func(*rebuttal.Record, *rebuttal.Step) ([]schemas.Event, error)

// update applies a rule to a rebuttal and moves it on. A refusal changes nothing, and is an answer, not an error.
func (c *chief) update(ctx context.Context, id string, apply chiefRule) (schemas.Acceptance, error) {
	if !schemas.ValidID(id) {
		return answer(id, "", unknownTask(id))
	}
	r, err := c.store.UpdateWithInputs(ctx, id, func() state.Rule[rebuttal.Record] { return c.supply(ctx, apply) })
	return answer(id, r.Phase, err)
}

// change is update for a rebuttal that must exist.
func (c *chief) change(ctx context.Context, id string, apply chiefRule) (schemas.Acceptance, error) {
	return c.update(ctx, id, func(r *rebuttal.Record, step *rebuttal.Step) ([]schemas.Event, error) {
		if r.ID == "" {
			return nil, unknownTask(id)
		}
		return apply(r, step)
	})
}

// supply runs a rule and then moves the rebuttal on. Between two runs of that, the store writes what
// the record has come to refer to, and reads the packets for a decision.
func (c *chief) supply(ctx context.Context, apply chiefRule) state.Rule[rebuttal.Record] {
	var task *schemas.Rebuttal
	now, stored, listed := c.clock.Now(), 0, 0
	return func(r *rebuttal.Record) ([]schemas.Event, error) {
		step, readers := &rebuttal.Step{Terms: c.terms, Now: now}, r.Readers()
		events, err := apply(r, step)
		if err != nil {
			return nil, err
		}
		more, lacksTask := r.Proceed(task, step)
		newcomers := slices.DeleteFunc(r.Readers(), func(reader string) bool { return slices.Contains(readers, reader) })
		if !lacksTask && stored == len(step.Content) && listed == len(newcomers) {
			return append(events, more...), nil
		}
		return nil, state.Need(func() error {
			err := c.prepare(ctx, r.ID, step.Content[stored:], newcomers[listed:])
			if stored, listed = len(step.Content), len(newcomers); err == nil && lacksTask {
				task = new(schemas.Rebuttal)
				*task, err = records.Task(ctx, c.bus, r)
			}
			return err
		})
	}
}

// prepare writes what must be there before a task's record is. Readers skip a mailbox entry that has
// no task, but would never find a task that has no entry.
func (c *chief) prepare(ctx context.Context, id string, content []any, readers []string) error {
	for _, packet := range content {
		if _, err := c.bus.Store(ctx, packet); err != nil {
			return err
		}
	}
	for _, reader := range readers {
		if err := records.Mailboxes(c.bus).Put(ctx, reader+"."+id, []byte(id)); err != nil {
			return err
		}
	}
	return nil
}

func unknownTask(id string) error {
	return rebuttal.Refuse(schemas.UnknownTask, "unknown task %q: no brief has that task_id", id)
}

func answer(id string, phase schemas.Phase, err error) (schemas.Acceptance, error) {
	if refused, ok := errors.AsType[*schemas.Refused](err); ok {
		return schemas.Acceptance{TaskID: id, Refused: refused}, nil
	}
	return schemas.Acceptance{TaskID: id, Status: phase}, err
}

func (c *chief) jobFinished(ctx context.Context, receipt schemas.Receipt) error {
	ending, err := c.ending(ctx, receipt)
	if err != nil {
		return err
	}
	acceptance, err := c.change(ctx, receipt.Job.Run.ID, func(r *rebuttal.Record, step *rebuttal.Step) ([]schemas.Event, error) {
		return nil, r.Finish(ending, step)
	})
	if acceptance.Refused != nil {
		return bus.Poison(acceptance.Refused)
	}
	return err
}

// ending adds to a job's receipt the packet that it made.
func (c *chief) ending(ctx context.Context, receipt schemas.Receipt) (ending rebuttal.Ending, err error) {
	ending.Receipt = receipt
	switch kind := schemas.JobKind(receipt.Job.Round); {
	case receipt.Status != schemas.JobDone:
	case kind == schemas.VerdictJob:
		ending.Packet.Verdict, err = c.outcomes.Reply[*schemas.Verdict](ctx, receipt.Job)
	case kind == schemas.CritiqueJob:
		ending.Packet.Critique, err = c.outcomes.Reply[*schemas.Critique](ctx, receipt.Job)
	}
	return ending, err
}

// nodeStarted gives a node the work of the briefs that came before it did.
func (c *chief) nodeStarted(ctx context.Context, node string) error {
	if err := rebuttal.CheckName("node", node); err != nil {
		return bus.Poison(err)
	}
	ids, err := c.store.Active(ctx)
	for _, id := range ids {
		_, failed := c.change(ctx, id, func(r *rebuttal.Record, step *rebuttal.Step) ([]schemas.Event, error) {
			r.Enlist(node)
			return nil, r.CheckLane(step.Lane)
		})
		err = errors.Join(err, failed)
	}
	return err
}

func (c *chief) settled(ctx context.Context, decision schemas.Decision) error {
	_, err := c.change(ctx, decision.Source.ID, func(r *rebuttal.Record, _ *rebuttal.Step) ([]schemas.Event, error) {
		r.Answered = true
		return nil, nil
	})
	return err
}

func (c *chief) cancel(ctx context.Context, id string) (schemas.Acceptance, error) {
	return c.change(ctx, id, func(r *rebuttal.Record, _ *rebuttal.Step) ([]schemas.Event, error) { return r.Cancel(), nil })
}

func (c *chief) resume(ctx context.Context, id string) (schemas.Acceptance, error) {
	found, err := c.inquire(ctx, id)
	if err != nil {
		return answer(id, "", err)
	}
	return c.change(ctx, id, func(r *rebuttal.Record, step *rebuttal.Step) ([]schemas.Event, error) { return r.Resume(found, step) })
}

// inquire finds out what the rule for resuming a rebuttal must know.
func (c *chief) inquire(ctx context.Context, id string) (found rebuttal.Resumption, err error) {
	if !schemas.ValidID(id) {
		return found, unknownTask(id)
	}
	r, err := c.store.Get(ctx, id)
	switch {
	case errors.Is(err, bus.ErrNotFound):
		return found, unknownTask(id)
	case err != nil:
		return found, err
	case r.Decision.Digest != "":
		found.Task, err = records.Task(ctx, c.bus, &r)
		return found, err
	case !c.bus.Alive(ctx, r.Ledger.Lane):
		found.Abandoned = r.Ledger.Lane
	}
	receipts, err := c.outcomes.Unreported(ctx, &r.Ledger)
	for _, receipt := range receipts {
		ending, failed := c.ending(ctx, receipt)
		found.Unreported, err = append(found.Unreported, ending), errors.Join(err, failed)
	}
	return found, err
}
