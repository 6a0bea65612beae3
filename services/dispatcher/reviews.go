// Package dispatcher admits requests and plans them, and keeps the clock for standing orders.
package dispatcher

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"

	"fleet/internal/bus"
	"fleet/internal/review/history"
	"fleet/internal/review/plan"
	"fleet/internal/store/records"
	"fleet/internal/target/settings"
	"fleet/schemas"
	"fleet/services/dispatcher/internal/request"
)

const (
	// plansAtOnce bounds the targets that are held in memory to be masked and planned.
	plansAtOnce = 16
	// requestsAtOnce is higher, as a planned request mostly waits for the merger.
	requestsAtOnce = 64
)

type reviews struct {
	bus          *bus.Bus
	lane         schemas.Lane
	planner      plan.Planner
	repositories Repositories
	drafts       drafts
	planning     chan struct{}
}

// Reviews is the part of the dispatcher that admits reviews. In the shared lane it also takes the
// public requests.
func Reviews(b *bus.Bus, lane schemas.Lane, planner plan.Planner, repositories Repositories) bus.Service {
	d := &reviews{bus: b, lane: lane, planner: planner, repositories: repositories, drafts: newDrafts(), planning: make(chan struct{}, plansAtOnce)}
	service := bus.Service{
		Routes: []bus.Route{{
			Inbox: schemas.DispatcherInbox, Slots: plansAtOnce,
			Handle: bus.ByType(map[string]bus.Handler{schemas.TypeReviewSubmitted: bus.On(d.submitted)}),
		}},
		Responders: []bus.Responder{bus.Respond(schemas.EstimateReview, d.estimate)},
	}
	if lane == schemas.SharedLane {
		service.Routes = append(service.Routes, bus.Route{Inbox: bus.RawRequests, Slots: requestsAtOnce, Handle: d.requested, Redact: mask})
	}
	return service
}

// mask cleans text from outside before it is stored.
func mask(raw string) string { return request.Redact(raw) }

func digest(value any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(schemas.Inline(value).Inline))
}

// requested gives a raw request a result, whatever is wrong with it.
func (d *reviews) requested(ctx context.Context, message bus.Message) error {
	admission, rejection := d.planRequest(ctx, message)
	return d.answer(ctx, admission, rejection)
}

// planRequest turns a raw request into a masked snapshot and a plan. Even with an error, the admission has an id.
func (d *reviews) planRequest(ctx context.Context, message bus.Message) (schemas.Admission, error) {
	d.planning <- struct{}{}
	defer func() { <-d.planning }()
	req, err := request.Parse(message.Header, message.Data)
	admission := schemas.Admission{ID: req.ID, Digest: digest(req)}
	if admission.ID == "" {
		// The id must be the same at each delivery.
		admission.ID = fmt.Sprintf("%s-r%d", message.Time.UTC().Format(schemas.IDTimeLayout), message.Sequence)
	}
	if err != nil {
		admission.Digest = digest(message.Data)
		return admission, err
	}
	snap, past, err := d.repositories.read(ctx, req)
	if err != nil {
		return admission, err
	}
	admission.Mode = req.Mode
	pack := d.bus.NewPack()
	draft, err := d.plan(ctx, req.Options, &snap, past)
	if err == nil {
		draft.Snapshot, err = pack.Add(ctx, &snap)
	}
	if err == nil {
		err = admit(ctx, &admission, draft, req.Confirm, pack)
	}
	return admission, err
}

func (d *reviews) submitted(ctx context.Context, submission schemas.Submission) error {
	if !schemas.ValidID(submission.ID) {
		return bus.Poison(fmt.Errorf("review id %q: use %s", submission.ID, schemas.IDRule))
	}
	admission := schemas.Admission{ID: submission.ID, Digest: digest(submission), Mode: submission.Mode}
	for _, inbox := range submission.Notify {
		if schemas.ValidID(string(inbox)) {
			admission.Notify = append(admission.Notify, inbox)
		}
	}
	var err error
	draft, planned := d.drafts.take(submission)
	if !planned {
		draft, err = d.planSubmission(ctx, submission)
	}
	if err == nil {
		err = admit(ctx, &admission, draft, submission.Confirm, d.bus.NewPack())
	}
	return d.answer(ctx, admission, err)
}

func (d *reviews) estimate(ctx context.Context, submission schemas.Submission) (schemas.Estimate, error) {
	draft, err := d.planSubmission(ctx, submission)
	if err != nil {
		return schemas.Estimate{}, err
	}
	estimate := draft.Estimate()
	d.drafts.keep(submission, draft)
	return estimate, nil
}

func (d *reviews) planSubmission(ctx context.Context, submission schemas.Submission) (plan.Draft, error) {
	snap, err := d.bus.Load[schemas.Snapshot](ctx, submission.Snapshot)
	if err != nil {
		return plan.Draft{}, err
	}
	draft, err := d.plan(ctx, submission.Options, &snap, submission.History)
	draft.Snapshot = submission.Snapshot
	return draft, err
}

func (d *reviews) plan(ctx context.Context, options schemas.Options, snap *schemas.Snapshot, sent json.RawMessage) (plan.Draft, error) {
	shared, broken, err := history.Shared(snap)
	if err != nil {
		return plan.Draft{}, err
	}
	memory, err := records.Memory(ctx, d.bus, snap.Origin.Repository)
	if err != nil {
		return plan.Draft{}, err
	}
	draft, err := d.planner.Make(options, snap, memory.Lessons(shared))
	draft.History = sent
	if broken {
		draft.Target = settings.WithoutBroken(draft.Target, schemas.DismissalsFile)
	}
	if err != nil || snap.Origin.Repository == "" {
		return draft, err
	}
	past, err := records.Past(ctx, d.bus, snap.Origin, sent)
	if err == nil {
		err = d.planner.Continue(&draft, snap, past, append(shared, memory.Dismissals...))
	}
	return draft, err
}

// admit stores a plan with its bundles, unless it needs a confirmation that it lacks.
func admit(ctx context.Context, admission *schemas.Admission, draft plan.Draft, confirmed bool, pack *bus.Pack) (err error) {
	admission.Mode = draft.Mode
	if draft.Asks() && !confirmed {
		return fmt.Errorf("%s: %w", plan.Question(draft.Estimate()), plan.ErrUnconfirmed)
	}
	var writes errgroup.Group
	writes.SetLimit(4)
	for i, material := range draft.Material {
		writes.Go(func() (err error) {
			draft.Bundles[i].Ref, err = pack.Add(ctx, material)
			return err
		})
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	if admission.Plan, err = pack.Add(ctx, draft.Plan); err != nil {
		return err
	}
	return pack.Store(ctx)
}

// answer hands the request to the merger, which alone knows whether its id has been seen before.
func (d *reviews) answer(ctx context.Context, admission schemas.Admission, rejection error) error {
	if bus.IsTransient(ctx, rejection) {
		return rejection
	}
	if rejection != nil {
		admission.Plan, admission.Rejection = schemas.Ref{}, mask(rejection.Error())
		admission.Mode = mask(admission.Mode)
	}
	return d.bus.Publish(ctx, d.lane.Event(schemas.MergerInbox, schemas.TypeReviewAdmitted, admission.ID, admission.Digest, admission))
}
