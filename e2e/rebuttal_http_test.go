package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"fleet/schemas"
)

// outsider plays machines that know only the HTTP interface.
type outsider struct {
	*user
	url, token string
}

func newOutsider(u *user) (outsider, *process) {
	server, exports := u.serve()
	return outsider{u, exports["FLEET_URL"], exports["FLEET_TOKEN"]}, server
}

func (o outsider) request(status int, method, path, body string) string {
	o.t.Helper()
	request, err := http.NewRequest(method, o.url+path, strings.NewReader(body))
	o.must(err)
	request.Header.Set("Authorization", "Bearer "+o.token)
	response, err := http.DefaultClient.Do(request)
	o.must(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	o.must(err)
	equal(o.t, "status of "+string(answer), response.StatusCode, status)
	return string(answer)
}

func (o outsider) send(status int, kind, from, fields string) string {
	o.t.Helper()
	packet := strings.Replace(kind, "verdict", "local_verdict", 1)
	return o.request(status, http.MethodPost, "/message", fmt.Sprintf(
		`{"type":%q,"from":%q,"payload":{"subject":"s","body":{"protocol":"3s-lan/v1","message_type":%q,"task_id":"t1",%s}}}`, kind, from, packet, fields))
}

func (o outsider) verdict(machine string, confidence float64) string {
	o.t.Helper()
	return o.send(200, "verdict", machine, fmt.Sprintf(`"machine":%q,"branch":"feature/t1-%[1]s","summary":"Plan of %[1]s","confidence":%v`, machine, confidence))
}

func (o outsider) critiques(machines ...string) {
	o.t.Helper()
	for _, from := range machines {
		for _, of := range machines {
			if from != of {
				o.send(200, "critique", from, fmt.Sprintf(`"from":%q,"reviewing":%q,"stance":"agree"`, from, of))
			}
		}
	}
}

// inbox returns the types of a node's envelopes, and the decision among them.
func (o outsider) inbox(node string) (types string, decision schemas.ChiefDecision) {
	o.t.Helper()
	var envelopes []schemas.Envelope
	o.must(json.Unmarshal([]byte(o.request(200, http.MethodGet, "/inbox?node="+node, "")), &envelopes))
	for _, envelope := range envelopes {
		if types += envelope.Type + " "; envelope.Type == schemas.ChiefDecisionPacket {
			o.must(json.Unmarshal(envelope.Payload.Body, &decision))
		}
	}
	return strings.TrimSpace(types), decision
}

func (o outsider) holds(node, want string) schemas.ChiefDecision {
	o.t.Helper()
	types, decision := o.inbox(node)
	equal(o.t, "inbox of "+node, types, want)
	return decision
}

func TestOutsideNodesJoinABriefThatListsNone(t *testing.T) {
	o, server := newOutsider(newUser(t))
	const template = `"from":"chief","objective":"<objective here>","scope":["<dirs>"],"constraints":["<list>"],"context":"<background>","deadline_utc":"<ISO 8601>","expected_output":"verdict"`
	o.send(200, "task_brief", "chief", template)
	o.send(200, "task_brief", "chief", template)
	o.holds("mac3", "task_brief")
	o.verdict("mac1", 0.9)
	o.verdict("mac2", 0.6)
	o.holds("mac1", "task_brief")
	o.verdict("mac3", 0.5)
	server.kill()
	o, _ = newOutsider(o.user)
	o.holds("mac1", "task_brief critique_request critique_request")
	o.holds("chief", "")
	o.critiques("mac1", "mac2", "mac3")
	d := o.holds("chief", "chief_decision")
	equal(t, "decision", fmt.Sprint(d.RecommendedPlan.Branch, d.VerdictsReceived, d.CritiquesReceived, d.StrongestAlternative.Machine), "feature/t1-mac1[mac1 mac2 mac3] 6mac2")
	contains(t, o.verdict("mac4", 1), `"late":true`)
	equal(t, "after a late verdict", o.holds("chief", "chief_decision").RecommendedPlan.Machine, "mac1")
}

func TestAnAnswerGivenWithNoServerReachesTheSender(t *testing.T) {
	o, server := newOutsider(newUser(t))
	o.send(200, "task_brief", "ada", `"objective":"Pick a queue","nodes":["mac1","mac2","mac3"],"deadline_utc":"2020-01-01 10:00"`)
	o.holds("ada", "no_decision")
	contains(t, o.verdict("mac1", 0.7)+o.verdict("mac2", 0.7), `"late":true`, `"critiques"`)
	o.holds("mac3", "task_brief critique_request critique_request")
	o.critiques("mac1", "mac2")
	d := o.holds("ada", "chief_decision")
	equal(t, "waiting", fmt.Sprintf("%s %v", d.Status, d.LateVerdicts), "waiting [mac1 mac2]")
	// This returns once the decision can be answered.
	o.run(4, "rebuttal", "resume", "t1")
	server.kill()

	o.run(0, "decisions", "approve", d.Call.ID, "--option", "2")
	equal(t, "plan", decode[schemas.Rebuttal](o.run(0, "rebuttal", "show", "t1", "--format", "json")).Decision.RecommendedPlan.Machine, "mac2")
	o, _ = newOutsider(o.user)
	d = o.holds("ada", "chief_decision")
	equal(t, "answered", fmt.Sprintf("%s %s %s", d.Status, d.RecommendedPlan.Branch, d.StrongestAlternative.Machine), "decided feature/t1-mac2 mac1")
}

func TestBadPacketsAndTokensAreRefusedWithTheirCause(t *testing.T) {
	o, _ := newOutsider(newUser(t))
	const plan = `"summary":"A plan","confidence":0.5`
	contains(t, o.send(404, "verdict", "mac1", plan), "unknown task", "t1")
	o.send(200, "task_brief", "chief", `"objective":"Rotate `+leak()+`","nodes":["mac1","mac2"]`)
	contains(t, o.send(409, "task_brief", "chief", `"objective":"Another"`), "different brief")
	contains(t, o.request(400, http.MethodPost, "/message", `{"type":`), "not valid JSON")
	contains(t, o.request(413, http.MethodPost, "/message", strings.Repeat(" ", 2<<20+1)), "2 MiB")
	contains(t, o.request(400, http.MethodGet, "/inbox", ""), "node")
	contains(t, o.send(400, "critique", "mac1", `"reviewing":"mac1","stance":"agree"`), "self-critique")
	contains(t, o.send(409, "critique", "mac1", `"reviewing":"mac2","stance":"agree"`), "no verdict from mac2")
	contains(t, o.send(403, "verdict", "mac9", plan), "not among the nodes")
	o.send(200, "critique_request", "chief", `"to":"mac2","verdict_under_review":{"machine":"mac1","summary":"..."}`)
	o.holds("mac2", "task_brief critique_request")
	o.holds("mac9", "")

	mac1 := o
	mac1.token = strings.TrimSpace(o.run(0, "rebuttal", "token", "mac1").stdout.String())
	contains(t, mac1.request(200, http.MethodGet, "/inbox?node=mac1", ""), "Rotate REDACTED")
	mac1.send(200, "verdict", "mac1", plan)
	mac1.send(403, "verdict", "mac2", plan)
	mac1.send(400, "verdict", "mac1", plan+`,"machine":"mac2"`)
	mac1.send(403, "task_brief", "mac1", `"objective":"Mine"`)
	mac1.request(403, http.MethodGet, "/inbox?node=mac2", "")
	for _, mac1.token = range []string{"", strings.Replace(mac1.token, "mac1", "mac2", 1)} {
		mac1.request(401, http.MethodGet, "/inbox?node=mac2", "")
	}
	o.run(0, "rebuttal", "cancel", "t1")
	contains(t, o.send(409, "verdict", "mac2", plan), "cancelled")
	o.holds("chief", "no_decision")
}
