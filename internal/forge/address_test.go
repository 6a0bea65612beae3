package forge_test

import (
	"fmt"
	"strings"
	"testing"

	"fleet/internal/forge"
	"fleet/internal/forge/forgetest"
)

func TestParseURL(t *testing.T) {
	t.Parallel()
	for address, host := range map[string]string{
		"https://GitHub.com/acme/shop/pull/7/files?w=1#diff-1": "github.com",
		"www.github.com/acme/shop/pull/7.diff":                 "github.com",
		"https://git.corp.test/acme/shop/pull/7/":              "git.corp.test",
		"https://github.com@other.test/acme/shop/pull/7":       "other.test",
		"https://github.com/acme/shop/issues/7":                "",
		"https://github.com/acme/../pull/7":                    "",
		"https://github.com/acme/shop/pull/0":                  "",
		"https://../acme/shop/pull/7":                          "",
		"7":                                                    "",
	} {
		if site, got, err := forge.ParseURL(" " + address + "\n"); site.Host != host || (err == nil) != (got == ref) || (err == nil) != (host != "") {
			t.Errorf("%q: got %q, %v, %v", address, site.Host, got, err)
		}
	}
	if _, err := forge.New(forge.Options{APIURL: "git.corp.test"}); err == nil {
		t.Error("an API URL with no scheme was accepted")
	}
}

func TestAPullRequestOnAnotherHostIsNotMistakenForOurs(t *testing.T) {
	t.Parallel()
	client, _ := connect(t, forgetest.New(t, ""))
	if _, err := client.Find(t.Context(), "https://other.test/acme/shop/pull/7"); !strings.Contains(fmt.Sprint(err), "configured GitHub host") {
		t.Errorf("got %v", err)
	}
}

func TestATokenGoesOnlyToItsKindOfHost(t *testing.T) {
	t.Parallel()
	const corp, corpAPI = "https://corp.test/a/b/pull/1", "https://corp.test/api/v3"
	for _, c := range []struct{ env, address, api, token string }{
		{"GITHUB_TOKEN=usual GH_ENTERPRISE_TOKEN=corp", "github.com/a/b/pull/1", "", "usual"},
		{"GITHUB_TOKEN=usual GH_TOKEN=first", "", "", "first"},
		{"GH_ENTERPRISE_TOKEN=corp GITHUB_API_URL=https://api.github.com", corp, "https://api.github.com", ""},
		{"GITHUB_TOKEN=usual", corp, corpAPI, ""},
		{"GITHUB_TOKEN=usual GITHUB_API_URL=" + corpAPI, "github.com/a/b/pull/1", corpAPI, "usual"},
		{"GITHUB_TOKEN=usual GH_HOST=Corp.test", corp, corpAPI, "usual"},
		{"GITHUB_TOKEN=usual GH_HOST=corp.test", "", corpAPI, "usual"},
		{"GITHUB_TOKEN=usual GH_ENTERPRISE_TOKEN=corp", corp, corpAPI, "corp"},
		{"GH_ENTERPRISE_TOKEN=corp GH_HOST=other.test", corp, corpAPI, ""},
		{"GH_ENTERPRISE_TOKEN=corp", "http://corp.test/a/b/pull/1", corpAPI, "corp"},
		{"GH_ENTERPRISE_TOKEN=corp", "http://127.0.0.1:81/a/b/pull/1", "http://127.0.0.1:81/api/v3", "corp"},
		{"GH_TOKEN=usual GH_HOST=corp.ghe.com", "", "https://api.corp.ghe.com", "usual"},
	} {
		got := forge.Locate(forge.Options{}, c.address, func(name string) string {
			_, rest, _ := strings.Cut(" "+c.env, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		if got.APIURL != c.api || got.Token != c.token {
			t.Errorf("%s, %q: got %q and %q", c.env, c.address, got.APIURL, got.Token)
		}
	}
}

func TestIsRemote(t *testing.T) {
	t.Parallel()
	client := must(forge.New(forge.Options{}))
	for remote, want := range map[string]bool{
		"https://GitHub.com/Acme/Shop/": true, "git@github.com:acme/shop.git": true, "ssh://git@github.com:22/acme/shop.git\n": true,
		"https://other.test/acme/shop": false, "https://github.com/acme/shop-two": false, "/srv/acme/shop": false, "": false,
	} {
		if client.IsRemote(ref, remote) != want {
			t.Errorf("%q: want %v", remote, want)
		}
	}
}
