package forge_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"fleet/internal/forge"
	"fleet/internal/forge/forgetest"
	"fleet/schemas"
)

func finding(name string, severity schemas.Severity, path string, line int) schemas.Issue {
	return schemas.Issue{ID: name, Text: "Problem " + name, Severity: severity, Path: path, Line: line, Fingerprint: name}
}

func publication(issues ...schemas.Issue) forge.Publication {
	return forge.Publication{
		Report: schemas.Report{ReviewID: "r1", Status: schemas.Complete, Reviewed: true, Findings: issues},
		Files:  []schemas.File{added("a.go", 50)}, Threshold: schemas.S1,
	}
}

func newServer(t *testing.T) *forgetest.Server { return forgetest.New(t, diffOf(added("a.go", 50))) }

func publish(t *testing.T, server *forgetest.Server, p forge.Publication) forgetest.Record {
	t.Helper()
	client, pull := connect(t, server)
	if err := client.Publish(t.Context(), pull, p); err != nil {
		t.Fatal(err)
	}
	return server.Record()
}

func push(server *forgetest.Server) {
	server.Set(func(s *forgetest.Settings) { s.Head = strings.Repeat("2", 40) })
}

func TestOnlyPlacesInTheDiffGetInlineComments(t *testing.T) {
	t.Parallel()
	file := schemas.File{Path: "b.go", Hunks: []schemas.Hunk{
		{OldStart: 1, NewStart: 1, Lines: []string{" a", "-check()", "+b", "+c", " d"}},
		{OldStart: 5, NewStart: 6, Lines: []string{" f", "+g", " h", " i", " j", " far"}},
	}}
	p := publication(finding("range", "S1", "b.go", 2), finding("removed", "S1", "b.go", 3), finding("across", "S1", "b.go", 4),
		finding("far", "S1", "b.go", 11), finding("elsewhere", "S1", "c.go", 1), finding("general", "S1", "", 0), finding("invented", "S1", "b.go", 2))
	issues := p.Report.Findings
	issues[0].Quote, issues[2].Quote, issues[6].Anchor = "b\nc", "d\ne\nf", schemas.Unanchored
	issues[1].Quote, issues[1].Anchor = "check()", schemas.AnchoredRemoved
	p.Files = []schemas.File{file}
	record := publish(t, forgetest.New(t, diffOf(file)), p)

	var places []string
	for _, c := range record.Inline {
		places = append(places, fmt.Sprint(c.Side, c.StartLine, c.Line))
	}
	if diff := cmp.Diff([]string{"RIGHT2 3", "LEFT0 2"}, places); diff != "" || record.Reviews != 1 {
		t.Errorf("%d reviews\n%s", record.Reviews, diff)
	}
	for i, issue := range issues {
		if inSummary := strings.Contains(record.Comments[0].Body, "FINDING: "+issue.Text); inSummary != (i >= 2) {
			t.Errorf("%s in the summary: %v", issue.ID, inSummary)
		}
	}
}

func TestAnAnchorThatGitHubRejectsMovesToTheSummary(t *testing.T) {
	t.Parallel()
	p := publication(finding("A", "S1", "huge.go", 1), finding("B", "S1", "a.go", 1))
	for i := range 150 {
		p.Files = slices.Insert(p.Files, 0, added(fmt.Sprint(i, ".go"), 1))
	}
	p.Files = append(p.Files, added("huge.go", 4000))
	record := publish(t, forgetest.New(t, diffOf(p.Files...)), p)
	if len(record.Inline) != 1 || record.Inline[0].Path != "a.go" || !strings.Contains(record.Comments[0].Body, "FINDING: Problem A") {
		t.Errorf("got %+v", record)
	}
}

func TestNothingIsPostedTwice(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	for range 250 {
		server.Add(forgetest.Comment{Author: "someone", Body: "Hello"})
		server.Add(forgetest.Comment{Author: "someone", Body: "Hello", Path: "a.go"})
	}
	p := publication()
	for i := range 15 {
		p.Report.Findings = append(p.Report.Findings, finding(strconv.Itoa(i), "S2", "a.go", i+1))
	}
	p.Report.Findings[14].Severity = "S0"
	server.Fail(forgetest.Fault{Method: "POST", Suffix: "/reviews", Status: 502, Landed: true},
		forgetest.Fault{Method: "POST", Suffix: "/comments", Status: 502, Landed: true})
	publish(t, server, p)
	push(server)
	p.Report.Findings[0].Text, p.Report.Findings[0].Line = "Reworded", 30
	record := publish(t, server, p)
	if record.Reviews != 1 || len(record.Inline) != 260 || len(record.Comments) != 251 || record.Inline[250].Line != 15 {
		t.Errorf("%d reviews, %d inline, %d comments", record.Reviews, len(record.Inline), len(record.Comments))
	}
	if summary := record.Comments[250].Body; !strings.Contains(summary, "Reworded") || !strings.Contains(summary, "Commit 2222222") {
		t.Error(summary)
	}
}

func TestBlockersOutliveTheRunner(t *testing.T) {
	t.Parallel()
	for _, app := range []bool{false, true} {
		server := newServer(t)
		server.Set(func(s *forgetest.Settings) { s.App = app })
		p := publication(finding("A", "S1", "a.go", 1), finding("B", "S1", "a.go", 2), finding("C", "S0", "a.go", 3))
		p.State = []byte("A B C")
		publish(t, server, p)
		push(server)
		publish(t, server, forge.Publication{Report: schemas.Report{Status: schemas.Failed}})
		if client, _ := connect(t, server); string(must(client.State(t.Context(), ref))) != "A B C" {
			t.Fatal("a failed review lost the state")
		}
		p.Report.Fixed, p.Report.Findings, p.State = p.Report.Findings[:1], p.Report.Findings[1:], []byte("B C")
		record := publish(t, server, p)
		client, _ := connect(t, server)
		open, fixed, _ := strings.Cut(record.Comments[0].Body, "### Fixed")
		if len(record.Inline) != 3 || len(record.Comments) != 1 || record.Statuses[2].State != "failure" || strings.Contains(open, "Problem A") ||
			!strings.Contains(open, "Problem B") || !strings.Contains(fixed, "Problem A") || string(must(client.State(t.Context(), ref))) != "B C" {
			t.Errorf("got %+v", record)
		}
	}
}

func TestStateCannotBeForged(t *testing.T) {
	t.Parallel()
	p := publication(finding("A", "S1", "a.go", 1))
	p.State = []byte("forged")
	copied := publish(t, newServer(t), p)
	marker, _, _ := strings.Cut(copied.Comments[0].Body, "\n")

	server := newServer(t)
	server.Add(forgetest.Comment{Author: forgetest.AppLogin, Body: copied.Comments[0].Body})
	server.Add(forgetest.Comment{Author: forgetest.Login, Body: "Quoting:\n" + marker})
	server.Add(forgetest.Comment{Author: "someone", Body: copied.Inline[0].Body, Path: "a.go"})
	p.State = nil
	p.Report.Findings = append(p.Report.Findings, schemas.Issue{Text: marker, Quote: "x\n" + marker})
	record := publish(t, server, p)
	client, _ := connect(t, server)
	if state := must(client.State(t.Context(), ref)); state != nil || len(record.Comments) != 3 || len(record.Inline) != 2 {
		t.Errorf("state %q, record %+v", state, record)
	}
}

func TestAnUnknownAccountTrustsNothing(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	server.Set(func(s *forgetest.Settings) { s.App = true })
	p := publication()
	p.State = []byte("kept")
	publish(t, server, p)
	for account, want := range map[string]string{"": "", forgetest.AppLogin: "kept"} {
		server.Fail(forgetest.Fault{Method: "POST", Suffix: "/graphql", Status: 403})
		state, err := must(forge.New(forge.Options{APIURL: server.APIURL, Token: forgetest.Token, Account: account})).State(t.Context(), ref)
		if string(state) != want || (err == nil) != (want != "") {
			t.Errorf("as %q: %q, %v", account, state, err)
		}
	}
}

func TestStatusTellsTheOutcomesApart(t *testing.T) {
	t.Parallel()
	missing := []schemas.FactionReport{{ID: "a", Status: schemas.FactionFailed}}
	for _, c := range []struct {
		change func(*forge.Publication)
		want   string
	}{
		{func(*forge.Publication) {}, "failure Fails at S1"},
		{func(p *forge.Publication) { p.Threshold = "S0" }, "success Passed"},
		{func(p *forge.Publication) { p.Threshold = "" }, "success Passed"},
		{func(p *forge.Publication) { p.Report.Findings[0].Anchor = schemas.Unanchored }, "success Passed"},
		{func(p *forge.Publication) { p.Report.Findings, p.Report.Factions = nil, missing }, "success Passed with a faction missing"},
		{func(p *forge.Publication) { p.Strict, p.Report.Factions = true, missing }, "error NOT REVIEWED"},
		{func(p *forge.Publication) { p.Report.Status, p.Report.Reviewed = schemas.Incomplete, false }, "error NOT REVIEWED"},
	} {
		p := publication(finding("A", "S1", "a.go", 1))
		c.change(&p)
		if status := publish(t, newServer(t), p).Statuses[0]; !strings.HasPrefix(status.State+" "+status.Description, c.want) || status.TargetURL == "" {
			t.Errorf("got %+v, want %s", status, c.want)
		}
	}
}

func TestHugeReviewsFitTheirComments(t *testing.T) {
	t.Parallel()
	server, p := newServer(t), publication()
	for i := range 2000 {
		p.Report.Findings = append(p.Report.Findings, finding(strconv.Itoa(i), "S2", "a.go", 1))
	}
	p.Report.Findings[0].Text = strings.Repeat("@all 界 ", 20_000)
	p.Report.Findings[1999].Severity = "S0"
	p.State = make([]byte, 29_000)
	rand.Read(p.State)
	record := publish(t, server, p)
	if body := record.Comments[0].Body; len(record.Inline) != 10 || !strings.Contains(body, "Problem 1999") || !strings.Contains(body, "don't fit") {
		t.Errorf("%d inline, summary ends %q", len(record.Inline), body[len(body)-300:])
	}
}

func TestALargeStateSpillsIntoFurtherComments(t *testing.T) {
	t.Parallel()
	server, p := newServer(t), publication()
	client, pull := connect(t, server)
	for _, c := range []struct{ bytes, comments int }{{120_000, 4}, {50_000, 3}, {10, 1}} {
		p.State = make([]byte, c.bytes)
		rand.Read(p.State)
		server.Fail(forgetest.Fault{Method: "POST", Suffix: "/issues/7/comments", Status: 502, Landed: true})
		publish(t, server, p)
		// A review with no state of its own keeps the parts.
		record := publish(t, server, publication())
		if len(record.Comments) != c.comments || !bytes.Equal(must(client.State(t.Context(), ref)), p.State) {
			t.Errorf("%d bytes: the state differs, or %d comments are not %d", c.bytes, len(record.Comments), c.comments)
		}
	}
	kept := p.State
	p.State = make([]byte, 9<<20)
	if err := client.Publish(t.Context(), pull, p); !errors.Is(err, forge.ErrTooLarge) || !bytes.Equal(must(client.State(t.Context(), ref)), kept) {
		t.Errorf("got %v", err)
	}

	server = newServer(t)
	server.Add(forgetest.Comment{Author: forgetest.Login, Body: "<!-- fleet:summary:v1 parts:0123456789abcdef -->"})
	client, _ = connect(t, server)
	if _, err := client.State(t.Context(), ref); err == nil {
		t.Error("a state whose parts were deleted passed for an empty one")
	}
}

func TestAStaleReviewLeavesTheNewerOneAlone(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	client, stale := connect(t, server)
	push(server)
	before := publish(t, server, publication())
	err := client.Publish(t.Context(), stale, publication(finding("A", "S1", "a.go", 1)))
	after := server.Record()
	if !errors.Is(err, forge.ErrSuperseded) || !slices.Equal(before.Comments, after.Comments) || after.Reviews != 0 || after.Statuses[1].Commit != stale.Head {
		t.Errorf("%v, %+v", err, after)
	}
}

func TestRacingRunnersEndWithOneSummary(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	server.Add(publish(t, server, publication()).Comments[0])
	if record := publish(t, server, publication()); len(record.Comments) != 1 {
		t.Errorf("got %+v", record.Comments)
	}
}

func TestRefusalIsTypedAndTheRestIsPosted(t *testing.T) {
	t.Parallel()
	server, p := newServer(t), publication(finding("A", "S1", "a.go", 1))
	client, pull := connect(t, server)
	server.Set(func(s *forgetest.Settings) { s.ReadOnly = true })
	if err := client.Publish(t.Context(), pull, p); !errors.Is(err, forge.ErrRefused) || len(server.Record().Comments) != 0 {
		t.Errorf("got %v", err)
	}
	server.Set(func(s *forgetest.Settings) { s.ReadOnly = false })
	server.Fail(forgetest.Fault{Method: "POST", Suffix: "/reviews", Status: 403})
	err := client.Publish(t.Context(), pull, p)
	if record := server.Record(); !errors.Is(err, forge.ErrRefused) || len(record.Statuses) != 1 || !strings.Contains(record.Comments[0].Body, "FINDING: Problem A") {
		t.Errorf("%v, %+v", err, record)
	}
}

func TestWritesAreSerialAndPaced(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	server.Set(func(s *forgetest.Settings) { s.WriteGap = time.Second })
	client, pull := connect(t, server)
	var publishers sync.WaitGroup
	for range 4 {
		publishers.Go(func() {
			if err := client.Publish(t.Context(), pull, publication(finding("A", "S1", "a.go", 1))); err != nil {
				t.Error(err)
			}
		})
	}
	publishers.Wait()
	if record := server.Record(); record.Limited != 0 || record.Reviews != 1 || len(record.Comments) != 1 {
		t.Errorf("got %+v", record)
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	t.Parallel()
	exhausted := func(reset time.Duration) map[string]string {
		return map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": fmt.Sprint(time.Now().Add(reset).Unix())}
	}
	for want, fault := range map[time.Duration]forgetest.Fault{
		3 * time.Minute:  {Status: 403, Header: map[string]string{"Retry-After": "180"}},
		10 * time.Minute: {Status: 429, Header: exhausted(10 * time.Minute)},
		time.Minute:      {Status: 403, Message: "You have exceeded a secondary rate limit."},
	} {
		server := newServer(t)
		fault.Method, fault.Suffix = "POST", "/comments"
		server.Fail(fault)
		if record := publish(t, server, publication()); len(record.Comments) != 1 || slices.Max(record.Waits).Round(time.Minute) != want {
			t.Errorf("waited %v, want %v", record.Waits, want)
		}
	}
	server := newServer(t)
	client, pull := connect(t, server)
	server.Fail(forgetest.Fault{Method: "POST", Suffix: "/comments", Status: 403, Header: exhausted(time.Hour)})
	if err := client.Publish(t.Context(), pull, publication()); errors.Is(err, forge.ErrRefused) || !strings.Contains(fmt.Sprint(err), "rate limit lifts in") {
		t.Errorf("got %v", err)
	}
}

func TestAnUndecidedDebateIsNoPass(t *testing.T) {
	t.Parallel()
	p := publication()
	p.Report.Debate = &schemas.Debate{Call: &schemas.Call{Status: schemas.DecisionPending}}
	if status := publish(t, newServer(t), p).Statuses[0]; status.State != "pending" {
		t.Errorf("got %+v", status)
	}
}
