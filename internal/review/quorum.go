package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/config"
	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// NameAModel says how to get a real review of what analyzers cannot read.
const NameAModel = "Name a model: run `fleet init`, or `fleet review --model " + config.OpenAIModel + "` with OPENAI_API_KEY set, " +
	"or `fleet review --model " + config.LocalModel + "` for a local one."

const scannedOnly = schemas.ScannedOnly + ": no analyzer applies, and no model is configured"

// reading is how much of the target was read.
type reading struct {
	coverage []schemas.Coverage
	// read counts the files, or the topic, that a quorum read, and unread those that it should have.
	read, unread int
	// reason is why the first unread part went unread.
	reason string
}

// byModels counts quorum for each bundle, in distinct factions.
func (r *Review) byModels(plan *schemas.Plan, answers []Answer) reading {
	slots := make([][]*ledger.Slot, len(plan.Bundles))
	for _, slot := range r.Ledger.InRound(Reading) {
		slots[slot.Bundle] = append(slots[slot.Bundle], slot)
	}
	skipped := map[*ledger.Slot][]string{}
	for _, answer := range answers {
		skipped[answer.Slot] = answer.skipped(plan)
	}
	verdictOn := func(bundle int, path string) schemas.Coverage {
		reason := shortOfQuorum(plan, cmp.Or(plan.Bundles[bundle].Quorum, plan.Quorum), slots[bundle], func(slot *ledger.Slot) string {
			if slices.Contains(skipped[slot], path) {
				return notRead([]string{path})
			}
			return ""
		})
		if reason != "" {
			return schemas.Coverage{Status: schemas.FileFailed, Reason: reason}
		}
		return schemas.Coverage{Status: schemas.FileReviewed}
	}
	verdicts := map[string]schemas.Coverage{}
	for i, bundle := range plan.Bundles {
		if len(plan.Coverage) == 0 {
			return tally(nil, verdictOn(i, ""))
		}
		for _, path := range bundle.Paths {
			if verdicts[path].Status != schemas.FileFailed {
				verdicts[path] = verdictOn(i, path)
			}
		}
	}
	return cover(plan, verdicts, schemas.Coverage{Status: schemas.FileSkipped, Reason: "it has nothing to read"})
}

// shortOfQuorum returns why a bundle's slots make no quorum, or "" if they do. A slot that is done
// does not count if it has an excuse.
func shortOfQuorum(plan *schemas.Plan, quorum int, slots []*ledger.Slot, excuse func(*ledger.Slot) string) string {
	reported, firstFailure := 0, ""
	for _, slot := range slots {
		failure := cmp.Or(excuse(slot), slot.Error)
		if slot.Status == ledger.Done && failure == "" {
			reported++
			continue
		}
		if plan.Seat(slot.Seat).Faction.Profile.Mandatory {
			return fmt.Sprintf("no quorum: %s is mandatory and did not report: %s", slot.Seat, failure)
		}
		firstFailure = cmp.Or(firstFailure, slot.Seat+": "+failure)
	}
	if reported < quorum {
		return fmt.Sprintf("no quorum: %d of %d factions reported, and %d must (%s)", reported, len(slots), quorum, firstFailure)
	}
	return ""
}

// byAnalyzers takes quorum to mean that every analyzer that applies ran.
func byAnalyzers(plan *schemas.Plan, runs []schemas.AnalyzerRun) reading {
	if len(plan.Coverage) == 0 {
		return tally(nil, schemas.Coverage{Status: schemas.FileFailed, Reason: "no model is configured, and analyzers cannot judge a topic"})
	}
	verdicts := map[string]schemas.Coverage{}
	for _, run := range runs {
		for _, path := range run.Read {
			verdicts[path] = cmp.Or(verdicts[path], schemas.Coverage{Status: schemas.FileReviewed})
		}
		for _, path := range run.Unread {
			verdicts[path] = schemas.Coverage{Status: schemas.FileFailed, Reason: couldNotRun(run)}
		}
	}
	unserved := schemas.Coverage{Status: schemas.FileSkipped, Reason: scannedOnly}
	if i := slices.IndexFunc(runs, func(run schemas.AnalyzerRun) bool { return run.Name == schemas.AnalyzersSeat }); i >= 0 {
		unserved = schemas.Coverage{Status: schemas.FileFailed, Reason: couldNotRun(runs[i])}
	}
	result := cover(plan, verdicts, unserved)
	if result.read+result.unread == 0 && slices.ContainsFunc(plan.Coverage, func(file schemas.Coverage) bool { return file.Status == "" }) {
		result.unread, result.reason = 1, "only the secrets scan read the target: no model is configured, and no analyzer applies"
	}
	return result
}

func couldNotRun(run schemas.AnalyzerRun) string { return run.Name + " could not run: " + run.Error }

// cover gives each file that the plan left open its verdict, or else the fallback.
func cover(plan *schemas.Plan, verdicts map[string]schemas.Coverage, fallback schemas.Coverage) reading {
	coverage := slices.Clone(plan.Coverage)
	for i, file := range coverage {
		if file.Status == "" {
			coverage[i] = cmp.Or(verdicts[file.Path], fallback)
			coverage[i].Path = file.Path
		}
	}
	return tally(coverage, coverage...)
}

func tally(coverage []schemas.Coverage, parts ...schemas.Coverage) reading {
	result := reading{coverage: append([]schemas.Coverage{}, coverage...)}
	for _, part := range parts {
		switch part.Status {
		case schemas.FileReviewed:
			result.read++
		case schemas.FileFailed:
			result.unread++
			result.reason = cmp.Or(result.reason, part.Reason)
		}
	}
	return result
}

// judge sets a report's status from what was read. A review that did not happen is never clean.
func (g reading) judge(report *schemas.Report, withModels, leaked bool) {
	report.Coverage = g.coverage
	report.Reviewed = g.read > 0 && g.unread == 0
	missing := slices.ContainsFunc(report.Factions, failed)
	switch {
	case report.Reviewed && !missing:
		report.Status = schemas.Complete
	case report.Reviewed:
		report.Status = schemas.Incomplete
	case g.read > 0:
		report.Status = schemas.Incomplete
		report.Error = fmt.Sprintf("%d of %d files went unread: %s", g.unread, g.read+g.unread, g.reason)
	case g.unread > 0:
		report.Status, report.Error = schemas.Failed, g.reason
	case leaked:
		report.Status, report.Error = schemas.Failed, "every file is left out of reviews, but the secrets scan found a leak in them"
	default:
		report.Status, report.Error = schemas.Rejected, "nothing to review: every file is left out, for the reasons under Coverage"
	}
	if !withModels && g.unread > 0 {
		report.Error = strings.TrimSuffix(report.Error, ".") + ". " + NameAModel
	}
}
