// Package merger keeps the state of reviews: it sends out their jobs, enforces quorum, deadlines and
// budgets, and merges what comes back into one result.
package merger

import (
	"context"
	"fmt"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/config"
	"fleet/internal/review"
	"fleet/internal/review/history"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/store/state"
	"fleet/schemas"
)

// eventsAtOnce is generous, as most events only wait: for the disk, or for others to share their write.
const eventsAtOnce = 128

type reviews struct {
	bus      *bus.Bus
	lane     schemas.Lane
	clock    clockwork.Clock
	settings config.Review

	store    *state.Store[review.Review]
	memories *state.Store[history.Memory]
	branches *state.Store[records.Branch]
	outcomes outcomes.Store
	plans    records.Plans
	commits  commits
}

// Reviews is the part of the merger that runs reviews. The settings apply to those that it resumes.
func Reviews(b *bus.Bus, lane schemas.Lane, clock clockwork.Clock, settings config.Review) bus.Service {
	m := &reviews{
		bus: b, lane: lane, clock: clock, settings: settings,
		store: records.Reviews(b), memories: records.Memories(b), branches: records.Branches(b), outcomes: outcomes.New(b),
		plans:   records.NewPlans(b),
		commits: commits{queues: map[string]*queue{}},
	}
	return bus.Service{
		Routes: []bus.Route{{Inbox: schemas.MergerInbox, Slots: eventsAtOnce, Handle: bus.ByType(map[string]bus.Handler{
			schemas.TypeReviewAdmitted:  bus.On(m.admitted),
			schemas.TypeReviewWithdrawn: m.withdrawn,
			schemas.TypeJobStarted:      bus.On(m.jobStarted),
			schemas.TypeJobFinished:     bus.On(m.jobFinished),
		})}},
		Responders: []bus.Responder{
			bus.Respond(schemas.PingMerger, func(context.Context, struct{}) (struct{}, error) { return struct{}{}, nil }),
			bus.Respond(schemas.SuspendReview, m.suspend),
			bus.Respond(schemas.CancelReview, m.cancel),
			bus.Respond(schemas.ResumeReview, m.resume),
			bus.Respond(schemas.DismissFinding, m.dismiss),
			bus.Respond(schemas.RestoreFinding, m.restore),
		},
		Loops: []func(context.Context){func(ctx context.Context) { m.store.Sweep(ctx, lane, clock, m.expire) }},
	}
}

// rule is a pure step of a review. It returns a *review.Need for any input that it lacks.
type rule func(*review.Review, *review.Inputs) ([]schemas.Event, error)

// update applies a rule to a review, and signals where that leaves it.
func (m *reviews) update(ctx context.Context, id string, apply rule) (review.Review, error) {
	if !schemas.ValidID(id) {
		return review.Review{}, unknownReview(id)
	}
	r, err := m.store.UpdateWithInputs(ctx, id, func() state.Rule[review.Review] { return m.supply(ctx, apply) })
	if err == nil {
		m.bus.Signal(ctx, schemas.ProgressSubject(id), schemas.TypeReviewProgress, r.Progress())
	}
	return r, err
}

// change is update for a review that must exist.
func (m *reviews) change(ctx context.Context, id string, apply rule) (review.Review, error) {
	return m.update(ctx, id, func(r *review.Review, in *review.Inputs) ([]schemas.Event, error) {
		if r.ID == "" {
			return nil, unknownReview(id)
		}
		return apply(r, in)
	})
}

func unknownReview(id string) error { return bus.Poison(fmt.Errorf("there is no review %q", id)) }

func (m *reviews) admitted(ctx context.Context, admission schemas.Admission) error {
	if admission.Mode == schemas.DebateMode {
		if used, err := decided(ctx, m.bus, schemas.Run{Kind: review.RunKind, ID: admission.ID}); err != nil {
			return err
		} else if used {
			admission.Rejection = "the id was that of an earlier debate, whose decision is kept: choose another"
		}
	}
	_, err := m.update(ctx, admission.ID, func(r *review.Review, in *review.Inputs) ([]schemas.Event, error) {
		switch {
		case r.ID == "":
			return r.Admit(admission, m.lane, in)
		case r.Digest != admission.Digest:
			return nil, bus.Poison(fmt.Errorf("the id %s already belongs to a review of other content", r.ID))
		}
		return nil, nil
	})
	return err
}

func (m *reviews) expire(ctx context.Context, _ string) state.Rule[review.Review] {
	return m.supply(ctx, (*review.Review).Expire)
}

func (m *reviews) suspend(ctx context.Context, id string) (schemas.Progress, error) {
	r, err := m.change(ctx, id, func(r *review.Review, _ *review.Inputs) ([]schemas.Event, error) { return r.Suspend(), nil })
	return r.Progress(), err
}

func (m *reviews) cancel(ctx context.Context, id string) (schemas.Progress, error) {
	r, err := m.change(ctx, id, (*review.Review).Cancel)
	return r.Progress(), err
}
