package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"fleet/internal/review/faction"
	"fleet/internal/target/settings"
	"fleet/schemas"
)

// catalogFor adds the repository's factions, and describes the target. If they are broken, it leaves
// out those that the change touches, so that a repair can be reviewed.
func (p Planner) catalogFor(snap *schemas.Snapshot) (catalog *faction.Catalog, target string, err error) {
	if catalog, err = p.Catalog.With(snap.FactionFiles...); err == nil {
		return catalog, snap.Description, nil
	}
	var kept []schemas.File
	var touched []string
	for _, file := range snap.FactionFiles {
		// A sound file stays, or a repair could also drop a faction from its own review.
		if _, alone := p.Catalog.With(file); alone != nil && settings.Touches(snap.Files, file.Path) {
			touched = append(touched, file.Path)
		} else {
			kept = append(kept, file)
		}
	}
	if catalog, err = p.Catalog.With(kept...); err != nil {
		return nil, "", settings.BrokenBase(err)
	}
	return catalog, settings.WithoutBroken(snap.Description, strings.Join(touched, ", ")), nil
}

// withTrials adds the factions that the requester wants to try, and returns their ids. One that has the
// name of another gets a new id, so that an edit to a faction cannot take the place of its own reviewer.
func withTrials(catalog *faction.Catalog, trials []schemas.File) (_ *faction.Catalog, ids []string, err error) {
	for _, file := range trials {
		// This reports a mistake under the file's own name.
		if _, err := catalog.With(file); err != nil {
			return nil, nil, err
		}
		for has(catalog, faction.ID(file.Path)) {
			file.Path = path.Join(path.Dir(file.Path), faction.ID(file.Path)+"-trial.toml")
		}
		if catalog, err = catalog.With(file); err != nil {
			return nil, nil, err
		}
		ids = append(ids, faction.ID(file.Path))
	}
	return catalog, ids, nil
}

func has(catalog *faction.Catalog, id string) bool {
	return slices.ContainsFunc(catalog.All(), func(f schemas.Faction) bool { return strings.EqualFold(f.ID, id) })
}

// seatFor gives a faction its place. Lessons go to one that learns.
func seatFor(f schemas.Faction, lessons string) schemas.Seat {
	seat := schemas.Seat{Faction: f}
	if len(f.Routing.Paths) > 0 {
		// A bundle may hold other files beside those that the faction is for.
		seat.Context = "Your brief is only for the files that match: " + strings.Join(f.Routing.Paths, ", ") + "\n\n"
	}
	if f.Profile.Learns {
		seat.Context += lessons
	}
	seat.Context = strings.TrimSpace(seat.Context)
	return seat
}

func checkSeats(models map[string]string, catalog *faction.Catalog) error {
	for seat := range models {
		if !has(catalog, seat) && seat != "" && !strings.EqualFold(seat, schemas.VerifierSeat) {
			return fmt.Errorf("a model is named for %q, which is neither a faction nor %q", seat, schemas.VerifierSeat)
		}
	}
	return nil
}
