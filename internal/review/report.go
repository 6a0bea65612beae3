package review

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// draft is the report without its findings: who read what, and at what cost.
func (r *Review) draft(plan *schemas.Plan, evidence Evidence, findings []schemas.Finding, now time.Time) schemas.Report {
	report := r.unreviewed(schemas.Failed, "", now)
	report.Topic, report.Origin, report.Budget = plan.Topic, plan.Origin, r.Ledger.Budget
	report.Analyzers = evidence.Analysis.Runs
	for _, slot := range r.Ledger.InRound(Analysis) {
		if slot.Status != ledger.Done {
			report.Analyzers = []schemas.AnalyzerRun{{Name: slot.Seat, Error: slot.Error, DurationMS: slot.DurationMS}}
		}
	}
	for _, slot := range r.Ledger.Slots {
		report.Usage = report.Usage.Plus(slot.Usage)
	}

	withModels := len(plan.Models) > 0
	for _, seat := range plan.Seats {
		if withModels {
			report.Factions = append(report.Factions, r.modelRow(plan, seat.Faction.ID, evidence.Answers))
		} else {
			report.Factions = append(report.Factions, analyzerRow(seat.Faction.ID, report.Analyzers, findings))
		}
	}
	if withModels {
		r.byModels(plan, evidence.Answers).judge(&report, true, len(plan.Secrets) > 0)
	} else {
		byAnalyzers(plan, report.Analyzers).judge(&report, false, len(plan.Secrets) > 0)
	}
	if debates(plan) {
		r.resolve(&report, plan, evidence)
	}
	report.Notices = r.notices(plan, report, slices.Concat(evidence.Notes, caveats(plan, evidence.Answers)))
	return report
}

func (r *Review) modelRow(plan *schemas.Plan, id string, answers []Answer) schemas.FactionReport {
	row := schemas.FactionReport{ID: id, Status: schemas.FactionAbstained}
	jobs, failed, failedIn := 0, 0, ""
	for _, slot := range r.Ledger.Slots {
		if slot.Seat != id {
			continue
		}
		row.Status, row.Model = schemas.FactionComplete, cmp.Or(row.Model, slot.Model)
		row.Usage, row.DurationMS = row.Usage.Plus(slot.Usage), row.DurationMS+slot.DurationMS
		if slot.Round == Reading {
			jobs++
		}
		if slot.Status != ledger.Done {
			failed, failedIn = failed+1, slot.Round
			row.Error = cmp.Or(row.Error, slot.Error)
		}
	}
	if failed > 0 {
		row.Status = schemas.FactionFailed
		if failedIn != Reading {
			row.Error = fmt.Sprintf("in the %s round: %s", failedIn, row.Error)
		} else if jobs > 1 {
			row.Error = fmt.Sprintf("on %d of %d bundles: %s", failed, jobs, row.Error)
		}
	}
	// The work is as good as its worst bundle.
	for _, answer := range answers {
		if skipped := answer.skipped(plan); answer.Slot.Seat == id && len(skipped) > 0 && row.Error == "" {
			row.Status, row.Error = schemas.FactionFailed, notRead(skipped)
		}
		if score := answer.Reply.Score; answer.Slot.Seat == id && (row.Score == nil || score != nil && *score < *row.Score) {
			row.Score, row.Summary = score, cmp.Or(answer.Reply.Summary, row.Summary)
		}
	}
	return row
}

func analyzerRow(id string, runs []schemas.AnalyzerRun, findings []schemas.Finding) schemas.FactionReport {
	row := schemas.FactionReport{ID: id, Status: schemas.FactionAbstained}
	if slices.ContainsFunc(findings, func(finding schemas.Finding) bool { return finding.Faction == id }) {
		row.Status = schemas.FactionComplete
	}
	for _, run := range runs {
		if run.Name != schemas.AnalyzersSeat && !slices.Contains(run.Factions, id) {
			continue
		}
		row.Status, row.DurationMS = schemas.FactionComplete, max(row.DurationMS, run.DurationMS)
		if run.Error != "" {
			row.Error = cmp.Or(row.Error, couldNotRun(run))
		}
	}
	if row.Error != "" {
		row.Status = schemas.FactionFailed
	}
	return row
}

const analyzersOnly = "No model is configured, so only analyzers read the target."

// WorthResuming reports whether resuming could add to a report: a model's job failed. Analyzers cost
// nothing to run afresh, and a file that is too large stays so.
func WorthResuming(report schemas.Report) bool {
	return !slices.Contains(report.Notices, analyzersOnly) && slices.ContainsFunc(report.Factions, failed)
}

func failed(faction schemas.FactionReport) bool { return faction.Status == schemas.FactionFailed }

func (r *Review) notices(plan *schemas.Plan, report schemas.Report, notes []string) []string {
	notices := slices.Clone(plan.Notices)
	if len(plan.Models) == 0 {
		notices = append(notices, analyzersOnly)
	}
	unserved := 0
	for _, file := range report.Coverage {
		if file.Reason == scannedOnly {
			unserved++
		}
	}
	if unserved > 0 && report.Reviewed {
		notices = append(notices, fmt.Sprintf("No analyzer applies to %d of the %d files, so only the secrets scan read them. %s", unserved, len(report.Coverage), NameAModel))
	}
	if len(plan.Coverage) == 0 {
		notices = append(notices, "No code was read: this is a review of the topic alone.")
	}
	for _, run := range report.Analyzers {
		if run.Error != "" && len(plan.Models) > 0 {
			notices = append(notices, couldNotRun(run))
		}
	}
	if r.Ledger.Forfeited > 0 {
		notices = append(notices, fmt.Sprintf("Attempts that were cut off are charged in full against the budget: %d tokens. Their real cost is unknown.", r.Ledger.Forfeited))
	}
	notes = slices.Clone(notes)
	slices.Sort(notes)
	return append(notices, slices.Compact(notes)...)
}
