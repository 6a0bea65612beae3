package config

// Forge holds the keys about pull requests.
type Forge struct{}
