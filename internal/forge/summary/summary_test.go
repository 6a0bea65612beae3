package summary_test

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"fleet/internal/forge/summary"
	"fleet/internal/review/history"
	"fleet/schemas"
)

func finding(name string, severity schemas.Severity) schemas.Issue {
	return schemas.Issue{ID: name, Title: "Title " + name, Text: "Problem " + name, Severity: severity, Path: "a.go", Line: 1, Fingerprint: name}
}

func review(issues ...schemas.Issue) summary.Review {
	return summary.Review{Head: "1234567", FailOn: schemas.S1, Report: schemas.Report{Status: schemas.Complete, Reviewed: true, Findings: issues}}
}

func posted(before summary.Memory, weighed []string, issues ...schemas.Issue) summary.Memory {
	return before.After(review(issues...), new(history.Remember(issues, &schemas.Snapshot{})), weighed)
}

func stored(t *testing.T, m summary.Memory) (summary.Memory, int) {
	t.Helper()
	packed, err := summary.Pack(m)
	if err == nil {
		m, err = summary.Unpack(packed)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m, len(packed)
}

func show(m summary.Memory) string {
	return summary.Render(m, 60_000, func(schemas.Issue) bool { return false })
}

func state(m summary.Memory) string {
	state, _ := m.Posted.Verdict()
	return state
}

func TestStatusTellsTheOutcomesApart(t *testing.T) {
	t.Parallel()
	missing := []schemas.FactionReport{{ID: "a", Status: schemas.FactionFailed}}
	for _, c := range []struct {
		change func(*summary.Review)
		want   string
	}{
		{func(*summary.Review) {}, "failure Fails at S1"},
		{func(r *summary.Review) { r.FailOn = "S0" }, "success Passed"},
		{func(r *summary.Review) { r.FailOn = "" }, "success Passed"},
		{func(r *summary.Review) { r.Report.Findings[0].Anchor = schemas.Unanchored }, "success Passed"},
		{func(r *summary.Review) { r.Report.Findings, r.Report.Factions = nil, missing }, "success Passed — INCOMPLETE"},
		{func(r *summary.Review) { r.Strict, r.Report.Factions = true, missing }, "error NOT REVIEWED"},
		{func(r *summary.Review) { r.Report.Status, r.Report.Reviewed = schemas.Incomplete, false }, "error NOT REVIEWED"},
		{func(r *summary.Review) {
			r.Report.Findings, r.Report.Debate = nil, &schemas.Debate{Call: &schemas.Call{Status: schemas.DecisionPending}}
		}, "pending Waiting"},
	} {
		r := review(finding("A", "S1"))
		c.change(&r)
		if state, description := r.Verdict(); !strings.HasPrefix(state+" "+description, c.want) {
			t.Errorf("got %s %s, want %s", state, description, c.want)
		}
	}
}

func TestTheSummaryOpensWithWhatToDo(t *testing.T) {
	t.Parallel()
	m := posted(summary.Memory{}, nil, finding("minor", "S2"), finding("worst", "S0"), finding("folded", "S3"))
	report := &m.Posted.Report
	report.Findings[2].Folded, report.Recommendation = true, "Fix the worst first."
	report.Reviewed, report.Coverage = false, []schemas.Coverage{{Path: "huge.go", Status: schemas.FileFailed}, {Path: "a.go", Status: schemas.FileReviewed}}
	page := show(m)
	rest := page
	for _, part := range []string{"NOT REVIEWED", "huge.go", "Title worst", "Fix the worst", "Title minor", "<details>", "Title folded", "/fleet dismiss"} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in\n%s", part, page)
		}
	}
	if again, _ := stored(t, m); show(again) != page {
		t.Errorf("from its memory, the summary is\n%s", show(again))
	}
}

func TestADismissalNeverPassesWhatWasNotReviewed(t *testing.T) {
	t.Parallel()
	m := posted(summary.Memory{}, nil, finding("A", "S1"))
	m = m.After(summary.Review{Report: schemas.Report{Status: schemas.Failed}}, nil, nil)
	m.Dismiss("A", "It is checked", "kim", time.Now())
	if state(m) != summary.Error || len(m.Findings()) != 0 || len(m.Dismissals) != 1 {
		t.Errorf("got %s, %+v", state(m), m)
	}
}

func TestADismissalGivenDuringAReviewAppliesToIt(t *testing.T) {
	t.Parallel()
	m := posted(summary.Memory{}, nil, finding("A", "S1"))
	m.Dismiss("A", "It is checked", "kim", time.Now())
	m, _ = stored(t, m)
	for name, c := range map[string]struct {
		after summary.Memory
		want  string
	}{
		"at once":                            {m, summary.Success},
		"the review knew nothing of it":      {posted(m, nil, finding("A", "S1")), summary.Success},
		"the review found it worse":          {posted(m, nil, finding("A", "S0")), summary.Failure},
		"the review weighed it, and said no": {posted(m, summary.DismissalIDs(m.Branch), finding("A", "S1")), summary.Failure},
	} {
		if state(c.after) != c.want || len(c.after.Dismissals) != 1 || c.after.Dismissals[0].By != "kim" {
			t.Errorf("%s: got %s, %+v", name, state(c.after), c.after.Dismissals)
		}
	}
}

func TestNoBlockerIsLostToSize(t *testing.T) {
	t.Parallel()
	for _, blockers := range []int{3, 700} {
		m := summary.Memory{Format: history.Format, Issues: make([]history.Remembered, history.MaxIssues)}
		for i := range m.Issues {
			// Random text doesn't compress.
			m.Issues[i].Text, m.Issues[i].Severity = rand.Text()+rand.Text()+rand.Text()+rand.Text(), schemas.S2
			if i < blockers {
				m.Issues[i].Severity = schemas.S1
			}
		}
		kept, size := stored(t, m)
		if len(kept.Issues) < max(blockers, 100) || kept.Issues[blockers-1].Text != m.Issues[blockers-1].Text || (size <= summary.MaxPacked) != (blockers == 3) {
			t.Errorf("%d blockers: kept %d issues, in %d bytes", blockers, len(kept.Issues), size)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	packed, _ := summary.Pack(posted(summary.Memory{}, nil, finding("A", "S1")))
	f.Add(packed)
	f.Fuzz(func(t *testing.T, packed string) {
		if m, err := summary.Unpack(packed); err == nil && m.Posted != nil && len(show(m)) > 60_000 {
			t.Errorf("the summary is too long for %s", packed)
		}
	})
}
