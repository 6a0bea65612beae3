package forge_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"fleet/internal/forge"
	"fleet/internal/forge/forgetest"
	"fleet/schemas"
)

var ref = forge.Ref{Owner: forgetest.Owner, Repo: forgetest.Repo, Number: forgetest.Number}

// added is a new file with so many lines.
func added(path string, lines int) schemas.File {
	return schemas.File{Path: path, Hunks: []schemas.Hunk{{NewStart: 1, Lines: strings.Fields(strings.Repeat("+x ", lines))}}}
}

func diffOf(files ...schemas.File) string {
	var diff strings.Builder
	for _, file := range files {
		fmt.Fprintf(&diff, "diff --git a/%[1]s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n", file.Path)
		for _, hunk := range file.Hunks {
			body := "\n" + strings.Join(hunk.Lines, "\n")
			fmt.Fprintf(&diff, "@@ -%d,%d +%d,%d @@%s\n", hunk.OldStart, len(hunk.Lines)-strings.Count(body, "\n+"),
				hunk.NewStart, len(hunk.Lines)-strings.Count(body, "\n-"), body)
		}
	}
	return diff.String()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connect returns a new client, as a fresh runner would have, and the pull request as it stands.
func connect(t *testing.T, server *forgetest.Server) (*forge.Client, forge.PullRequest) {
	client := must(forge.New(forge.Options{APIURL: server.APIURL, Token: forgetest.Token, Wait: server.Wait}))
	return client, must(client.Find(t.Context(), server.PullURL))
}

func TestReadingAPullRequest(t *testing.T) {
	t.Parallel()
	diff := diffOf(added("a.go", 3))
	server := forgetest.New(t, diff)
	server.Set(func(s *forgetest.Settings) {
		s.Fork, s.Draft, s.Association, s.Labels = true, true, "NONE", []string{"fleet"}
		s.Contents = map[string]map[string]string{s.Head: {"dir/é #1..go": "package a", "big": strings.Repeat("x", 2<<20)}}
	})
	server.Fail(forgetest.Fault{Method: "GET", Suffix: "/pulls/7", Status: 502})
	client, pull := connect(t, server)
	if !pull.Outsider() || !pull.Draft || !pull.Open || pull.Labels[0] != "fleet" || pull.Base == pull.Head || pull.ChangedFiles != 1 {
		t.Errorf("got %+v", pull)
	}
	if got := must(client.Diff(t.Context(), pull)); got != diff {
		t.Errorf("got %q", got)
	}
	if got := must(client.Content(t.Context(), ref, pull.Head, "dir/é #1..go")); string(got) != "package a" {
		t.Errorf("got %q", got)
	}
	for path, want := range map[string]error{"gone": fs.ErrNotExist, "big": forge.ErrTooLarge} {
		if _, err := client.Content(t.Context(), ref, pull.Head, path); !errors.Is(err, want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
	server.Set(func(s *forgetest.Settings) { s.Head = strings.Repeat("2", 40) })
	if _, err := client.Diff(t.Context(), pull); !errors.Is(err, forge.ErrSuperseded) {
		t.Errorf("after a push: %v", err)
	}
	server.Set(func(s *forgetest.Settings) { s.Diff = diffOf(added("a.go", 20_001)) })
	if _, err := client.Diff(t.Context(), pull); !errors.Is(err, forge.ErrTooLarge) {
		t.Errorf("with a huge diff: %v", err)
	}
}

func TestTheTokenDoesNotFollowARedirectElsewhere(t *testing.T) {
	t.Parallel()
	server, other := forgetest.New(t, ""), forgetest.New(t, "")
	client, _ := connect(t, server)
	server.Fail(forgetest.Fault{Method: "GET", Suffix: "/user", Status: 302, Header: map[string]string{"Location": other.APIURL + "/user"}})
	if _, err := client.State(t.Context(), ref); !strings.Contains(fmt.Sprint(err), "401") {
		t.Errorf("the other server did not find the token missing: %v", err)
	}
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	server, secret := forgetest.New(t, ""), []byte("shared")
	_, pull := connect(t, server)
	delivery := func(action string, key []byte) *http.Request { return must(server.Webhook("/hook", action, key)) }
	resign := func(r *http.Request, body string) *http.Request {
		r.Body = io.NopCloser(strings.NewReader(body))
		r.Header.Set("X-Hub-Signature-256", forgetest.Sign([]byte(body), secret))
		return r
	}
	form := delivery("opened", secret)
	form.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, request := range []*http.Request{delivery("synchronize", secret), resign(form, "payload="+url.QueryEscape(string(must(io.ReadAll(form.Body)))))} {
		event := must(forge.ParseWebhook(request, secret))
		if diff := cmp.Diff(pull, event.Pull); diff != "" || event.Action == "" || event.Delivery == "" {
			t.Errorf("got %+v\n%s", event, diff)
		}
	}
	ping := resign(delivery("", secret), "{}")
	ping.Header.Set("X-GitHub-Event", "ping")
	if event := must(forge.ParseWebhook(ping, secret)); event.Action != "" {
		t.Errorf("got %+v", event)
	}
	unsigned := delivery("opened", secret)
	unsigned.Header.Del("X-Hub-Signature-256")
	for request, key := range map[*http.Request][]byte{unsigned: secret, delivery("opened", []byte("wrong")): secret, delivery("opened", nil): nil} {
		if _, err := forge.ParseWebhook(request, key); !errors.Is(err, forge.ErrSignature) {
			t.Errorf("got %v", err)
		}
	}
	for _, body := range []string{"{", "{}", strings.Repeat(" ", 6<<20)} {
		if _, err := forge.ParseWebhook(resign(delivery("opened", secret), body), secret); err == nil {
			t.Errorf("accepted %.10q", body)
		}
	}
}
