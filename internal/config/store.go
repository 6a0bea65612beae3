package config

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
)

// Store says how much is kept, and when new work is refused. A zero is no limit.
type Store struct {
	// Retention is how long finished work is kept.
	Retention Duration `toml:"retention"`
	// MaxSize bounds the store, and MaxExports the files that a server's briefer writes.
	MaxSize    Size `toml:"max_size"`
	MaxExports Size `toml:"max_exports"`
	// MinFree is the room to leave on the disk of an embedded store.
	MinFree Size `toml:"min_free"`
	// MaxQueue is the most messages that may wait for the servers.
	MaxQueue int `toml:"max_queue"`
}

var defaultStore = Store{
	Retention: Duration{365 * 24 * time.Hour}, MaxSize: 10 << 30, MaxExports: 1 << 30, MinFree: 128 << 20, MaxQueue: 100_000,
}

// Size is a number of bytes, written as in "500 MB" or "10GiB".
type Size int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(written []byte) error {
	bytes, err := humanize.ParseBytes(string(written))
	if err != nil || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as \"500MB\" or \"10GiB\"", written)
	}
	*s = Size(bytes)
	return nil
}
