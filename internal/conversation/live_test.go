//go:build live

package conversation_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"fleet/internal/config"
	"fleet/internal/model"
)

// TestLiveServerReusesThePrefix needs a llama.cpp server, with its /v1 URL in LLAMACPP_BASE_URL.
func TestLiveServerReusesThePrefix(t *testing.T) {
	setting := config.Provider{BaseURL: os.Getenv("LLAMACPP_BASE_URL"), ContextTokens: 8192, MaxOutputTokens: 400}
	if setting.BaseURL == "" {
		t.Fatal("set LLAMACPP_BASE_URL")
	}
	for _, provider := range []string{"llamacpp", "openai"} {
		f := start(t, nil)
		var err error
		if f.models, err = model.NewRegistry(map[string]config.Provider{provider: setting}, func(string) string { return "" }); err != nil {
			t.Fatal(err)
		}
		f.Models, f.MaxTurns = []string{provider + "/local"}, 2
		f.System = fmt.Sprintf("Review %d. You review code, and report one finding at most, in a few words.", time.Now().UnixNano())
		f.Shared = "user.go:\nfunc find(db *sql.DB, name string) {\n\tdb.Query(\"SELECT * FROM users WHERE name = '\" + name + \"'\")\n}"
		for i, brief := range []string{"Look for security holes.", "Look for ignored errors."} {
			f.Brief = brief
			began := time.Now()
			result, err := f.run()
			t.Logf("%s, %q: %+v in %s", provider, brief, result, time.Since(began).Round(time.Second))
			if err != nil {
				t.Error(err)
			}
			if usage := result.Usage; usage.Estimated || i > 0 && usage.Cached < usage.Input/2 {
				t.Errorf("the server reported no reuse: %+v", usage)
			}
		}
	}
}
