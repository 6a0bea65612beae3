package config

// Orders holds the keys about standing orders and the tools that they use.
type Orders struct{}
