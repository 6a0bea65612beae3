package faction

import (
	"fmt"
	"slices"
	"strings"

	"fleet/internal/target/settings"
	"fleet/schemas"
)

// Choice is what a request says about who should review it. Names may be in any letter case.
type Choice struct {
	// Mode and Effort are standard when empty.
	Mode, Effort, Topic string
	Paths               []string
	ChangedLines        int
	// Factions, when given, take the place of the mode's own.
	Factions []string
	// Trials are ids of factions that join whichever others are chosen.
	Trials []string
}

// Lineup is the factions that a review deploys.
type Lineup struct {
	Mode string
	// Factions has the mandatory ones first. Each holds only its seated voices, and depends only on
	// factions of the lineup.
	Factions []schemas.Faction
	// Quorum is how many must report. The mandatory factions must be among them.
	Quorum int
	// Confirm means that the mode is costly enough to ask first.
	Confirm bool

	mode mode
}

// Select decides the mode and its factions.
func (c *Catalog) Select(choice Choice) (Lineup, error) {
	about := newSubject(choice)
	name, err := chooseMode(choice, about)
	if err != nil {
		return Lineup{}, err
	}
	m := modeTable().Modes[name]
	// A faction that keeps to other paths, or is on trial, comes only when it is asked for.
	usual := &Catalog{c.where(func(f schemas.Faction) bool {
		return concerns(f, choice.Paths) && !slices.Contains(choice.Trials, f.ID)
	})}
	seated := usual.where(isMandatory)
	mandatory := len(seated)
	routed := usual.where(func(f schemas.Faction) bool { return slices.Contains(f.Routing.Modes, name) })
	switch {
	case len(choice.Factions) > 0:
		chosen, err := c.named(choice.Factions)
		if err != nil {
			return Lineup{}, err
		}
		seated = seat(seated, chosen, len(c.factions))
		if m.Quorum != "all" {
			m.Quorum = "majority"
		}
	case m.Picks > 0:
		seats := max(mandatory, 1) + m.Picks
		if m.Most > 0 {
			seats = min(seats, m.Most)
		}
		seated = seat(seated, append(usual.byTopic(about), routed...), seats)
	default:
		seated = seat(seated, routed, len(c.factions))
	}
	for _, trial := range c.where(func(f schemas.Faction) bool { return slices.Contains(choice.Trials, f.ID) }) {
		trial.Profile.Mandatory = false
		seated = seat(seated, []schemas.Faction{trial}, len(c.factions))
	}
	if err := m.checkSize(name, ids(seated)); err != nil {
		return Lineup{}, err
	}
	for i, faction := range seated {
		if !concerns(faction, choice.Paths) || m.Quorum == "all" {
			// It was asked for by name, or its mode needs every faction's word.
			faction.Routing.Paths = nil
		}
		seated[i] = m.fit(faction, ids(seated), about)
	}
	return Lineup{Mode: name, Factions: seated, Quorum: m.quorumOf(seated), Confirm: m.Confirm, mode: m}, nil
}

// For returns the factions that don't read a bundle of some paths, and the quorum among the others.
func (l Lineup) For(paths []string) (absent []string, quorum int) {
	var readers []schemas.Faction
	for _, f := range l.Factions {
		if concerns(f, paths) {
			readers = append(readers, f)
		} else {
			absent = append(absent, f.ID)
		}
	}
	if len(readers) == 0 {
		// No file may go unread because every faction keeps to others.
		return nil, l.Quorum
	}
	return absent, l.mode.quorumOf(readers)
}

func (m mode) quorumOf(factions []schemas.Faction) int {
	return max(m.quorum(len(factions)), len((&Catalog{factions}).where(isMandatory)))
}

func isMandatory(f schemas.Faction) bool { return f.Profile.Mandatory }

// concerns reports whether a faction is meant for any of the paths.
func concerns(f schemas.Faction, paths []string) bool {
	return len(f.Routing.Paths) == 0 || slices.ContainsFunc(paths, func(name string) bool { return settings.Covers(f.Routing.Paths, name) })
}

func (c *Catalog) where(keep func(schemas.Faction) bool) (kept []schemas.Faction) {
	for _, f := range c.factions {
		if keep(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

func (c *Catalog) named(names []string) ([]schemas.Faction, error) {
	names = respell(names, fold)
	for _, name := range names {
		if indexOf(c.factions, name) < 0 {
			return nil, c.unknown(name)
		}
	}
	return c.where(func(f schemas.Faction) bool { return slices.Contains(names, f.ID) }), nil
}

func (c *Catalog) byTopic(about subject) []schemas.Faction {
	topics := make([][]string, len(c.factions))
	for i, faction := range c.factions {
		topics[i] = faction.Routing.Topics
	}
	var relevant []schemas.Faction
	for _, i := range about.mostRelevant(topics) {
		relevant = append(relevant, c.factions[i])
	}
	return relevant
}

// seat adds the candidates that are not yet seated, while there are seats.
func seat(seated, candidates []schemas.Faction, seats int) []schemas.Faction {
	for _, candidate := range candidates {
		if len(seated) < seats && indexOf(seated, candidate.ID) < 0 {
			seated = append(seated, candidate)
		}
	}
	return seated
}

func (m mode) checkSize(name string, seated []string) error {
	switch {
	case len(seated) == 0:
		return fmt.Errorf("no faction joins %s mode: choose some with `--faction`", name)
	case len(seated) < m.Fewest || m.Most > 0 && len(seated) > m.Most:
		return fmt.Errorf("%s mode takes %d to %d factions, mandatory ones included, and this is %d: %s",
			name, m.Fewest, m.Most, len(seated), strings.Join(seated, ", "))
	}
	return nil
}

// fit adapts a faction to the mode, the subject and the rest of the lineup.
func (m mode) fit(f schemas.Faction, lineup []string, about subject) schemas.Faction {
	f.Voices = m.seatVoices(f.Voices, about)
	f.Routing.DependsOn = slices.DeleteFunc(slices.Clone(f.Routing.DependsOn), func(id string) bool {
		return !slices.Contains(lineup, id)
	})
	return f
}

// seatVoices keeps every voice that has no topics, and the experts that suit the subject best.
func (m mode) seatVoices(voices []schemas.Voice, about subject) []schemas.Voice {
	var seated, experts []schemas.Voice
	var topics [][]string
	for _, voice := range voices {
		if len(voice.Topics) == 0 {
			seated = append(seated, voice)
			continue
		}
		experts, topics = append(experts, voice), append(topics, voice.Topics)
	}
	fewest, most := m.Experts[0], m.Experts[1]
	chosen := about.mostRelevant(topics)
	for i := range experts {
		if len(chosen) < fewest && !slices.Contains(chosen, i) {
			chosen = append(chosen, i)
		}
	}
	for _, i := range chosen[:min(len(chosen), most)] {
		seated = append(seated, experts[i])
	}
	return seated
}
