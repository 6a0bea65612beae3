package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"fleet/internal/text"
)

// The defaults of a review.
const (
	DefaultBudget  = 2_000_000
	DefaultTimeout = 10 * time.Minute
)

// Review holds the top-level keys, which say how reviews are run.
type Review struct {
	// Model is PROVIDER/NAME. With none, factions run analyzers only.
	Model string `toml:"model"`
	// Models gives a faction, or the verifier, a model of its own.
	Models map[string]string `toml:"models"`
	// FallbackModels are tried in order when a model fails.
	FallbackModels []string `toml:"fallback_models"`
	// Effort is quick, standard or thorough. With none, it comes from EffortFile, else is standard.
	Effort     string `toml:"effort"`
	EffortFile string `toml:"effort_file"`
	// Budget is the most tokens that one review may spend.
	Budget int `toml:"budget"`
	// Timeout is how long one job may run.
	Timeout Duration `toml:"timeout"`
}

// NamedModels lists every model that the operator named. Messages may refer to no others.
func (r Review) NamedModels() []string {
	names := slices.Concat(r.FirstModels(), r.FallbackModels)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// FirstModels lists the models that are called before any fallback.
func (r Review) FirstModels() []string {
	return slices.AppendSeq([]string{r.Model}, maps.Values(r.Models))
}

// UseModels applies choices by faction. The one for "" replaces every earlier choice.
func (r *Review) UseModels(choices map[string]string) {
	models := map[string]string{}
	if all := choices[""]; all != "" {
		r.Model = all
	} else {
		maps.Copy(models, r.Models)
	}
	for seat, name := range choices {
		if seat != "" {
			models[strings.ToLower(seat)] = name
		}
	}
	r.Models = models
}

// ModelsFor returns a seat's model and then its fallbacks, or nothing if it has no model.
func (r Review) ModelsFor(seat string) []string {
	first := cmp.Or(r.Models[seat], r.Model)
	if first == "" {
		return nil
	}
	fallbacks := slices.DeleteFunc(slices.Clone(r.FallbackModels), func(name string) bool { return name == first })
	return append([]string{first}, fallbacks...)
}

func (c *Config) settleReview() error {
	written := c.Models
	c.Models = map[string]string{}
	for seat, name := range written {
		c.Models[strings.ToLower(seat)] = name
	}
	if c.Budget <= 0 {
		return errors.New("budget: must be a positive number of tokens")
	}
	if c.Timeout.Duration == 0 {
		return errors.New("timeout: must be longer than zero")
	}
	if c.Effort == "" && c.EffortFile != "" {
		var err error
		if c.Effort, err = readEffortFile(c.Resolve(c.EffortFile)); err != nil {
			return fmt.Errorf("effort_file %s: %w", c.EffortFile, err)
		}
	}
	c.Effort = cmp.Or(c.Effort, "standard")
	return nil
}

func readEffortFile(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	var file struct{ Profile string }
	if err == nil {
		err = json.Unmarshal([]byte(text.Decode(content)), &file)
	}
	return file.Profile, err
}
