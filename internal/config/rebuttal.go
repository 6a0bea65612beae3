package config

// Rebuttal holds the keys about rebuttals and their nodes.
type Rebuttal struct{}
