package replies_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"fleet/internal/config"
	"fleet/internal/forge"
	"fleet/internal/forge/forgetest"
	"fleet/internal/forge/pull"
	"fleet/internal/forge/replies"
	"fleet/schemas"
)

const diff = "diff --git a/a.go b/a.go\nnew file mode 100644\n--- /dev/null\n+++ b/a.go\n@@ -0,0 +1,2 @@\n+x\n+y\n"

// reviewed posts two blockers and a Captain's Call, as of a time, and returns a responder with no store.
func reviewed(t *testing.T, server *forgetest.Server, finished time.Time) replies.Responder {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	forges := &pull.Forges{Config: &config.Config{Getenv: forgetest.Getenv(server.Env()...)}}
	site, ref, err := forge.ParseURL(server.PullURL)
	check(err)
	client, err := forges.At(ref.Forge, site)
	check(err)
	request, err := client.Find(t.Context(), site, ref)
	check(err)
	report := schemas.Report{
		Status: schemas.Complete, Reviewed: true, Finished: finished,
		Debate: &schemas.Debate{Call: &schemas.Call{Status: schemas.DecisionPending}, Options: []schemas.Option{{ID: "A"}}},
		Findings: []schemas.Issue{
			{ID: "K-001", Fingerprint: "one", Text: "The first", Severity: schemas.S1, Path: "a.go", Line: 1},
			{ID: "K-002", Fingerprint: "two", Text: "The second", Severity: schemas.S1, Path: "a.go", Line: 2},
		},
	}
	files := []schemas.File{{Path: "a.go", Hunks: []schemas.Hunk{{NewStart: 1, Lines: []string{"+x", "+y"}}}}}
	check(client.Publish(t.Context(), ref, forge.Publication{Head: request.Head, Report: report, Files: files}))
	return replies.Responder{Forge: client, Config: forges.Config, Pull: request, Clock: clockwork.NewRealClock()}
}

func TestACommandThatIsNotClearChangesNothingAndSaysWhy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		comment, want string
		// late has the review finish after the comment, and shared puts both findings in one thread.
		inThread, late, shared bool
	}{
		{comment: "/fleet dismiss It is fine", want: "Name an open finding"},
		{comment: "/fleet dismiss", inThread: true, want: "Say why"},
		{comment: "/fleet dismiss It is fine", inThread: true, shared: true, want: "several open findings"},
		{comment: "/fleet dismiss K-001 It is fine", late: true, want: "ids may have changed"},
		{comment: "/fleet decide 1", late: true, want: "options may have changed"},
		{comment: "/fleet decide review-20260101-000000-other", want: "from 1 to 1"},
		{comment: "/fleet Why?", inThread: true, want: "no model"},
		{comment: "/fleet Why?", want: "in a finding's thread"},
	} {
		server, finished := forgetest.NewGitLab(t, diff), time.Now().Add(-time.Minute)
		if c.late {
			finished = finished.Add(time.Hour)
		}
		responder := reviewed(t, server, finished)
		before := server.Record()
		var thread *forgetest.Comment
		if c.inThread {
			thread = &before.Inline[0]
		}
		if c.shared {
			server.Say(forgetest.Login, thread, before.Inline[1].Body)
		}
		server.Say(forgetest.Maintainer, thread, c.comment)
		for _, want := range []int{1, 0} {
			if answered, err := responder.Respond(t.Context()); answered != want || err != nil {
				t.Fatalf("%q: %d answers, %v", c.comment, answered, err)
			}
		}
		after := server.Record()
		comments := after.Comments
		if c.inThread {
			comments = after.Inline
		}
		if answer := comments[len(comments)-1].Body; !strings.Contains(answer, c.want) || after.Comments[0] != before.Comments[0] || len(after.Statuses) != 1 {
			t.Errorf("%q: got %q and %d statuses", c.comment, answer, len(after.Statuses))
		}
	}
}
