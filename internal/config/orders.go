package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fleet/schemas"
)

// Orders holds the keys about standing orders and the tools that they use.
type Orders struct {
	Tools      map[string]Tool `toml:"tools"`
	Fetch      Fetch           `toml:"fetch"`
	Supervisor Supervisor      `toml:"supervisor"`
}

// How far a tool's work can be undone.
const (
	Reversible   = "reversible"
	Conditional  = "conditional"
	Irreversible = "irreversible"
)

// Tool is a program that orders may name.
type Tool struct {
	Command []string `toml:"command"`
	// Description tells an agent what the tool does, and what input it takes.
	Description string `toml:"description"`
	// Reversibility is irreversible by default.
	Reversibility string `toml:"reversibility"`
	// Preauthorised is the operator's approval in advance.
	Preauthorised bool `toml:"preauthorised"`
	// Env names the variables that the tool gets, beyond the few that every tool does.
	Env []string `toml:"env"`
	// Timeout is five minutes by default.
	Timeout Duration `toml:"timeout"`
	// Dir is where it runs: the config file's folder.
	Dir string `toml:"-"`
}

// Fetch bounds the built-in fetch tool.
type Fetch struct {
	// Hosts are the only ones that it reaches, each as HOST or HOST:PORT.
	Hosts []string `toml:"hosts"`
}

// Supervisor says when the supervisor wakes.
type Supervisor struct {
	Off bool `toml:"off"`
	// Batch is how many runs it looks across. The default is 20.
	Batch int `toml:"batch"`
}

func (c *Config) settleOrders() error {
	for name, tool := range c.Tools {
		tool.Reversibility = strings.ToLower(cmp.Or(tool.Reversibility, Irreversible))
		// Providers take no other names for the tools of a model.
		switch {
		case !schemas.ValidID(name) || len(name) > 64 || strings.Contains(name, "."):
			return fmt.Errorf("tools.%q: a name is at most 64 letters, digits, hyphens and underscores", name)
		case len(tool.Command) == 0 || tool.Command[0] == "":
			return fmt.Errorf("tools.%s.command: give the program and its arguments", name)
		case !slices.Contains([]string{Reversible, Conditional, Irreversible}, tool.Reversibility):
			return fmt.Errorf("tools.%s.reversibility: choose from reversible, conditional, irreversible", name)
		}
		c.ResolveCommand(tool.Command)
		tool.Dir, tool.Timeout.Duration = filepath.Dir(c.File), cmp.Or(tool.Timeout.Duration, 5*time.Minute)
		c.Tools[name] = tool
	}
	for _, host := range c.Fetch.Hosts {
		if host == "" || strings.ContainsAny(host, "/*@ ") {
			return fmt.Errorf("fetch.hosts: write %q as HOST or HOST:PORT", host)
		}
	}
	if c.Supervisor.Batch = cmp.Or(c.Supervisor.Batch, 20); c.Supervisor.Batch < 0 {
		return errors.New("supervisor.batch: must be a positive number of runs")
	}
	return nil
}
