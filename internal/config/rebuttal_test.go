package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"fleet/internal/config"
)

func loadNodes(t *testing.T, content string) (*config.Config, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(func(name string) string {
		return map[string]string{"FLEET_HOME": dir, "FLEET_CONFIG": filepath.Join(dir, "config.toml")}[name]
	})
}

func TestANodeInheritsWhatItDoesNotSet(t *testing.T) {
	t.Parallel()
	c, err := loadNodes(t, "model='p/m'\n[repositories.app]\npath='/srv/app'\n[rebuttal]\nrepository='app'\nagent=['agent']\n[nodes.a]\n[nodes.b]\nmodel='p/own'\nagent=[]\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(c.Node("a"), c.Node("b")); got != "{p/m [p/m p/m]  /srv/app [agent] [] []} {p/own [p/own p/own]  /srv/app [] [] []}" {
		t.Fatal(got)
	}
}

func TestBadNodesNameTheirKey(t *testing.T) {
	t.Parallel()
	for content, key := range map[string]string{
		"[nodes.a]\nenv=['GITHUB_TOKEN']": "nodes.a.env", "[rebuttal]\nenv=['FLEET_SERVER']": "rebuttal.env",
		"[nodes.a]\nreviewers=['p/m']": "nodes.a.reviewers", "[nodes.'a b']": `"a b"`,
	} {
		if _, err := loadNodes(t, content); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%q: %v", content, err)
		}
	}
}
