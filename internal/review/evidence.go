package review

import (
	"fmt"
	"slices"
	"strings"

	"fleet/internal/job/ledger"
	"fleet/internal/review/anchor"
	"fleet/internal/review/contract"
	"fleet/internal/review/history"
	"fleet/internal/review/verify"
	"fleet/internal/text"
	"fleet/schemas"
)

// Evidence is what a review's finished jobs returned, and what the repository remembers.
type Evidence struct {
	// Answers are in the order of the slots, so that nothing depends on which came first.
	Answers  []Answer
	Analysis schemas.Analysis
	// Rulings has the answer on each batch that the verifier finished, the worst batch first.
	Rulings []schemas.Rulings
	Motion  schemas.Motion
	Stances []Stance
	Notes   []string
	// Snapshot may be empty if there are no findings and no past.
	Snapshot schemas.Snapshot
	// Branch is what the branch's last review left open.
	Branch     history.Branch
	Dismissals []history.Dismissal
}

// Answer is a faction's reply on one bundle.
type Answer struct {
	Slot  *ledger.Slot
	Reply schemas.Reply
}

func (a Answer) findings(plan *schemas.Plan) []schemas.Finding {
	faction := plan.Seat(a.Slot.Seat).Faction
	findings := contract.Findings(faction, a.Reply)
	for i := range findings {
		// A small model often ignores the prefix, and a bare "1" names no faction.
		if !strings.HasPrefix(findings[i].ID, contract.Prefix(faction)+"-") {
			findings[i].ID = ""
		}
	}
	return contract.Number(faction, findings, map[string]bool{})
}

// skipped returns the files of its bundle that the faction says it did not read.
func (a Answer) skipped(plan *schemas.Plan) (paths []string) {
	if len(a.Reply.NotRead) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plan.Bundles[a.Slot.Bundle].Paths), func(path string) bool {
		return !slices.ContainsFunc(a.Reply.NotRead, func(part string) bool { return names(part, path) })
	})
}

// names reports whether an entry of a reply's NotRead is about a file.
func names(part, path string) bool {
	return strings.EqualFold(part, contract.Everything) || part == path || slices.ContainsFunc(strings.Fields(part), func(word string) bool {
		word, _, _ = strings.Cut(strings.Trim(word, "`'\",;()"), ":")
		return strings.Contains(word, ".") && strings.HasSuffix("/"+path, "/"+strings.TrimPrefix(word, "./"))
	})
}

func notRead(paths []string) string {
	return "it did not read " + text.Line(strings.Join(paths, ", "), 200)
}

// caveats passes on what factions say they did not read, where that is no file of the target.
func caveats(plan *schemas.Plan, answers []Answer) (notes []string) {
	for _, answer := range answers {
		for _, part := range answer.Reply.NotRead {
			if !slices.ContainsFunc(plan.Coverage, func(file schemas.Coverage) bool { return names(part, file.Path) }) {
				notes = append(notes, fmt.Sprintf("%s did not read: %s", plan.Seat(answer.Slot.Seat).Faction.Profile.Name, text.Line(part, 200)))
			}
		}
	}
	return notes
}

// collect validates, anchors and numbers every finding. It returns them all, and by bundle.
func collect(plan *schemas.Plan, evidence Evidence) (findings []schemas.Finding, readings []verify.Reading) {
	readings = make([]verify.Reading, len(plan.Bundles))
	var excerpts []schemas.Excerpt
	for _, answer := range evidence.Answers {
		reading := &readings[answer.Slot.Bundle]
		reading.Excerpts, excerpts = append(reading.Excerpts, answer.Reply.Excerpts...), append(excerpts, answer.Reply.Excerpts...)
	}
	index := anchor.New(&evidence.Snapshot, excerpts...)
	byFaction, bundles := map[string][]schemas.Finding{}, map[string][]int{}
	add := func(f schemas.Finding, bundle int) {
		byFaction[f.Faction], bundles[f.Faction] = append(byFaction[f.Faction], f), append(bundles[f.Faction], bundle)
	}
	for _, answer := range evidence.Answers {
		for _, finding := range answer.findings(plan) {
			add(index.Locate(finding), answer.Slot.Bundle)
		}
	}
	for _, finding := range slices.Concat(plan.Secrets, evidence.Analysis.Findings) {
		add(finding, verify.BundleOf(plan, finding.Path))
	}
	taken := map[string]bool{}
	for _, seat := range plan.Seats {
		for i, finding := range contract.Number(seat.Faction, byFaction[seat.Faction.ID], taken) {
			if findings = append(findings, finding); len(readings) > 0 {
				reading := &readings[bundles[seat.Faction.ID][i]]
				reading.Findings = append(reading.Findings, finding)
			}
		}
	}
	return findings, readings
}
