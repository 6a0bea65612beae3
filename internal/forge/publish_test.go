package forge_test

import (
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
	"fleet/internal/review/history"
	"fleet/schemas"
)

func finding(name string, severity schemas.Severity, path string, line int) schemas.Issue {
	return schemas.Issue{ID: name, Text: "Problem " + name, Severity: severity, Path: path, Line: line, Fingerprint: name}
}

func publication(issues ...schemas.Issue) forge.Publication {
	return forge.Publication{
		Head: strings.Repeat("1", 40), FailOn: schemas.S1,
		Report: schemas.Report{ReviewID: "r1", Status: schemas.Complete, Reviewed: true, Findings: issues},
		Files:  []schemas.File{added("a.go", 50)},
	}
}

// remembering is a branch with a blocker of each fingerprint.
func remembering(fingerprints ...string) *history.Branch {
	branch := &history.Branch{Format: history.Format}
	for _, fingerprint := range fingerprints {
		branch.Issues = append(branch.Issues, history.Remembered{Fingerprint: fingerprint, Severity: schemas.S1})
	}
	return branch
}

// remembered returns the fingerprints that a fresh runner finds in the summary.
func remembered(t *testing.T, server *forgetest.Server) (fingerprints []string) {
	client, pull := connect(t, server)
	for _, issue := range must(client.Memory(t.Context(), pull.Ref)).Issues {
		fingerprints = append(fingerprints, issue.Fingerprint)
	}
	return fingerprints
}

func newServer(t *testing.T) *forgetest.Server { return forgetest.New(t, diffOf(added("a.go", 50))) }

func publish(t *testing.T, server *forgetest.Server, p forge.Publication) forgetest.Record {
	t.Helper()
	client, pull := connect(t, server)
	p.Head = pull.Head
	if err := client.Publish(t.Context(), pull.Ref, p); err != nil {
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

func TestALineThatTheForgeRejectsMovesToTheSummary(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		p := publication(finding("A", "S1", "huge.go", 1), finding("B", "S1", "a.go", 1))
		for i := range 150 {
			p.Files = slices.Insert(p.Files, 0, added(fmt.Sprint(i, ".go"), 1))
		}
		p.Files = append(p.Files, added("huge.go", 4000))
		record := publish(t, start(t, diffOf(p.Files...)), p)
		if len(record.Inline) != 1 || record.Inline[0].Path != "a.go" || !strings.Contains(record.Comments[0].Body, "FINDING: Problem A") {
			t.Errorf("got %+v", record)
		}
	})
}

func TestNothingIsPostedTwice(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		server := start(t, diffOf(added("a.go", 50)))
		for range 250 {
			server.Add(forgetest.Comment{Author: "someone", Body: "Hello"})
			server.Add(forgetest.Comment{Author: "someone", Body: "Hello", Path: "a.go"})
		}
		p := publication()
		for i := range 15 {
			p.Report.Findings = append(p.Report.Findings, finding(strconv.Itoa(i), "S2", "a.go", i+1))
		}
		p.Report.Findings[14].Severity = "S0"
		for _, suffix := range []string{"/reviews", "/comments", "/discussions", "/notes"} {
			server.Fail(forgetest.Fault{Method: "POST", Suffix: suffix, Status: 502, Landed: true})
		}
		publish(t, server, p)
		push(server)
		p.Report.Findings[0].Text, p.Report.Findings[0].Line = "Reworded", 30
		record := publish(t, server, p)
		if record.Reviews > 1 || len(record.Inline) != 260 || len(record.Comments) != 251 || record.Inline[250].Line != 15 {
			t.Errorf("%d reviews, %d inline, %d comments", record.Reviews, len(record.Inline), len(record.Comments))
		}
		if summary := record.Comments[250].Body; !strings.Contains(summary, "Reworded") || !strings.Contains(summary, "Commit 2222222") {
			t.Error(summary)
		}
	})
}

func TestBlockersOutliveTheRunner(t *testing.T) {
	t.Parallel()
	for _, app := range []bool{false, true} {
		server := newServer(t)
		server.Set(func(s *forgetest.Settings) { s.App = app })
		p := publication(finding("A", "S1", "a.go", 1), finding("B", "S1", "a.go", 2), finding("C", "S0", "a.go", 3))
		p.Branch = remembering("A", "B", "C")
		publish(t, server, p)
		push(server)
		publish(t, server, forge.Publication{Report: schemas.Report{Status: schemas.Failed}})
		if len(remembered(t, server)) != 3 {
			t.Fatal("a failed review lost the state")
		}
		p.Report.Fixed, p.Report.Findings, p.Branch = p.Report.Findings[:1], p.Report.Findings[1:], remembering("B", "C")
		record := publish(t, server, p)
		open, fixed, _ := strings.Cut(record.Comments[0].Body, "### Fixed")
		if len(record.Inline) != 3 || len(record.Comments) != 1 || record.Statuses[2].State != "failure" || strings.Contains(open, "Problem A") ||
			!strings.Contains(open, "Problem B") || !strings.Contains(fixed, "Problem A") || fmt.Sprint(remembered(t, server)) != "[B C]" {
			t.Errorf("got %+v", record)
		}
		// An app's token may not resolve a thread, so the label alone shows it.
		if first := record.Inline[1]; first.Resolved == app || !strings.Contains(first.Body, "**Fixed.**") {
			t.Errorf("the fixed finding's thread: %+v", first)
		}
	}
}

func TestStateCannotBeForged(t *testing.T) {
	t.Parallel()
	p := publication(finding("A", "S1", "a.go", 1))
	p.Branch = remembering("forged")
	copied := publish(t, newServer(t), p)
	marker, _, _ := strings.Cut(copied.Comments[0].Body, "\n")

	server := newServer(t)
	server.Add(forgetest.Comment{Author: forgetest.AppLogin, Body: copied.Comments[0].Body})
	server.Add(forgetest.Comment{Author: forgetest.Login, Body: "Quoting:\n" + marker})
	server.Add(forgetest.Comment{Author: "someone", Body: copied.Inline[0].Body, Path: "a.go"})
	p.Branch = nil
	p.Report.Findings = append(p.Report.Findings, schemas.Issue{Text: marker, Quote: "x\n" + marker})
	record := publish(t, server, p)
	if state := remembered(t, server); state != nil || len(record.Comments) != 3 || len(record.Inline) != 2 {
		t.Errorf("state %q, record %+v", state, record)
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
	p.Branch = remembering(noise(15_000))
	record := publish(t, server, p)
	if body := record.Comments[len(record.Comments)-1].Body; len(record.Inline) != 10 || !strings.Contains(body, "Problem 1999") || !strings.Contains(body, "don't fit") {
		t.Errorf("%d inline, summary ends %q", len(record.Inline), body[len(body)-300:])
	}
}

// noise is text that takes so many bytes when compressed.
func noise(size int) string {
	random := make([]byte, size)
	rand.Read(random)
	return fmt.Sprintf("%x", random)
}

func TestALargeMemorySpillsIntoFurtherComments(t *testing.T) {
	t.Parallel()
	server, p := newServer(t), publication()
	for _, c := range []struct{ bytes, comments int }{{110_000, 4}, {50_000, 3}, {10, 1}} {
		fingerprint := noise(c.bytes)
		p.Branch = remembering(fingerprint)
		server.Fail(forgetest.Fault{Method: "POST", Suffix: "/issues/7/comments", Status: 502, Landed: true})
		publish(t, server, p)
		// A review with no memory of its own keeps what is there.
		record := publish(t, server, publication())
		if len(record.Comments) != c.comments || remembered(t, server)[0] != fingerprint {
			t.Errorf("%d bytes: the memory differs, or %d comments are not %d", c.bytes, len(record.Comments), c.comments)
		}
	}
	client, pull := connect(t, server)
	p.Branch = remembering(strings.Repeat("x", 9<<20))
	if err := client.Publish(t.Context(), pull.Ref, p); err == nil || len(remembered(t, server)[0]) != 20 {
		t.Errorf("a memory past the limit: %v", err)
	}
}

func TestADamagedMemoryStopsReviewsUntilAPersonDeletesIt(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	server.Add(forgetest.Comment{Author: forgetest.Login, Body: "<!-- fleet:summary:v1 parts:0123456789abcdef -->"})
	publish(t, server, forge.Publication{Report: schemas.Report{Status: schemas.Rejected}})
	client, pull := connect(t, server)
	if _, err := client.Memory(t.Context(), pull.Ref); !strings.Contains(fmt.Sprint(err), "delete that comment") {
		t.Errorf("a memory whose parts were deleted gave %v", err)
	}
}

func TestAStaleReviewLeavesTheNewerOneAlone(t *testing.T) {
	t.Parallel()
	server := newServer(t)
	client, stale := connect(t, server)
	push(server)
	before := publish(t, server, publication())
	err := client.Publish(t.Context(), stale.Ref, publication(finding("A", "S1", "a.go", 1)))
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
	if err := client.Publish(t.Context(), pull.Ref, p); !errors.Is(err, forge.ErrRefused) || len(server.Record().Comments) != 0 {
		t.Errorf("got %v", err)
	}
	server.Set(func(s *forgetest.Settings) { s.ReadOnly = false })
	server.Fail(forgetest.Fault{Method: "POST", Suffix: "/reviews", Status: 403})
	err := client.Publish(t.Context(), pull.Ref, p)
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
			if err := client.Publish(t.Context(), pull.Ref, publication(finding("A", "S1", "a.go", 1))); err != nil {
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
	if err := client.Publish(t.Context(), pull.Ref, publication()); errors.Is(err, forge.ErrRefused) || !strings.Contains(fmt.Sprint(err), "rate limit lifts in") {
		t.Errorf("got %v", err)
	}
}
func TestEditsBecomeSuggestionsOnlyWhereTheyApply(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		p := publication()
		for i, edit := range []schemas.Edit{
			{Line: 2, EndLine: 4, Old: "x\nx\nx", New: "```\ny\n```"},
			{Line: 6, EndLine: 6, Old: "x"},
			{Line: 50, EndLine: 51, Old: "x\nx", New: "past the diff"},
			{Line: 8, EndLine: 8, Old: "x", New: "reordered \u202e"},
			{Line: 9, EndLine: 9, Old: "x", New: "/close"},
			{Line: 10, EndLine: 10, Old: "x", New: "folded"},
		} {
			issue := finding(strconv.Itoa(i), "S2", "a.go", edit.Line)
			issue.Edit, issue.Folded = &edit, edit.New == "folded"
			p.Report.Findings = append(p.Report.Findings, issue)
		}
		server := start(t, diffOf(p.Files...))
		record := publish(t, server, p)
		want := []string{"````suggestion\n```\ny\n```\n````", "```suggestion\n```", "- x\n+ past the diff\n```", "+ reordered \ufffd\n```", "```suggestion\n/close\n```"}
		if strings.Contains(server.PullURL, "merge_requests") {
			want[0], want[1], want[4] = "````suggestion:-2+0\n```\ny\n```\n````", "```suggestion:-0+0\n```", "+ /close\n```"
		}
		if len(record.Inline) != len(want) || record.Inline[0].Line != 4 || len(record.QuickActions) > 0 {
			t.Fatalf("got %+v", record)
		}
		for i, comment := range record.Inline {
			if !strings.HasSuffix(strings.TrimSpace(comment.Body), want[i]) {
				t.Errorf("%q does not end in %q", comment.Body, want[i])
			}
		}
	})
}

func TestAFindingThatComesBackOpensItsThreadAgain(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		open, fixed := publication(finding("A", "S1", "a.go", 1)), publication()
		fixed.Report.Fixed = open.Report.Findings
		server := start(t, diffOf(open.Files...))
		for range 120 {
			server.Add(forgetest.Comment{Author: forgetest.Author, Body: "Hello", Path: "a.go"})
		}
		first := publish(t, server, open).Inline[120]
		if closed := publish(t, server, fixed).Inline[120]; !closed.Resolved {
			t.Errorf("got %+v", closed)
		}
		if record := publish(t, server, open); len(record.Inline) != 121 || record.Inline[120] != first {
			t.Errorf("got %+v", record.Inline[120:])
		}
	})
}
