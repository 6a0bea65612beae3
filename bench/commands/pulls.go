package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"fleet/internal/forge/forgetest"
	"fleet/internal/llm/llmtest"
	"fleet/internal/target/git/gittest"
)

// pullRequests times what CI and the webhook do, on stand-in forges that answer at once.
func pullRequests(s *session) {
	model := llmtest.New(blockerInEachFile)
	defer model.Close()
	for _, count := range []int{1, large(500)} {
		s.pullRequest(model, "gitlab", forgetest.NewGitLab, count)
		s.pullRequest(model, "github", forgetest.New, count)
	}
}

func (s *session) pullRequest(model *llmtest.Server, forge string, start func(testing.TB, string) *forgetest.Server, count int) {
	fixtures := &fixtures{dir: s.rig.Dir}
	defer fixtures.close()
	before, after := change(count)
	site, repo := start(fixtures, ""), gittest.New(fixtures, before)
	repo.Git("checkout", "-q", "-b", "feature")
	repo.Commit(after)
	site.Push(repo)
	user, input := must(s.rig.NewUser()).WithModel(model).With(site.Env()...), forge+", "+blockersIn(count)
	check(user.Configure(fmt.Sprintf("budget = 100000000\nrepositories.shop.url = %q\n", site.Remote())))

	s.once(user, "review --pr --post", input, "review", "--pr", site.URL(), "--post")
	s.once(user, "review --pr --post, again", input, "review", "--pr", site.URL(), "--post")
	s.once(user, "reply, nothing to do", input, "reply", "--pr", site.URL())
	thread := &site.Record().Inline[0]
	said := func() int {
		record := site.Record()
		return len(slices.DeleteFunc(append(record.Inline, record.Comments...), func(c forgetest.Comment) bool { return c.Author != forgetest.Login }))
	}
	for _, comment := range []string{"/fleet Why?", "/fleet dismiss Callers pass a list"} {
		earlier := said()
		site.Say(forgetest.Maintainer, thread, comment)
		if s.once(user, "reply, to "+strings.Join(strings.Fields(comment)[:2], " "), input, "reply", "--pr", site.URL()); said() == earlier {
			check(fmt.Errorf("%q got no answer", comment))
		}
	}

	server := must(user.With("FLEET_WEBHOOK_SECRET=bench-webhook-secret").Serve(s.ctx))
	defer server.Stop()
	site.Hook(server.URL+"/webhooks/"+forge, "bench-webhook-secret")
	s.requests(1, server.Usage, "webhook, from a question to its answer", input, func() {
		earlier := said()
		site.Say(forgetest.Maintainer, thread, "/fleet And who calls it?")
		for deadline := time.Now().Add(time.Minute); said() == earlier; time.Sleep(5 * time.Millisecond) {
			if time.Now().After(deadline) {
				check(fmt.Errorf("the webhook of %s gave no answer in a minute", forge))
			}
		}
	})
}

// fixtures is as much of a test as the stand-in forges and their repositories use.
type fixtures struct {
	testing.TB
	dir      string
	cleanups []func()
}

func (*fixtures) Helper()                           {}
func (*fixtures) Fatal(args ...any)                 { check(fmt.Errorf("%s", fmt.Sprint(args...))) }
func (*fixtures) Fatalf(format string, args ...any) { check(fmt.Errorf(format, args...)) }
func (f *fixtures) TempDir() string                 { return must(os.MkdirTemp(f.dir, "fixture")) }
func (f *fixtures) Cleanup(cleanup func())          { f.cleanups = append(f.cleanups, cleanup) }

func (f *fixtures) close() {
	for _, cleanup := range slices.Backward(f.cleanups) {
		cleanup()
	}
}
