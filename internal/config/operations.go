package config

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Operations holds the keys about an external bus and logs.
type Operations struct {
	Bus Bus `toml:"bus"`
	// LogFormat is text or json, for a server's log.
	LogFormat string `toml:"log_format"`
}

// Bus says how to reach the NATS servers that FLEET_SERVER names. The environment overrides each key.
type Bus struct {
	User string `toml:"user"`
	// Password comes only from the environment.
	Password string `toml:"-"`
	// Credentials is a NATS .creds file.
	Credentials string `toml:"credentials"`
	// CA, Cert and Key are PEM files: whom to trust, and this client's own certificate.
	CA   string `toml:"ca"`
	Cert string `toml:"cert"`
	Key  string `toml:"key"`
	// Replicas is the number of copies of each stream. The default is 3 on a cluster.
	Replicas int `toml:"replicas"`
}

const maxReplicas = 5

func (c *Config) settleOperations() (err error) {
	env := func(name string) string { return strings.TrimSpace(c.Getenv(name)) }
	b := &c.Bus
	b.User, b.Password = cmp.Or(env("FLEET_BUS_USER"), b.User), env("FLEET_BUS_PASSWORD")
	for name, path := range map[string]*string{"CREDENTIALS": &b.Credentials, "CA": &b.CA, "CERT": &b.Cert, "KEY": &b.Key} {
		*path = cmp.Or(env("FLEET_BUS_"+name), c.Resolve(*path))
	}
	if (b.Cert == "") != (b.Key == "") {
		return errors.New("bus.cert and bus.key (FLEET_BUS_CERT, FLEET_BUS_KEY): give both or neither")
	}
	if written := env("FLEET_BUS_REPLICAS"); written != "" {
		b.Replicas, err = strconv.Atoi(written)
	}
	if err != nil || b.Replicas < 0 || b.Replicas > maxReplicas {
		return fmt.Errorf("bus.replicas (FLEET_BUS_REPLICAS): must be a number from 1 to %d", maxReplicas)
	}
	if c.LogFormat = strings.ToLower(cmp.Or(env("FLEET_LOG_FORMAT"), c.LogFormat, "text")); c.LogFormat != "text" && c.LogFormat != "json" {
		return fmt.Errorf("log_format (FLEET_LOG_FORMAT): %q is neither text nor json", c.LogFormat)
	}
	if c.Store.MaxQueue < 0 {
		return errors.New("store.max_queue: must not be negative")
	}
	return nil
}
