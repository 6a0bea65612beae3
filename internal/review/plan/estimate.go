package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"fleet/internal/review/prompt"
	"fleet/internal/text"
	"fleet/schemas"
)

// Asks reports whether a person must agree before the review starts.
func (d Draft) Asks() bool { return d.Confirm && len(d.Material) > 0 }

// Estimate sums the draft up for a person.
func (d Draft) Estimate() schemas.Estimate {
	e := schemas.Estimate{
		Mode: d.Mode, Target: d.Target, Models: d.Models, Quorum: d.Quorum, Budget: d.Budget,
		Confirm: d.Asks(), Bundles: [][]string{},
	}
	overhead, perCall := 0, map[string]int{}
	for _, seat := range d.Seats {
		e.Factions = append(e.Factions, seat.Faction.ID)
		prompts := len(prompt.System) + len(prompt.Brief(seat.Faction, seat.Context))
		perCall[seat.Faction.ID] = cmp.Or(seat.Faction.Budget.EstimatedTokens, text.Tokens(prompts)+framingTokens)
		overhead += perCall[seat.Faction.ID]
	}
	for i, material := range d.Material {
		e.Bundles = append(e.Bundles, append([]string{}, material.Paths...))
		for _, seat := range d.Seats {
			if !slices.Contains(d.Bundles[i].Absent, seat.Faction.ID) {
				e.Calls, e.Tokens = e.Calls+1, e.Tokens+perCall[seat.Faction.ID]+text.Tokens(len(material.Text))
			}
		}
	}
	if d.Mode == schemas.DebateMode && len(d.Material) > 0 {
		// One call draws up the options, then each faction takes a position and answers the challenges.
		calls := 1 + 2*len(d.Seats)
		e.Calls += calls
		e.Tokens += calls * (overhead/len(d.Seats) + text.Tokens(len(d.Material[0].Text)))
	}
	for _, file := range d.Coverage {
		if file.Status != "" {
			e.Skipped = append(e.Skipped, file)
		}
	}
	e.USD = d.cost(e)
	return e
}

// ErrUnconfirmed is wrapped by the reason that a mode which asks first did not start.
var ErrUnconfirmed = errors.New(`confirm with --yes, or "confirm": true in a request`)

// Question is what a mode that asks first has to say.
func Question(e schemas.Estimate) string {
	if e.Mode == schemas.DebateMode {
		return fmt.Sprintf("debate mode deploys %d factions: %d calls and about %d tokens%s over all its rounds, before tools", len(e.Factions), e.Calls, e.Tokens, e.Money())
	}
	return fmt.Sprintf("%s mode deploys %d factions: at least %d calls and about %d tokens%s", e.Mode, len(e.Factions), e.Calls, e.Tokens, e.Money())
}
