package plan

import (
	"slices"

	"fleet/internal/review/history"
	"fleet/internal/target/settings"
	"fleet/internal/text"
	"fleet/schemas"
)

// brokenSettings returns a blocker for each of Fleet's settings that a change leaves unreadable. Once
// merged, such a change would stop every review.
func (p Planner) brokenSettings(snap *schemas.Snapshot) []schemas.Finding {
	var findings []schemas.Finding
	report := func(path string, err error) {
		if err != nil {
			findings = append(findings, brokenFinding(path, err))
		}
	}
	for _, file := range snap.Files {
		if file.Partial || file.Change == schemas.Whole {
			continue
		}
		switch file.Path {
		case settings.File:
			_, err := settings.Parse(file.Content)
			report(file.Path, err)
		case schemas.DismissalsFile:
			_, err := history.ParseDismissals(file.Content)
			report(file.Path, err)
		}
	}
	if _, err := p.Catalog.With(snap.ProposedFactions...); err != nil {
		report(p.culprit(snap), err)
	}
	return findings
}

// culprit returns the faction file to blame for a broken set: one that is broken by itself, and
// for choice one that the change touches.
func (p Planner) culprit(snap *schemas.Snapshot) string {
	broken := slices.DeleteFunc(slices.Clone(snap.ProposedFactions), func(file schemas.File) bool {
		_, err := p.Catalog.With(file)
		return err == nil
	})
	if len(broken) == 0 {
		return settings.File
	}
	return broken[max(slices.IndexFunc(broken, func(file schemas.File) bool { return settings.Touches(snap.Files, file.Path) }), 0)].Path
}

func brokenFinding(path string, err error) schemas.Finding {
	return schemas.Finding{
		Tool: schemas.SettingsChecker, Check: "settings", Severity: schemas.S1, Path: path, Line: 1, Anchor: schemas.Anchored,
		Title: "Fleet's settings are broken",
		Text:  "Once this is merged, every review stops with an error: " + text.Line(err.Error(), 400),
		Fix:   "Correct the file, and check it with `fleet factions`.",
	}
}
