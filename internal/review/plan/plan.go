// Package plan decides, before any token is spent, who reviews what with which model. It is pure.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/config"
	"fleet/internal/review/bundle"
	"fleet/internal/review/contract"
	"fleet/internal/review/faction"
	"fleet/internal/review/prompt"
	"fleet/schemas"
)

const (
	// MaxJobs bounds the bundles times the factions of one review.
	MaxJobs = 3000
	// Models find less in a longer prompt, however large their window.
	maxBundleBytes = 96 << 10
	minBundleBytes = 1 << 10
	// bytesPerToken is low for code, so that a bundle fits whatever the tokenizer.
	bytesPerToken = 3
	// framingTokens covers the tool definitions and the reply schema.
	framingTokens = 500
)

// Planner holds what the operator has set up.
type Planner struct {
	Settings config.Review
	Catalog  *faction.Catalog
	// Window returns a model's context window and the room to keep for its reply, in tokens.
	Window func(model string) (context, output int, err error)
	// Price returns what some usage of a model costs in dollars, if that is known. It may be nil.
	Price func(model string, usage schemas.Usage) (usd float64, known bool)
	// Analyzable reports whether any analyzer of the factions applies to the snapshot.
	Analyzable func(*schemas.Snapshot, []schemas.Faction) bool
	// Owner returns the faction that reports an analyzer's check.
	Owner func(factions []schemas.Faction, tool, check string) (schemas.Faction, bool)
}

// Draft is a plan whose snapshot and bundles have yet to be stored.
type Draft struct {
	schemas.Plan
	Material []schemas.Bundle
	// Confirm is set when the mode asks before it starts.
	Confirm bool
	lineup  faction.Lineup
	price   func(string, schemas.Usage) (float64, bool)
}

// Make plans a review. Lessons go to the factions that learn. An error is the reason to reject it.
func (p Planner) Make(options schemas.Options, snap *schemas.Snapshot, lessons string) (Draft, error) {
	settings, err := Narrow(p.Settings, options)
	if err != nil {
		return Draft{}, err
	}
	catalog, target, err := p.catalogFor(snap)
	if err != nil {
		return Draft{}, err
	}
	catalog, trials, err := withTrials(catalog, snap.Trials)
	if err != nil {
		return Draft{}, err
	}
	if err := checkSeats(options.Models, catalog); err != nil {
		return Draft{}, err
	}
	lineup, err := catalog.Select(choice(options, settings.Effort, snap, trials))
	if err != nil {
		return Draft{}, err
	}
	d := Draft{
		Format: schemas.PlanFormat, Mode: lineup.Mode, Target: target, Topic: snap.Topic, Origin: snap.Origin,
		Quorum: lineup.Quorum, Coverage: coverage(snap), Notices: snap.Notices, Secrets: p.certain(snap, lineup.Factions),
		Analyze: p.Analyzable(snap, lineup.Factions), NoCache: options.NoCache,
		Budget: settings.Budget, Timeout: settings.Timeout.Duration}
	for _, f := range lineup.Factions {
		d.Seats = append(d.Seats, seatFor(f, lessons))
	}
	if d.Models, err = Models(settings, d.Seats); err == nil && d.Models == nil && d.Mode == schemas.DebateMode {
		err = errors.New("a debate needs a model, as analyzers cannot argue: name one with --model PROVIDER/NAME or FLEET_MODEL")
	}
	if err != nil || d.Models == nil {
		return d, err
	}
	d.price, d.lineup = p.Price, lineup
	d.Verify, d.Confirm = !options.NoVerify, lineup.Confirm
	return d, p.split(&d, snap)
}

func choice(options schemas.Options, effort string, snap *schemas.Snapshot, trials []string) faction.Choice {
	c := faction.Choice{Mode: options.Mode, Effort: effort, Topic: snap.Topic, Factions: options.Factions, Trials: trials}
	for _, file := range snap.Files {
		if file.Skip != "" {
			continue
		}
		c.Paths = append(c.Paths, file.Path)
		if len(file.Hunks) == 0 {
			c.ChangedLines += strings.Count(file.Content, "\n")
		}
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if !strings.HasPrefix(line, " ") {
					c.ChangedLines++
				}
			}
		}
	}
	return c
}

func coverage(snap *schemas.Snapshot) []schemas.Coverage {
	list := make([]schemas.Coverage, len(snap.Files))
	for i, file := range snap.Files {
		list[i] = schemas.Coverage{Path: file.Path, Reason: file.Skip}
		if file.Unread {
			list[i].Status = schemas.FileFailed
		} else if file.Skip != "" {
			list[i].Status = schemas.FileSkipped
		}
	}
	return list
}

// certain gives each secret and each broken setting to the faction that claims it. They are reported
// whoever is deployed.
func (p Planner) certain(snap *schemas.Snapshot, factions []schemas.Faction) []schemas.Finding {
	hits := slices.Concat(snap.Secrets, p.brokenSettings(snap))
	for i := range hits {
		hit := &hits[i]
		owner, claimed := p.Owner(factions, hit.Tool, hit.Check)
		if !claimed {
			owner = factions[0]
		}
		hit.Faction, hit.Category = owner.ID, cmp.Or(hit.Category, owner.Profile.Category)
		hit.Confidence = contract.SeverityConfidence(hit.Severity)
	}
	return hits
}

// split cuts the target to fit the smallest window among the factions' models.
func (p Planner) split(d *Draft, snap *schemas.Snapshot) error {
	d.BundleBytes = maxBundleBytes
	for i := range d.Seats {
		seat := &d.Seats[i]
		model := d.Models[seat.Faction.ID][0]
		window, output, err := p.Window(model)
		if err != nil {
			return err
		}
		seat.Tokens = (len(prompt.System)+len(prompt.Brief(seat.Faction, seat.Context)))/bytesPerToken + framingTokens + output
		// A quarter of the room stays free for what the tools return.
		room := (window - seat.Tokens) * bytesPerToken * 3 / 4
		if room < minBundleBytes {
			return fmt.Errorf("%s has a window of %d tokens, and the brief and the reply alone take %d: raise the provider's context_tokens or lower its max_output_tokens", model, window, seat.Tokens)
		}
		d.BundleBytes = min(d.BundleBytes, room/minBundleBytes*minBundleBytes)
	}
	d.Material = bundle.Split(snap, d.BundleBytes)
	if jobs := len(d.Material) * len(d.Seats); jobs > MaxJobs {
		return fmt.Errorf("the target needs %d jobs, and the limit is %d: review it in parts, with fewer factions, or with a model that has a larger window", jobs, MaxJobs)
	}
	for _, material := range d.Material {
		planned := schemas.PlannedBundle{Paths: material.Paths, Tokens: len(material.Text)/bytesPerToken + 1}
		planned.Absent, planned.Quorum = d.lineup.For(material.Paths)
		d.Bundles = append(d.Bundles, planned)
	}
	return nil
}
