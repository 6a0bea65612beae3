package dispatcher_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/client"
	"fleet/internal/config"
	"fleet/internal/review/analyzer"
	"fleet/internal/review/faction"
	"fleet/internal/review/plan"
	"fleet/internal/target/snapshot"
	"fleet/schemas"
	"fleet/services/dispatcher"
)

// admissionDesk is the dispatcher's reviews, with the test in the merger's place.
type admissionDesk struct {
	bus      *bus.Bus
	admitted <-chan schemas.Admission
	// plans counts how often the planner has run.
	plans atomic.Int32
}

func newAdmissionDesk(t *testing.T) *admissionDesk {
	t.Parallel()
	env := map[string]string{"HOME": t.TempDir(), "FLEET_MODEL": "openai/test"}
	cfg, err := config.Load(func(name string) string { return env[name] })
	if err != nil {
		t.Fatal(err)
	}
	cfg.Effort = "thorough"
	catalog, err := faction.Load()
	if err != nil {
		t.Fatal(err)
	}
	d := &admissionDesk{bus: bustest.New(t)}
	d.admitted = bustest.Inbox[schemas.Admission](t, d.bus, schemas.MergerInbox, schemas.TypeReviewAdmitted)
	bustest.Serve(t, d.bus, dispatcher.Reviews(d.bus, schemas.SharedLane, plan.Planner{
		Settings: cfg.Review, Catalog: catalog, Owner: analyzer.Owner,
		Window:     func(string) (int, int, error) { return 100_000, 4000, nil },
		Analyzable: func(*schemas.Snapshot, []schemas.Faction) bool { d.plans.Add(1); return false },
	}, dispatcher.Repositories{}))
	return d
}

func (d *admissionDesk) request(t *testing.T, body string) schemas.Admission {
	t.Helper()
	if _, err := d.bus.JetStream().Publish(t.Context(), schemas.RequestSubject, []byte(body)); err != nil {
		t.Fatal(err)
	}
	return bustest.Receive(t, d.admitted)
}

func TestRequestIsAdmittedWithAStoredPlan(t *testing.T) {
	d := newAdmissionDesk(t)
	admission := d.request(t, `{"id":"r1","files":[{"path":"a.py","content":"total = price * count\n"}]}`)
	planned, err := d.bus.Load[schemas.Plan](t.Context(), admission.Plan)
	if err != nil || admission.ID != "r1" || len(planned.Bundles) != 1 {
		t.Fatalf("%+v, error %v", admission, err)
	}
	bundle, err := d.bus.Load[schemas.Bundle](t.Context(), planned.Bundles[0].Ref)
	if err != nil || !strings.Contains(bundle.Text, "price * count") {
		t.Errorf("bundle %q, error %v", bundle.Text, err)
	}
	if planned.Snapshot.Pack == "" || planned.Snapshot.Pack != admission.Plan.Pack {
		t.Errorf("the snapshot %+v and the plan %+v took a write each", planned.Snapshot, admission.Plan)
	}
}

func TestBadRequestIsRejectedWithItsCause(t *testing.T) {
	d := newAdmissionDesk(t)
	for body, cause := range map[string]string{
		`{"id":"broken","topic":`:                          "JSON",
		`{"id":"mode","topic":"caching","mode":"frantic"}`: "frantic",
		`{"id":"full","topic":"caching","mode":"full"}`:    "confirm",
	} {
		if admission := d.request(t, body); !strings.Contains(admission.Rejection, cause) || admission.Plan.Digest != "" {
			t.Errorf("%s: %+v", body, admission)
		}
	}
}

func TestEstimatedReviewIsPlannedOnce(t *testing.T) {
	d := newAdmissionDesk(t)
	snap, err := snapshot.FromContent("", "", []schemas.File{{Path: "a.py", Content: "total = price * count\n"}})
	if err != nil {
		t.Fatal(err)
	}
	caller := client.New(d.bus, schemas.SharedLane)
	proposal, err := caller.Propose(t.Context(), &snap, schemas.Options{Mode: "full"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	forEstimate := d.plans.Load()
	if _, err := caller.Start(t.Context(), proposal, func(schemas.Estimate) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if admission := bustest.Receive(t, d.admitted); admission.Rejection != "" || forEstimate == 0 || d.plans.Load() != forEstimate {
		t.Errorf("%+v; the planner ran %d times for the estimate, and %d in all", admission, forEstimate, d.plans.Load())
	}
}
