package config

// Provider is a model endpoint that the operator set up, or their changes to a preset.
type Provider struct {
	// Kind is the preset that this provider starts from. The default is the provider's own name.
	Kind    string `toml:"kind"`
	BaseURL string `toml:"base_url"`
	// APIKeyEnv names the environment variable that holds the key.
	APIKeyEnv string `toml:"api_key_env"`
	// Command is the program of a command back end.
	Command []string `toml:"command"`
	// Concurrency bounds the calls that one worker has in flight. Zero keeps the preset's bound.
	Concurrency int `toml:"concurrency"`
	// ContextTokens is the model's window. Zero keeps the preset's.
	ContextTokens int `toml:"context_tokens"`
	// MaxOutputTokens is the ceiling of one reply. Zero keeps the preset's.
	MaxOutputTokens int `toml:"max_output_tokens"`
}
