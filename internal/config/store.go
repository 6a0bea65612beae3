package config

import "time"

// Store says how records are kept.
type Store struct {
	// Retention is how long finished reviews are kept. Zero means for ever.
	Retention Duration `toml:"retention"`
}

var defaultStore = Store{Retention: Duration{365 * 24 * time.Hour}}
