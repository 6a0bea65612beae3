package action_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"fleet/internal/config"
	"fleet/internal/orders/action"
	"fleet/internal/target/git"
	"fleet/internal/target/git/gittest"
	"fleet/schemas"
)

var token = "gh" + "p_" + "Zx8Kq2Lm9Np4Rs7Tv1Wy5Bc3Df6Gh0JkA1bC"

func TestAToolIsBoundedAndMasked(t *testing.T) {
	t.Parallel()
	env := map[string]string{"PATH": os.Getenv("PATH"), "GIVEN": "plain words as a key", "WITHHELD": "model key"}
	for script, want := range map[string]string{
		"cat":                                              `{"in":1}`,
		`printf '\357\273\277{"n": 1}\r\n'`:                `{"n":1}`,
		"echo $GIVEN $WITHHELD":                            `"REDACTED"`,
		`echo '{"n":1,"t":"` + token + `"}'`:               `{"n":1,"t":"REDACTED"}`,
		"echo " + token + " >&2; exit 3":                   "exit status 3: REDACTED",
		"yes | head -c 100000":                             "more than the limit of 64 KiB",
		"seq 50000 >&2; echo 'no space left' >&2; exit 1":  "50000 no space left",
		"echo 'cannot log in'; seq 500 >&2; exit 1":        "cannot log in",
		`printf '\033[31m接続できません\033[0m' >&2; exit 1`:      "exit status 1: 接続できません",
		"yes 削除しました | tr -d '\\n' | head -c 84000; exit 1": `削除しました削除しまし\n[cut short]`,
		"sleep 600 & wait":                                 "stopped at its timeout",
	} {
		tool := config.Tool{Command: []string{"sh", "-c", script}, Env: []string{"GIVEN"}, Timeout: config.Duration{Duration: time.Minute}}
		if strings.HasPrefix(script, "sleep") {
			tool.Timeout.Duration = 50 * time.Millisecond
		}
		cfg := &config.Config{Tools: map[string]config.Tool{"t": tool}, Getenv: func(name string) string { return env[name] }}
		output, err := action.Box{Config: cfg}.Run(t.Context(), schemas.ToolRequest{Tool: "t", Input: []byte(`{"in":1}`)})
		if got := fmt.Sprint(string(output), err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", script, got, want)
		}
	}
}

func TestFetchReachesOnlyListedHosts(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	unlisted := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer unlisted.Close()
	listed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, unlisted.URL, http.StatusFound)
		}
		fmt.Fprint(w, "news ", token)
	}))
	defer listed.Close()
	var refused []string
	fetch := action.Fetch([]string{listed.Listener.Addr().String()}, func(host string) { refused = append(refused, host) })
	for address, want := range map[string]string{listed.URL: "news REDACTED", listed.URL + "/moved": "refused", unlisted.URL: "refused"} {
		if got := fmt.Sprint(fetch.Run(t.Context(), `{"url":"`+address+`"}`)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", address, got)
		}
	}
	if visits.Load() != 0 || len(refused) != 1 {
		t.Errorf("%d visits, refused %v", visits.Load(), refused)
	}
}

func TestGitShowsWhatIsNew(t *testing.T) {
	t.Parallel()
	dir := gittest.New(t, gittest.Files{"old.txt": "before\n"})
	from := dir.Commit(gittest.Files{"seen.txt": "seen\n"})
	to := dir.Commit(gittest.Files{"new.txt": "after " + token + "\n"})
	repo, err := git.Open(t.Context(), strings.TrimSpace(dir.Git("rev-parse", "--show-toplevel")))
	if err != nil {
		t.Fatal(err)
	}
	for call, want := range map[string]string{
		`{"op":"diff"}`: "+after REDACTED", `{"op":"log"}`: "new.txt", `{"op":"files","path":"old.txt"}`: "old.txt",
		`{"op":"read","path":"old.txt"}`: "before", `{"op":"push"}`: "op is one of",
	} {
		if got := fmt.Sprint(action.Git(repo, schemas.Commits{From: from, To: to}).Run(t.Context(), call)); !strings.Contains(got, want) || strings.Contains(got, "seen") {
			t.Errorf("%s: got %s", call, got)
		}
	}
}

func TestGitMasksTheMiddleOfAKey(t *testing.T) {
	t.Parallel()
	var body []string
	for range 20 {
		body = append(body, base64.StdEncoding.EncodeToString([]byte(rand.Text() + rand.Text())[:48]))
	}
	key := func(lines []string) gittest.Files {
		marker := "RSA PRIVATE " + "KEY-----\n"
		return gittest.Files{"deploy.pem": "-----BEGIN " + marker + strings.Join(lines, "\n") + "\n-----END " + marker}
	}
	dir := gittest.New(t, gittest.Files{"a": "a\n"})
	root := strings.TrimSpace(dir.Git("rev-parse", "HEAD"))
	from, to := dir.Commit(key(body)), dir.Commit(key(slices.Concat(body[:9], body[10:])))
	repo, err := git.Open(t.Context(), strings.TrimSpace(dir.Git("rev-parse", "--show-toplevel")))
	if err != nil {
		t.Fatal(err)
	}
	for want, seen := range map[string]schemas.Commits{"deploy.pem": {From: from, To: to}, "+a": {To: root}} {
		got, err := action.Git(repo, seen).Run(t.Context(), `{"op":"diff"}`)
		if !strings.Contains(got, want) || slices.ContainsFunc(body, func(line string) bool { return strings.Contains(got, line[:20]) }) {
			t.Errorf("got %s, %v", got, err)
		}
	}
}
