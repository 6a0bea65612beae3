package escalation

import (
	"encoding/json"
	"strings"

	"fleet/internal/condition"
	"fleet/internal/config"
	"fleet/internal/review"
	"fleet/schemas"
)

const rebuttalKind = "rebuttal"

// OfReview applies the operator's rules to a review that no order asked for. With none it is nominal.
func OfReview(report schemas.Report, rules []config.Rule) schemas.Escalation {
	output, summary := condition.OfReview(report)
	level, reasons := apply(rules, output, &report.Confidence)
	return schemas.Escalation{
		ID: "findings-" + fingerprint(report.ReviewID, report.Started), Level: level, Source: schemas.Run{Kind: review.RunKind, ID: report.ReviewID},
		Situation: summary, Boundary: "By the operator's rules, " + reasons + ".", Hold: "Nothing waits for the answer.",
		Candidates:  []schemas.Candidate{harmless("Acknowledge the findings")},
		Recommended: 1, Recommendation: "Read the report first: fleet show " + report.ReviewID,
	}
}

// OfRebuttal applies the operator's rules to an escalation if a rebuttal raised it. They only raise its level.
func OfRebuttal(e schemas.Escalation, rules []config.Rule) schemas.Escalation {
	if e.Source.Kind != rebuttalKind {
		return e
	}
	output := schemas.Inline(map[string]any{"level": e.Level, "situation": e.Situation, "candidates": len(e.Candidates)}).Inline
	if level, reasons := apply(rules, output, nil); level > e.Level {
		e.Level, e.Boundary = level, e.Boundary+" By the operator's rules, "+reasons+"."
	}
	return e
}

func apply(rules []config.Rule, output json.RawMessage, confidence *float64) (level schemas.Level, why string) {
	var reasons []string
	for _, rule := range rules {
		if found, holds := evaluate(rule.When, rule.Level, condition.FactsOf(output, nil, confidence)); holds {
			level, reasons = max(level, found.level), append(reasons, found.reason)
		}
	}
	return level, strings.Join(reasons, "; ")
}
