// Package config holds the operator's settings: the only source of endpoints, keys and commands.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fleet/internal/config/tomlfile"
)

// Config is the operator's file, with the environment and the defaults applied.
type Config struct {
	Review
	Orders
	Briefing
	Rebuttal
	Forge
	Operations
	// FactionsDir holds the operator's faction files. The default is `factions` beside the config file.
	FactionsDir  string                `toml:"factions_dir"`
	Providers    map[string]Provider   `toml:"providers"`
	Analyzers    map[string]Analyzer   `toml:"analyzers"`
	Repositories map[string]Repository `toml:"repositories"`
	Worker       Worker                `toml:"worker"`
	Store        Store                 `toml:"store"`

	// File is the config file, whether or not it exists. Relative paths in it start from its folder.
	File string `toml:"-"`
	// Home is the folder of the store, and Server the URL of a bus to use instead of it.
	Home   string `toml:"-"`
	Server string `toml:"-"`
	// Getenv reads the environment that the config came from.
	Getenv func(string) string `toml:"-"`
}

// Repository is a git repository that messages and orders may name.
type Repository struct {
	// Path is a checkout on this machine.
	Path string `toml:"path"`
	// URL is fetched into the store's folder when there is no Path.
	URL string `toml:"url"`
}

// Worker says what a faction worker takes on.
type Worker struct {
	// Concurrency is the most model jobs at a time. The default follows the providers' own limits.
	Concurrency int `toml:"concurrency"`
	// Factions limits the worker to these. The default is all.
	Factions []string `toml:"factions"`
	// Drain is how long running jobs get to finish at shutdown.
	Drain Duration `toml:"drain"`
}

// Duration is written as in "90s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(written []byte) (err error) {
	d.Duration, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(written), " ", "")))
	if err != nil || d.Duration < 0 {
		return fmt.Errorf("%q is not a duration such as \"90s\", \"10m\" or \"24h\"", written)
	}
	return nil
}

// Load reads the config file that the environment names, or the user's own if there is one.
func Load(getenv func(string) string) (*Config, error) {
	c := &Config{
		Budget: DefaultBudget, Timeout: Duration{DefaultTimeout}, FactionsDir: "factions",
		Worker: Worker{Drain: Duration{30 * time.Second}}, Store: defaultStore,
		Server: getenv("FLEET_SERVER"), Getenv: getenv,
	}
	userDir := func(variable, fallback string) string {
		return filepath.Join(cmp.Or(getenv(variable), filepath.Join(getenv("HOME"), fallback)), "fleet")
	}
	if getenv("FLEET_HOME")+getenv("XDG_STATE_HOME")+getenv("HOME")+c.Server == "" {
		return nil, errors.New("no folder for the store: set FLEET_HOME or HOME")
	}
	var err error
	if c.Home, err = filepath.Abs(cmp.Or(getenv("FLEET_HOME"), userDir("XDG_STATE_HOME", ".local/state"))); err != nil {
		return nil, err
	}
	named := getenv("FLEET_CONFIG")
	// With no home, the default must not fall to the working directory, which may be under review.
	if c.File, err = filepath.Abs(cmp.Or(named, filepath.Join("/", userDir("XDG_CONFIG_HOME", ".config"), "config.toml"))); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(c.File)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	if err := tomlfile.Decode(c.File, content, c); err != nil {
		return nil, err
	}
	c.Model = cmp.Or(strings.TrimSpace(getenv("FLEET_MODEL")), c.Model)
	for _, step := range settleSteps {
		if err := step(c); err != nil {
			return nil, fmt.Errorf("%s: %w", c.File, err)
		}
	}
	return c, nil
}

// settleSteps check each part of a loaded config, and resolve its paths.
var settleSteps = []func(*Config) error{
	(*Config).settlePaths, (*Config).settleReview, (*Config).settleOrders, (*Config).settleBriefing,
	(*Config).settleRebuttal, (*Config).settleForge, (*Config).settleOperations,
}

func (c *Config) settlePaths() error {
	c.FactionsDir = c.Resolve(c.FactionsDir)
	for name, repository := range c.Repositories {
		if repository.Path == "" && repository.URL == "" {
			return fmt.Errorf("repositories.%s: give a path or a url", name)
		}
		repository.Path = c.Resolve(repository.Path)
		c.Repositories[name] = repository
	}
	for _, provider := range c.Providers {
		c.ResolveCommand(provider.Command)
	}
	for _, analyzer := range c.Analyzers {
		c.ResolveCommand(analyzer.Command)
	}
	if c.Worker.Concurrency < 0 {
		return errors.New("worker.concurrency: must not be negative")
	}
	return nil
}

// Resolve makes a path from the config file absolute.
func (c *Config) Resolve(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(c.Getenv("HOME"), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.File), path)
}

// ResolveCommand resolves, in place, a program that is given as a path and not by name.
func (c *Config) ResolveCommand(command []string) {
	if len(command) > 0 && strings.Contains(command[0], "/") {
		command[0] = c.Resolve(command[0])
	}
}
