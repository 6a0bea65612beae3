package llm

import (
	"os"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v4/shared"

	"fleet/internal/config"
)

// Once an SDK marks one of these constants as deprecated, the linter says so here.
func TestSuggestedModelsAreTheSDKs(t *testing.T) {
	t.Parallel()
	for suggested, known := range map[string]string{
		config.AnthropicModel: "anthropic/" + anthropic.ModelClaudeSonnet5_5,
		config.OpenAIModel:    "openai/" + shared.ChatModelGPT6_2Sol,
	} {
		if suggested != known {
			t.Errorf("%s is suggested, and the SDK has %s", suggested, known)
		}
	}
}

func TestComposePassesOnEveryProvidersVariables(t *testing.T) {
	t.Parallel()
	compose, err := os.ReadFile("../../compose.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, preset := range presets {
		for _, variable := range append([]string{preset.urlEnv}, preset.keyEnv...) {
			if variable != "" && !strings.Contains(string(compose), variable+": ${"+variable+":-}") {
				t.Errorf("compose.yaml does not pass on %s", variable)
			}
		}
	}
}
