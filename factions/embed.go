// Package factions embeds the built-in faction definitions.
package factions

import "embed"

// Files holds one TOML file for each built-in faction.
//
//go:embed *.toml
var Files embed.FS
