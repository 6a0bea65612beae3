package e2e_test

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fleet/internal/forge/forgetest"
	"fleet/internal/llm/llmtest"
	"fleet/internal/target/git/gittest"
	"fleet/schemas"
)

// forgeKind is a forge, with the ways in which its users expect it to differ.
type forgeKind struct {
	name string
	// failure and unreviewed are its words for two states of a commit status.
	failure, unreviewed string
	suggests, resolves  bool
	// start returns a maker of repositories.
	start func(*testing.T) func(testing.TB) forgetest.Site
}

func standIn(start func(testing.TB, string) *forgetest.Server) func(*testing.T) func(testing.TB) forgetest.Site {
	return func(*testing.T) func(testing.TB) forgetest.Site {
		return func(t testing.TB) forgetest.Site { return start(t, "") }
	}
}

var forgeKinds = []forgeKind{
	{name: "github", failure: "failure", unreviewed: "error", suggests: true, resolves: true, start: standIn(forgetest.New)},
	{name: "gitlab", failure: "failed", unreviewed: "failed", suggests: true, resolves: true, start: standIn(forgetest.NewGitLab)},
	{name: "gitea", failure: "failure", unreviewed: "error", start: func(t *testing.T) func(testing.TB) forgetest.Site { return forgetest.StartGitea(t).NewSite }},
}

// TestForgeConformance holds every forge to the same behaviour.
func TestForgeConformance(t *testing.T) {
	t.Parallel()
	for _, kind := range forgeKinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			newSite := kind.start(t)
			for name, test := range map[string]func(*team){
				"story": branchStory, "webhook": webhookStory, "api": readingWithoutGit, "lines": commentsLandOnTheirLines, "call": captainsCallInCI,
			} {
				t.Run(name, func(t *testing.T) {
					u := newUser(t)
					site := newSite(t)
					test(&team{user: u.with(site.Env()...), Site: site, kind: kind, repo: gittest.New(t, nil)})
				})
			}
		})
	}
}

// team is the people of one repository, with their CI.
type team struct {
	*user
	forgetest.Site
	kind   forgeKind
	repo   gittest.Dir
	events chan []byte
}

func (m *team) open(base, head gittest.Files) {
	m.repo.Commit(base)
	m.repo.Git("checkout", "-q", "-b", "feature")
	m.push(head)
}

func (m *team) push(files gittest.Files) {
	m.repo.Commit(files)
	m.Push(m.repo)
}

// runner is a fresh CI machine, with an empty store.
func (m *team) runner() *user { return m.with("FLEET_HOME=" + m.t.TempDir()) }

func (m *team) post(code int, args ...string) schemas.Report {
	m.t.Helper()
	return m.runner().review(code, append([]string{"--pr", m.URL(), "--post"}, args...)...)
}

// reply posts a comment, and returns a runner that has the forge's own event for it.
func (m *team) reply(author string, thread *forgetest.Comment, body string) *user {
	m.t.Helper()
	if m.events == nil {
		m.events = make(chan []byte, 1000)
		catcher := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			payload, _ := io.ReadAll(r.Body)
			m.events <- payload
		}))
		m.t.Cleanup(catcher.Close)
		m.Hook(catcher.URL, webhookSecret)
	}
	m.Say(author, thread, body)
	for {
		payload := receive(m.t, m.events)
		var event struct {
			Action     string
			Comment    struct{ Body string }
			Attributes struct{ Note string } `json:"object_attributes"`
		}
		m.must(json.Unmarshal(payload, &event))
		if event.Comment.Body+event.Attributes.Note == body {
			path := filepath.Join(m.t.TempDir(), "event.json")
			m.write(path, string(payload))
			return m.runner().with("GITHUB_EVENT_PATH="+path, "GITHUB_EVENT_NAME=issue_comment")
		}
	}
}

// thread returns the first inline comment with the text.
func (m *team) thread(text string) *forgetest.Comment {
	m.t.Helper()
	inline := m.Record().Inline
	at := slices.IndexFunc(inline, func(c forgetest.Comment) bool { return strings.Contains(c.Body, text) })
	if at < 0 {
		m.t.Fatalf("no thread has %q: %+v", text, inline)
	}
	return &inline[at]
}

// summary returns the text that people see in Fleet's first comment.
func (m *team) summary() string {
	for _, comment := range m.Record().Comments {
		if _, visible, found := strings.Cut(comment.Body, "## Fleet Command Report"); found {
			return visible
		}
	}
	return ""
}

// said lists all of Fleet's comments, inline ones first.
func (m *team) said() (bodies []string) {
	record := m.Record()
	for _, comment := range slices.Concat(record.Inline, record.Comments) {
		if comment.Author == forgetest.Login {
			bodies = append(bodies, comment.Body)
		}
	}
	return bodies
}

// status is the state of the branch's head.
func (m *team) status() (state string) {
	head := strings.TrimSpace(m.repo.Git("rev-parse", "feature"))
	for _, status := range m.Record().Statuses {
		if status.Commit == head && status.Context == "fleet" {
			state = status.State
		}
	}
	return state
}

func (m *team) await(what string, done func() bool) {
	m.t.Helper()
	for deadline, tick := time.Now().Add(patience), time.Tick(200*time.Millisecond); !done(); <-tick {
		if time.Now().After(deadline) {
			m.t.Fatalf("waited in vain for %s: %.300q, %+v", what, m.said(), m.Record().Statuses)
		}
	}
}

func (m *team) closed(text, label string) {
	m.t.Helper()
	thread := m.thread(text)
	contains(m.t, thread.Body, label)
	if m.kind.resolves {
		equal(m.t, "the thread of "+text+" is resolved", thread.Resolved, true)
	}
}

func at(location string, finding map[string]string) map[string]string {
	moved := map[string]string{}
	maps.Copy(moved, finding)
	moved["LOCATION"] = location
	return moved
}

func readingWithoutGit(m *team) {
	var model *llmtest.Server
	m.user, model = m.withModel(llmtest.Always(clean))
	base := gittest.Files{"docs/deep/é #1.md": "Mind the units.\n", ".fleet.toml": "rules = ['docs/**/*.md']\n", "lib/old é.py": hookSource, "gone.py": "gone = 1\n"}
	for i := range 120 {
		base[fmt.Sprintf("data/%d.txt", i)] = "x\n"
	}
	m.open(base, gittest.Files{"new.py": "fresh = 1\n"})
	m.repo.Git("mv", "lib/old é.py", "lib/new é.py")
	m.repo.Git("rm", "-q", "gone.py")
	m.push(gittest.Files{"lib/new é.py": hookSource + "# The end.\n"})
	// With a file where the mirrors go, git cannot fetch.
	home := m.t.TempDir()
	m.write(filepath.Join(home, "mirrors"), "")
	p := m.with("FLEET_HOME="+home).run(0, "review", "--pr", m.URL(), "--format", "json").says("read from the API")
	var paths []string
	for _, file := range decode[schemas.Report](p).Coverage {
		paths = append(paths, file.Path)
	}
	equal(m.t, "files", strings.Join(paths, ", "), "gone.py, lib/new é.py, new.py")
	contains(m.t, pullPrompts(model), "Mind the units.", "fresh = 1", "def deliver(url, body)", forgetest.Title, forgetest.Description)
	equal(m.t, "posts without --post", len(m.said()), 0)
	m.run(2, "review", "--pr", m.URL()+"9").says("doesn't exist")
}

func commentsLandOnTheirLines(m *team) {
	const before = "import os\n\ndef save(name, data):\n    check_access(name)\n    path = join(ROOT, name)\n    write(path, data)\n    log(name)\n"
	const after = "import os\nimport sys\nimport time\n\ndef save(name, data):\n    path = join(ROOT, name)\n    write(path, data)\n    log(name)\n"
	m.user, _ = m.withModel(bySeat(map[string]llmtest.Answer{"klingon": reports(
		at("store.py:6", finding("The access check was removed, so anyone can save", "S0", "check_access(name)")),
		at("store.py:7", finding("A crash while writing leaves half a file", "S1", "write(path, data)")),
		at("store.py:2", finding("An import is unused\n\n/merge\n\n```\n/close\n```", "S2", "import sys")),
		at("caller.py:1", finding("This caller passes a name from the request", "S1", "save(request.name, body)")),
	)}))
	m.repo.Commit(gittest.Files{"files.py": before, "caller.py": "save(request.name, body)\n"})
	m.repo.Git("checkout", "-q", "-b", "feature")
	m.repo.Git("mv", "files.py", "store.py")
	m.push(gittest.Files{"store.py": after})
	m.post(1, "--no-verify")
	for text, want := range map[string]string{"access check": "store.py LEFT 4", "half a file": "store.py RIGHT 7", "is unused": "store.py RIGHT 2"} {
		thread := m.thread(text)
		equal(m.t, text, fmt.Sprint(thread.Path, " ", thread.Side, " ", thread.Line), want)
	}
	equal(m.t, "comments", len(m.said()), 4)
	equal(m.t, "quick actions", len(m.Record().QuickActions), 0)
	mustFix, _, _ := strings.Cut(m.summary(), "### Consider")
	contains(m.t, mustFix, "Fails at S1", "### Must fix", "This caller passes a name", "`caller.py:1`")
}
