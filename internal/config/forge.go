package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleet/schemas"
)

// Forge holds the keys about pull requests.
type Forge struct {
	GitHub GitHub `toml:"github"`
}

// GitHub says where pull requests are, and how the webhook reviews them.
type GitHub struct {
	APIURL string `toml:"api_url"`
	// Account is the token's login, for when GitHub won't say.
	Account string `toml:"account"`
	// Label is what a maintainer adds to have an outsider's pull request reviewed.
	Label string `toml:"label"`
	Mode  string `toml:"mode"`
	// FailOn is the least severity that fails the commit status. Once loaded, it is empty for never.
	FailOn schemas.Severity `toml:"fail_on"`
	// Strict counts a review with a missing faction as not reviewed. Once loaded, it is not nil.
	Strict *bool `toml:"strict"`
	// WebhookSecret comes from the environment. Without one there is no webhook.
	WebhookSecret string `toml:"-"`
}

func (c *Config) settleForge() error {
	g := &c.GitHub
	g.Label, g.Strict = cmp.Or(strings.TrimSpace(g.Label), "fleet-review"), cmp.Or(g.Strict, new(true))
	g.WebhookSecret = strings.TrimSpace(c.Getenv("FLEET_WEBHOOK_SECRET"))
	switch failOn := schemas.Severity(strings.ToUpper(string(cmp.Or(g.FailOn, schemas.S1)))); {
	case failOn == "NEVER":
		g.FailOn = ""
	case slices.Contains([]schemas.Severity{schemas.S0, schemas.S1, schemas.S2, schemas.S3}, failOn):
		g.FailOn = failOn
	default:
		return fmt.Errorf("github.fail_on: %q is not S0, S1, S2, S3 or never", g.FailOn)
	}
	return nil
}
