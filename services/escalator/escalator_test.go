package escalator_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/internal/client"
	"fleet/internal/config/configtest"
	"fleet/internal/orders/order"
	"fleet/internal/store/records"
	"fleet/schemas"
	"fleet/services/escalator"
)

const lane = schemas.SharedLane

// fixture is an escalator alone on a bus, with the decision that it raised for a full disk.
type fixture struct {
	t        *testing.T
	client   *client.Client
	dir      string
	decision schemas.Decision
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stageAction(t *testing.T, script string) *fixture {
	t.Parallel()
	b, cfg := bustest.New(t), configtest.Load(t, "tools.prune.command = ['sh', 'prune.sh']")
	f := &fixture{t: t, client: client.New(b, lane), dir: filepath.Dir(cfg.File)}
	f.writeScript(script)
	judged := make(chan schemas.Judgement, 1)
	dispatcher := bus.Service{Routes: []bus.Route{{Inbox: schemas.OrdersInbox, Slots: 1, Handle: bus.ByType(map[string]bus.Handler{
		schemas.TypeOrderJudged:     bus.On(func(_ context.Context, j schemas.Judgement) error { judged <- j; return nil }),
		schemas.TypeDecisionSettled: func(context.Context, bus.Message) error { return nil },
	})}}}
	clock := clockwork.NewFakeClock()
	bustest.Serve(t, b, escalator.Decisions(b, lane, clock, cfg), escalator.Orders(b, lane, clock, cfg), dispatcher)

	_, err := records.Orders(b).Update(t.Context(), "disk", func(r *order.Record) ([]schemas.Event, error) {
		r.Order = order.WithDefaults(schemas.Order{ID: "disk", Task: schemas.Task{Tool: "measure"}, Escalation: schemas.OrderEscalation{
			Conditions: []schemas.Condition{{When: "output.percent > 90", Level: schemas.DecisionRequired, Action: "prune"}},
		}})
		r.Run = &order.Run{ID: "first", Status: schemas.RunDone, Output: []byte(`{"percent":97}`)}
		return []schemas.Event{lane.Event(schemas.JudgeInbox, schemas.TypeOrderRan, "disk", "", schemas.OrderRunID{Order: "disk", Run: "first"})}, nil
	})
	must(t, err)
	if j := <-judged; j.Level != schemas.DecisionRequired || len(j.Raised) != 1 {
		t.Fatalf("the judgement: %+v", j)
	}
	f.decision, err = f.client.LastDecision(t.Context())
	must(t, err)
	return f
}

func (f *fixture) writeScript(script string) {
	must(f.t, os.WriteFile(filepath.Join(f.dir, "prune.sh"), []byte("echo ran >> runs\n"+script), 0o600))
}

func (f *fixture) runs() int {
	content, _ := os.ReadFile(filepath.Join(f.dir, "runs"))
	return strings.Count(string(content), "ran")
}

// answer returns the audit trail once the decision is settled, or else why the answer was refused.
func (f *fixture) answer(answer schemas.Answer) (said string) {
	answer.ID = f.decision.ID
	if _, err := f.client.Answer(f.t.Context(), answer); err != nil {
		return "not accepted: " + err.Error()
	}
	d, err := f.client.AwaitDecision(f.t.Context(), answer.ID)
	must(f.t, err)
	for _, entry := range d.Audit {
		said += fmt.Sprintf("%s: %s\n", entry.Who, entry.What)
	}
	return said
}

func (f *fixture) expect(said, part string, times, runs int) {
	f.t.Helper()
	if strings.Count(said, part) != times || f.runs() != runs {
		f.t.Errorf("want %q %d times and %d runs, got %d runs and:\n%s", part, times, runs, f.runs(), said)
	}
}

func TestAnIrreversibleActionMustBeNamed(t *testing.T) {
	f := stageAction(t, "")
	f.expect(f.answer(schemas.Answer{Approve: true, By: "ada"}), "must name its option", 1, 0)
	f.expect(f.answer(schemas.Answer{Approve: true, Option: 1, By: "ada"}), "prune executed", 1, 1)
}

func TestALaterAnswerIsKeptIfItAgreesAndRefusedIfNot(t *testing.T) {
	f := stageAction(t, "")
	first, second := schemas.Answer{Approve: true, Option: 1, By: "ada"}, schemas.Answer{Approve: true, Option: 1, By: "bo", Note: "I checked the backup"}
	f.answer(first)
	f.expect(f.answer(first), "ada:", 1, 1)
	f.answer(second)
	f.expect(f.answer(second), "bo: also approved option 1, after it was decided: I checked the backup", 1, 1)
	f.expect(f.answer(schemas.Answer{Approve: true, Option: 2, By: "cy"}), "not accepted", 1, 1)
	f.expect(f.answer(schemas.Answer{By: "cy"}), "already executed: ada decided it", 1, 1)
}

func TestARejectionSaysThatItsOptionWasNotTaken(t *testing.T) {
	f := stageAction(t, "")
	f.expect(f.answer(schemas.Answer{Option: 3, By: "ada"}), "option 3 was selected, and was not taken", 1, 0)
}

func TestARefusedActionIsNeverLoggedAsStarted(t *testing.T) {
	f := stageAction(t, "")
	f.writeScript("echo more")
	trail := f.answer(schemas.Answer{Approve: true, Option: 1, By: "ada"})
	f.expect(trail, "prune refused", 1, 0)
	f.expect(trail, "started", 0, 0)
}

func TestAFailedActionKeepsItsCause(t *testing.T) {
	f := stageAction(t, "seq 9000 >&2; echo 'the volume is read-only'; exit 1")
	f.expect(f.answer(schemas.Answer{Approve: true, Option: 1, By: "ada"}), "the volume is read-only", 1, 1)
}
