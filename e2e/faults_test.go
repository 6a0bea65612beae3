package e2e_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/internal/bus"
	"fleet/internal/client"
	"fleet/internal/llm/llmtest"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// storm is a run of the fault test. The seed fixes which faults strike, in what order and for how
// long, and what the model does to each job. It cannot fix how processes interleave.
type storm struct {
	*cluster
	seed     uint64
	operator *bus.Bus
	client   *client.Client

	mu sync.Mutex
	// calls and answers count, for each review and faction, what the model was asked and would bill.
	calls, answers map[string]int
	// repeated has the ids of the events that were sent again.
	repeated sync.Map
}

const (
	// stormRounds bounds the time that the faults take, whatever the number of reviews.
	stormRounds   = 8
	stormInFlight = 128
)

var stormReview = regexp.MustCompile(`storm-\d+`)

func stormSetting(t *testing.T, name string, fallback, most int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	if err != nil || value < 1 || value > most {
		t.Fatalf("%s must be a number from 1 to %d", name, most)
	}
	return value
}

func TestFaultsLoseNothingAndRepeatNothing(t *testing.T) {
	reviews := stormSetting(t, "FLEET_FAULT_REVIEWS", 45, 10_000)
	s := &storm{seed: uint64(stormSetting(t, "FLEET_FAULT_SEED", 1, 1<<30)), calls: map[string]int{}, answers: map[string]int{}}
	s.cluster = newCluster(t, s.answer)
	s.network = &routeProxies{}
	random := rand.New(rand.NewPCG(s.seed, 0))
	var faults []stormFault
	for range min(max(1, reviews/125), stormRounds) {
		for _, i := range random.Perm(len(stormFaults)) {
			faults = append(faults, stormFaults[i])
		}
	}
	s.defineTools(len(faults))
	s.up(2).add("merger").ready()
	s.operator = s.bus("operator")
	s.client = client.New(s.operator, schemas.SharedLane)
	s.repeatMessages()
	requester := s.bus("requester").JetStream()

	ctx, cancel := context.WithCancel(t.Context())
	var work sync.WaitGroup
	defer work.Wait()
	defer cancel()
	// The test gives up when nothing has ended for a long time.
	stall := time.AfterFunc(patience, cancel)
	defer stall.Stop()
	var unfinished atomic.Int64
	begin := func(task func()) {
		unfinished.Add(1)
		work.Go(func() {
			task()
			unfinished.Add(-1)
			stall.Reset(patience)
		})
	}
	awaitFewer := func(than int64) {
		for ; unfinished.Load() >= than; s.restartExited() {
			time.Sleep(20 * time.Millisecond)
		}
	}
	decisions := make([]schemas.Decision, len(faults))
	for step := 0; step < len(faults) && ctx.Err() == nil; step++ {
		for i := step * reviews / len(faults); i < (step+1)*reviews/len(faults); i++ {
			awaitFewer(stormInFlight)
			begin(func() { s.request(ctx, requester, fmt.Sprint("storm-", i)) })
		}
		begin(func() { decisions[step] = s.runOrder(ctx, fmt.Sprint("order-", step)) })
		time.Sleep(time.Duration(100+random.IntN(700)) * time.Millisecond)
		s.strike(random, faults[step])
	}
	awaitFewer(1)
	stall.Stop()
	if ctx.Err() != nil {
		queues, err := s.client.Queues(t.Context())
		t.Fatalf("seed %d: the work never ended; queues %+v, error %v", s.seed, queues, err)
	}
	s.must(s.operator.AwaitEmpty(ctx, schemas.SharedLane))

	statuses := s.checkResults(reviews)
	lost := s.checkSpending()
	actions := s.checkActions(decisions)
	letters, err := s.client.DeadLetters(ctx, 5)
	if err != nil || len(letters) > 0 {
		t.Errorf("dead letters %+v, error %v", letters, err)
	}
	repeated := 0
	for range s.repeated.Range {
		repeated++
	}
	t.Logf("seed %d, %d faults, %d messages repeated: reviews %v, %d attempts lost, actions %v", s.seed, len(faults), repeated, statuses, lost, actions)
}

// draw gives the same number from 0 to 99 for the same words in every run with this seed.
func (s *storm) draw(words ...any) uint64 {
	hash := fnv.New64a()
	fmt.Fprintln(hash, words...)
	return rand.New(rand.NewPCG(s.seed, hash.Sum64())).Uint64N(100)
}

func (s *storm) hangs(review string) bool { return s.draw("hang", review) < 8 }

func (s *storm) answer(call llmtest.Call) llmtest.Answer {
	review, seat := stormReview.FindString(call.Prompt), seatOf(call)
	if review == "" {
		return llmtest.Answer{Text: `{"patterns":[],"suggestions":[],"approvals":[]}`}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	job := review + " " + seat
	s.calls[job]++
	switch luck := s.draw(job); {
	case seat == "ferengi" && s.hangs(review):
		return llmtest.Answer{Hang: true}
	case s.calls[job] == 1 && luck < 10:
		return llmtest.Answer{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}}
	case s.calls[job] == 1 && luck < 15:
		return llmtest.Answer{Status: http.StatusBadGateway}
	}
	s.answers[job]++
	answer := reports(forgery)
	answer.Duration = time.Duration(s.draw("time", job)) * 15 * time.Millisecond
	return answer
}

// repeatMessages queues a tenth of all work again, without the id by which the bus would drop it.
func (s *storm) repeatMessages() {
	conn := s.operator.Conn()
	for _, prefix := range []string{schemas.WorkPrefix, schemas.DirectPrefix} {
		_, err := conn.Subscribe(prefix+">", func(message *nats.Msg) {
			var event struct{ ID string }
			if json.Unmarshal(message.Data, &event) != nil || s.draw(event.ID) >= 10 {
				return
			}
			if _, again := s.repeated.LoadOrStore(event.ID, true); !again {
				queue := schemas.WorkPrefix + strings.TrimPrefix(message.Subject, prefix)
				time.AfterFunc(time.Duration(s.draw("delay", event.ID))*30*time.Millisecond, func() { _ = conn.Publish(queue, message.Data) })
			}
		})
		s.must(err)
	}
}

// stormPersist tries again until it succeeds, as a caller must who gets no answer.
func stormPersist(ctx context.Context, try func(context.Context) error) {
	for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, 5*time.Second)
		err := try(attempt)
		cancel()
		if err == nil {
			return
		}
	}
}

// request sends a review until the bus accepts it, some twice, and waits for its result.
func (s *storm) request(ctx context.Context, requester jetstream.JetStream, id string) {
	request := schemas.Request{
		ID: id, Files: []schemas.RequestFile{{Path: "hook.py", Content: hookSource + "# " + id + "\n"}},
		NoCache: true, NoVerify: true,
	}
	if s.hangs(id) {
		request.TimeoutMS = 3000
	}
	for range 1 + s.draw("twice", id)/80 {
		stormPersist(ctx, func(ctx context.Context) error {
			_, err := requester.Publish(ctx, schemas.RequestSubject, schemas.Inline(request).Inline)
			return err
		})
	}
	stormPersist(ctx, func(ctx context.Context) error {
		_, err := records.Report(ctx, s.operator, id)
		return err
	})
	if ctx.Err() != nil {
		record, err := records.Reviews(s.operator).Get(s.t.Context(), id)
		s.t.Errorf("%s has no result: %s, error %v", id, schemas.Inline(record.Ledger).Inline, err)
	}
}

// defineTools gives each order an irreversible tool that leaves a line whenever it runs.
func (s *storm) defineTools(orders int) {
	s.write(filepath.Join(s.deploy, "act.sh"), "#!/bin/sh\necho ran >>\"$1.log\"\nsleep 1\n")
	tools := "[tools.disk]\ncommand = ['echo', '{\"percent\": 95}']\nreversibility = 'reversible'\n"
	for i := range orders {
		tools += fmt.Sprintf("[tools.order-%d]\ncommand = ['./act.sh', 'order-%d']\n", i, i)
	}
	s.amend(tools)
}

// stormOrder runs the tool disk, and then asks to run the tool that has the order's id.
func stormOrder(id string) schemas.Order {
	return schemas.Order{
		ID: id, Name: id, Objective: "Keep the disk in bounds", Schedule: schemas.Schedule{Type: "trigger"}, Task: schemas.Task{Tool: "disk"},
		Authority:  schemas.Authority{Level: "supervised", AllowedTools: []string{"disk", id}},
		Escalation: schemas.OrderEscalation{MaxFailures: 5, Conditions: []schemas.Condition{{When: "output.percent > 90", Level: 3, Action: id}}},
	}
}

// runOrder runs an order that asks for its tool, has two people approve at once, and waits for the end.
func (s *storm) runOrder(ctx context.Context, id string) (decision schemas.Decision) {
	stormPersist(ctx, func(ctx context.Context) error {
		_, err := s.client.AddOrder(ctx, stormOrder(id))
		return err
	})
	var last error
	stormPersist(ctx, func(ctx context.Context) error {
		order, err := s.client.Order(ctx, id)
		switch {
		case err != nil:
		case len(order.Holds) > 0:
			decision, err = s.client.Decision(ctx, order.Holds[0])
		case order.Running == "" && (order.LastRun == nil || order.LastRun.Status == schemas.RunInterrupted):
			_, _, err = s.client.RunOrder(ctx, id)
			err = errors.Join(err, errors.New("not started"))
		default:
			err = fmt.Errorf("no decision yet: %s", schemas.Inline(order).Inline)
		}
		last = err
		return err
	})
	var approvers sync.WaitGroup
	for _, name := range []string{"first", "second"} {
		approvers.Go(func() {
			stormPersist(ctx, func(ctx context.Context) error {
				_, err := s.client.Answer(ctx, schemas.Answer{ID: decision.ID, Approve: true, Option: 1, By: name})
				if now, _ := s.client.Decision(ctx, decision.ID); now.Option > 0 {
					return nil
				}
				return cmp.Or(err, errors.New("not approved"))
			})
		})
	}
	approvers.Wait()
	decisionID := decision.ID
	stormPersist(ctx, func(ctx context.Context) error {
		if decision, last = s.client.Decision(ctx, decisionID); last == nil && !decision.Settled() {
			last = errors.New("not settled")
		}
		return last
	})
	if ctx.Err() != nil {
		s.t.Errorf("%s did not end: decision %q, error %v", id, decision.Status, last)
	}
	return decision
}
