package condition_test

import (
	"strings"
	"testing"

	"fleet/internal/orders/condition"
	"fleet/schemas"
)

func TestASummaryNamesWhatNoAnalyzerRead(t *testing.T) {
	t.Parallel()
	_, summary := condition.OfReview(schemas.Report{Status: schemas.Complete, Reviewed: true, Coverage: []schemas.Coverage{
		{Path: "a.go", Status: schemas.FileReviewed},
		{Path: "b.js", Status: schemas.FileSkipped, Reason: schemas.ScannedOnly},
		{Path: "logo.png", Status: schemas.FileSkipped, Reason: "binary"},
	}})
	if !strings.HasSuffix(summary, "found nothing new, but with no model only the secrets scan read b.js.") {
		t.Error(summary)
	}
}
