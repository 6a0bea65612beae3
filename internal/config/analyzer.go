package config

// Analyzer is an operator's program that prints SARIF.
type Analyzer struct {
	Command []string `toml:"command"`
	// Files are the glob patterns of the files that it reads.
	Files []string `toml:"files"`
	// Faction reports the checks that no faction file claims.
	Faction string `toml:"faction"`
}
