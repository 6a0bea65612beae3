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

	"fleet/internal/config"
	"fleet/internal/forge"
	"fleet/internal/forge/forgetest"
	"fleet/internal/forge/pull"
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
	site, ref, _ := forge.ParseURL(server.PullURL)
	forges := pull.Forges{Config: &config.Config{Getenv: forgetest.Getenv(server.Env()...)}}
	client := must(forges.At(ref.Forge, site))
	client.Wait = server.Wait
	return client, must(client.Find(t.Context(), site, ref))
}

func eachStandIn(t *testing.T, test func(t *testing.T, start func(testing.TB, string) *forgetest.Server)) {
	t.Parallel()
	t.Run("github", func(t *testing.T) { test(t, forgetest.New) })
	t.Run("gitlab", func(t *testing.T) { test(t, forgetest.NewGitLab) })
}

func TestReadingAPullRequest(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		server := start(t, diffOf(added("a.go", 3)))
		server.Set(func(s *forgetest.Settings) {
			s.Fork, s.Draft, s.Association, s.Labels = true, true, "NONE", []string{"fleet"}
		})
		server.Fail(forgetest.Fault{Method: "GET", Suffix: "/7", Status: 502})
		client, request := connect(t, server)
		if !must(client.Outsider(t.Context(), request)) || !request.Draft || !request.Open || request.Labels[0] != "fleet" || request.Base == request.Head {
			t.Errorf("got %+v", request)
		}
		if _, err := client.Content(t.Context(), request.Ref, request.Head, "gone"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing file: %v", err)
		}
		push(server)
		if _, err := client.Change(t.Context(), request); !errors.Is(err, forge.ErrSuperseded) {
			t.Errorf("after a push: %v", err)
		}
	})
}

func TestAChangeThatTheForgeListsInPartSaysSo(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		files := []schemas.File{added("huge.go", 4000)}
		for i := range 310 {
			files = append(files, added(fmt.Sprint(i), 1))
		}
		client, request := connect(t, start(t, diffOf(files...)))
		change := must(client.Change(t.Context(), request))
		if !change.Listed || change.Cut || strings.Count(change.Diff, "diff --git") != 311 || strings.Count(change.Diff, "GIT binary patch") != 1 {
			t.Errorf("listed %v, cut %v, starting %.200q", change.Listed, change.Cut, change.Diff)
		}
	})
}

func TestGitLabsDiffLimitIsNotSilent(t *testing.T) {
	t.Parallel()
	var files []schemas.File
	for i := range 1001 {
		files = append(files, added(fmt.Sprint(i), 1))
	}
	client, request := connect(t, forgetest.NewGitLab(t, diffOf(files...)))
	if !must(client.Change(t.Context(), request)).Cut {
		t.Error("a list that was cut passed for the whole change")
	}
}

func TestTheTokenDoesNotFollowARedirectElsewhere(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		server, other := start(t, ""), start(t, "")
		client, request := connect(t, server)
		server.Fail(forgetest.Fault{Method: "GET", Suffix: "/user", Status: 302, Header: map[string]string{"Location": other.APIURL + "/user"}})
		if _, err := client.Memory(t.Context(), request.Ref); forge.HTTPStatus(err) != http.StatusUnauthorized {
			t.Errorf("the other server did not find the token missing: %v", err)
		}
	})
}

func TestAWriteIsNotRedirectedAsARead(t *testing.T) {
	t.Parallel()
	server := forgetest.New(t, "")
	server.Fail(forgetest.Fault{Method: "POST", Status: http.StatusMovedPermanently, Header: map[string]string{"Location": server.APIURL + "/user"}})
	host := forge.Host{API: *must(url.Parse(server.APIURL)), Token: forgetest.Token}
	response, err := host.HTTPClient("Authorization", "Bearer ").Post(server.APIURL+"/comments", "application/json", nil)
	if err == nil {
		response.Body.Close()
	}
	if forge.HTTPStatus(err) != http.StatusMovedPermanently {
		t.Errorf("error %v", err)
	}
}

func TestWebhooks(t *testing.T) {
	eachStandIn(t, func(t *testing.T, start func(testing.TB, string) *forgetest.Server) {
		const secret = "shared"
		server := start(t, "")
		_, request := connect(t, server)
		read := pull.Webhooks[request.Forge].Read
		delivery := func(key string) *http.Request { return must(server.Webhook("/hook", "opened", []byte(key))) }
		withBody := func(body string) *http.Request {
			r := delivery(secret)
			r.Body = io.NopCloser(strings.NewReader(body))
			r.Header.Set("X-Hub-Signature-256", forgetest.Sign([]byte(body), []byte(secret)))
			return r
		}
		form := withBody("payload=" + url.QueryEscape(string(must(io.ReadAll(delivery(secret).Body)))))
		form.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		for _, r := range []*http.Request{delivery(secret), form} {
			event := must(read(r, secret))
			if diff := cmp.Diff(request.Ref, event.Pull); diff != "" || !event.Changed || event.Commented || event.Delivery == "" {
				t.Errorf("got %+v\n%s", event, diff)
			}
		}
		ping := withBody("{}")
		ping.Header.Set("X-GitHub-Event", "ping")
		ping.Header.Set("X-Gitlab-Event", "Push Hook")
		if event := must(read(ping, secret)); event.Changed || event.Commented {
			t.Errorf("got %+v", event)
		}
		unsigned := delivery(secret)
		unsigned.Header = http.Header{}
		for r, key := range map[*http.Request]string{unsigned: secret, delivery("wrong"): secret, delivery(""): ""} {
			if _, err := read(r, key); !errors.Is(err, forge.ErrSignature) {
				t.Errorf("got %v", err)
			}
		}
		for _, body := range []string{"{", `{"action":"opened","object_kind":"merge_request"}`, strings.Repeat(" ", 6<<20)} {
			if _, err := read(withBody(body), secret); err == nil {
				t.Errorf("accepted %.10q", body)
			}
		}
	})
}

func TestParseCIEvent(t *testing.T) {
	t.Parallel()
	const hub, lab = "https://github.com/a/b/pull/1", "https://gitlab.com/a/b/-/merge_requests/1"
	for payload, want := range map[string]forge.CIEvent{
		`{"pull_request":{"html_url":"` + hub + `"}}`:                                          {URL: hub},
		`{"pull_request":{"html_url":"` + hub + `"},"review":{}}`:                              {URL: hub, Commented: true},
		"\ufeff" + `{"issue":{"html_url":"` + hub + `"},"comment":{"body":"/Fleet review"}}`:   {URL: hub, Commented: true},
		`{"issue":{"html_url":"` + hub + `"},"comment":{"body":"Try /fleet review"}}`:          {URL: hub, Commented: true, Chatter: true},
		`{"issue":{"html_url":"https://github.com/a/b/issues/1"},"comment":{"body":"/fleet"}}`: {},
		`{"object_attributes":{"url":"` + lab + `"}}`:                                          {URL: lab},
		`{"merge_request":{"url":"` + lab + `"},"object_attributes":{"note":"/fleet"}}`:        {URL: lab, Commented: true},
		`{"ref":"refs/heads/main"}`:                                                            {},
	} {
		if got := must(forge.ParseCIEvent([]byte(payload))); got != want {
			t.Errorf("%s: got %+v", payload, got)
		}
	}
}
