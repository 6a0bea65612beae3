package review

import (
	"slices"
	"strings"
	"time"

	"fleet/internal/deliberation/debate"
	"fleet/internal/review/assess"
	"fleet/internal/review/corroborate"
	"fleet/internal/review/history"
	"fleet/internal/review/verify"
	"fleet/schemas"
)

// Conclusion is what follows once all of a review's jobs have ended: verification, or else the result.
type Conclusion struct {
	// Batches is what the verifier must rule on first. If there are any, there is no report yet.
	Batches []schemas.Batch
	// Stored says where the merger has put the batches.
	Stored []StoredBatch
	Report schemas.Report
	// Branch is what to remember for the next review.
	Branch history.Branch
}

// Remembers reports whether a review is part of a branch's history.
func Remembers(plan *schemas.Plan) bool {
	return plan.Origin.Repository != "" && len(plan.Coverage) > 0
}

// Conclude turns a review's evidence into its report, or into the claims to verify before that.
func (r *Review) Conclude(plan *schemas.Plan, evidence Evidence, now time.Time) Conclusion {
	findings, readings := collect(plan, evidence)
	report := r.draft(plan, evidence, findings, now)
	past := recall(plan, evidence)
	if plan.Verify && !r.verified() && report.Status != schemas.Failed && len(plan.Bundles) > 0 {
		if batches := verify.Batches(plan, &evidence.Snapshot, readings, past); len(batches) > 0 {
			return Conclusion{Batches: batches}
		}
	}

	verdicts := verify.Collect(evidence.Rulings, r.verified())
	report.Findings, report.Refuted = verdicts.Apply(findings)
	var branch history.Branch
	if Remembers(plan) {
		outcome := past.Settle(history.Review{Issues: report.Findings, Refuted: report.Refuted, Rulings: verdicts.Rulings, Read: readBy(report)})
		report.Findings, report.Fixed, report.Dismissed = append([]schemas.Issue{}, outcome.Open...), outcome.Fixed, outcome.Dismissed
		report.ProposedRules = history.ProposedRules(report.Findings)
		branch = outcome.Branch
		if branch.Reading = plan.Reading; report.Status != schemas.Complete || len(branch.Issues) == history.MaxIssues {
			branch.Reading.Fresh = nil
		}
	}
	r.finish(&report, plan, evidence)
	return Conclusion{Report: report, Branch: branch}
}

// cancelled is the report of a review that was called off. It shows what was found so far, and is no
// part of the branch's history.
func (r *Review) cancelled(plan *schemas.Plan, evidence Evidence, now time.Time) schemas.Report {
	findings, _ := collect(plan, evidence)
	report := r.draft(plan, evidence, findings, now)
	report.Findings, report.Refuted = verify.Collect(evidence.Rulings, r.verified()).Apply(findings)
	report.Status, report.Reviewed, report.Error = schemas.Failed, false, schemas.ReviewCancelled
	if report.Call() != nil {
		// Nobody is asked to settle a debate that was called off.
		report.Debate.Resolution, report.Debate.Call = schemas.Unresolved, nil
	}
	r.finish(&report, plan, evidence)
	return report
}

// finish fills in what follows from a report's final list of findings.
func (r *Review) finish(report *schemas.Report, plan *schemas.Plan, evidence Evidence) {
	r.accountForVerifier(report)
	report.Dissent = append(report.Dissent, corroborate.Dissent(report.Findings)...)
	assess.Complete(report, Factions(plan))
	if len(evidence.Rulings) > 0 {
		report.Recommendation = assess.Recommend(*report, evidence.Rulings[0].Summary)
	}
	report.Recommendation = debate.Advice(report.Debate) + report.Recommendation
}

func recall(plan *schemas.Plan, evidence Evidence) *history.Past {
	var gone, reused []string
	for _, answer := range evidence.Answers {
		gone = append(gone, answer.Reply.Gone...)
	}
	for _, file := range plan.Coverage {
		if strings.HasPrefix(file.Reason, schemas.ReviewedEarlier) {
			reused = append(reused, file.Path)
		}
	}
	return history.Recall(evidence.Branch, evidence.Dismissals, &evidence.Snapshot, gone, reused)
}

// readBy tells whether an analyzer read a file, or with no name whether a quorum did.
func readBy(report schemas.Report) func(tool, path string) bool {
	reviewed := map[string]bool{}
	for _, file := range report.Coverage {
		reviewed[file.Path] = file.Status == schemas.FileReviewed
	}
	return func(tool, path string) bool {
		return tool == "" && reviewed[path] || slices.ContainsFunc(report.Analyzers, func(run schemas.AnalyzerRun) bool {
			return run.Name == tool && slices.Contains(run.Read, path)
		})
	}
}
