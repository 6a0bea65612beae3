package config

// Operations holds the keys about an external bus, logs and metrics.
type Operations struct{}
