package e2e_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"

	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

// events returns the data of the CloudEvents that pass on a subject.
func events[T any](u *user, conn *nats.Conn, subject string) <-chan T {
	values := make(chan T, 64)
	_, err := conn.Subscribe(subject, func(message *nats.Msg) {
		var cloud event.Event
		var value T
		if json.Unmarshal(message.Data, &cloud) != nil || cloud.Validate() != nil || cloud.DataAs(&value) != nil {
			u.t.Errorf("not a CloudEvent: %s", message.Data)
		}
		values <- value
	})
	u.must(err)
	u.must(conn.Flush())
	return values
}

func TestEveryRequestGetsOneResult(t *testing.T) {
	u, model := newUser(t).withModel(llmtest.Always(clean))
	u.run(2, "env").says("fleet serve")
	_, exports := u.serve()
	conn := u.connect(exports["NATS_URL"])
	results, dead := events[schemas.Report](u, conn, "fleet.review.result.>"), events[schemas.DeadLetter](u, conn, "fleet.dead.>")
	ask := func(body string) schemas.Report {
		u.must(conn.Publish(schemas.RequestSubject, []byte(body)))
		return receive(t, results)
	}

	contains(t, ask(`{"id":"broken","topic":`).Error, "invalid JSON")
	contains(t, ask(`{"topic":"x","mode":"full","effort":"thorough","confirm":true}`).Error, "thorough")
	contains(t, ask(`{"topic":"x","models":{"":"openai/dearer"}}`).Error, "operator")
	contains(t, ask(`{"files":[{"path":"../outside","content":"x"}]}`).Error, "outside")
	equal(t, "calls for rejected requests", len(model.Calls()), 0)

	const request = `{"id":"twice","files":[{"path":"a.rb","content":"puts 1\n"}]}`
	equal(t, "id", ask(request).ReviewID, "twice")
	u.must(conn.Publish(schemas.RequestSubject, []byte(request)))
	u.must(conn.Publish(schemas.RequestSubject, []byte(`{"id":"twice","topic":"other `+leak()+`"}`)))
	letter := receive(t, dead)
	contains(t, letter.Reason, "other content")
	equal(t, "leaked", strings.Contains(letter.Body, leak()), false)

	report := ask("--- a/x.rb\n+++ b/x.rb\n@@ -1 +1 @@\n-puts 1\n+puts 2\n")
	equal(t, "plain diff", report.Coverage[0], schemas.Coverage{Path: "x.rb", Status: schemas.FileReviewed})
	equal(t, "calls", len(model.Calls()), 6)
}

func TestCommandUsesTheServersModelOnlyWhenAskedTo(t *testing.T) {
	u := newUser(t)
	operator, servers := u.withModel(llmtest.Always(clean))
	_, exports := operator.serve()
	visitor, own := u.withModel(llmtest.Always(clean))
	visitor.review(0, "--topic", "mine")
	visitor.with("FLEET_SERVER="+exports["NATS_URL"], "FLEET_HOME="+t.TempDir()).review(0, "--topic", "theirs")
	equal(t, "calls", fmt.Sprint(len(own.Calls()), len(servers.Calls())), "3 3")
	contains(t, servers.Calls()[0].Prompt, "theirs")
}

func TestInterruptStopsTheServersSpending(t *testing.T) {
	script, hung := hangingOn("klingon")
	u, _ := newUser(t).withModel(script)
	_, exports := u.serve()
	p := u.with("FLEET_SERVER="+exports["NATS_URL"]).start("review", "--topic", "caching")
	call := receive(t, hung)
	p.signal(syscall.SIGINT).exits(130)
	receive(t, call.Gone)
}

func TestKilledServerRepeatsOnlyTheLostJob(t *testing.T) {
	var hangs atomic.Bool
	hangs.Store(true)
	u, model := newUser(t).withModel(func(call llmtest.Call) llmtest.Answer {
		return llmtest.Answer{Text: clean, Hang: seatOf(call) == "klingon" && hangs.Load()}
	})
	server, exports := u.serve()
	p := u.with("FLEET_SERVER="+exports["NATS_URL"]).start("review", "--topic", "caching", "--no-cache", "--strict")
	p.says("federation: complete").says("ferengi: complete").says("klingon: running")
	server.kill()
	hangs.Store(false)
	u.serve()
	p.exits(0)
	equal(t, "calls", fmt.Sprint(seatsCalled(model)), "map[federation:1 ferengi:1 klingon:2]")
}

func TestDeadlineSurvivesARestart(t *testing.T) {
	script, _ := hangingOn("klingon")
	u, _ := newUser(t).withModel(script)
	server, exports := u.serve("--timeout", "4s")
	p := u.with("FLEET_SERVER="+exports["NATS_URL"]).start("review", "--topic", "caching", "--format", "json")
	p.says("federation: complete").says("ferengi: complete").says("klingon: running")
	server.kill()
	// With no worker, only the stored deadline can end the job.
	u.serve("merger")
	contains(t, factionIn(decode[schemas.Report](p.exits(0)), "klingon").Error, "timed out")
}

func TestDebateTakesNoAnswerFromAnExpiredOne(t *testing.T) {
	u, _ := newUser(t).withModel(llmtest.Always(clean))
	_, exports := u.serve("--effort", "thorough")
	consoleRaise(u, exports, "review-d1")
	orderAwait(t, func() bool { return strings.Contains(u.run(0, "decisions", "list").stdout.String(), "review-d1") })
	conn := u.connect(exports["NATS_URL"])
	results := events[schemas.Report](u, conn, schemas.ResultSubject("d1"))
	u.must(conn.Publish(schemas.RequestSubject, []byte(`{"id":"d1","mode":"debate","topic":"caching","confirm":true}`)))
	contains(t, receive(t, results).Error, "earlier debate")
}

func TestAFactionWhoseWorkerDiedIsNotShownAsRunning(t *testing.T) {
	script, _ := hangingOn("klingon")
	u, _ := newUser(t).withModel(script)
	_, exports := u.serve("dispatcher", "merger", "briefer")
	remote := u.with("FLEET_SERVER=" + exports["NATS_URL"])
	worker := remote.start("serve", "faction-worker")
	remote.start("review", "--topic", "caching").says("federation: complete").says("ferengi: complete").says("klingon: running")
	klingon := regexp.MustCompile(`klingon +(\w+)`)
	equal(t, "with its worker", klingon.FindStringSubmatch(remote.run(0, "show", "last").stdout.String())[1], "running")
	worker.kill()
	equal(t, "with none", klingon.FindStringSubmatch(remote.run(0, "show", "last").says("with no worker").stdout.String())[1], "pending")
}
