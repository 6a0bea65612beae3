package history

import (
	"cmp"
	"slices"

	"fleet/internal/review/corroborate"
	"fleet/internal/text"
	"fleet/schemas"
)

// The bounds of a Memory.
const (
	maxTrends  = 200
	maxPlaces  = 4000
	maxReviews = 100
	// perReview is how many of a review's issues are counted, best first.
	perReview     = 500
	exampleLength = 200
)

// Memory is what one repository has taught. Its zero value is empty.
type Memory struct {
	Format     int         `json:"format"`
	Dismissals []Dismissal `json:"dismissals,omitempty"`
	// Trends has the most frequent first.
	Trends []Trend `json:"trends,omitempty"`
	// Places digests the code that has been counted, and Reviews names the reviews. Both are oldest first.
	Places  []string `json:"places,omitempty"`
	Reviews []string `json:"reviews,omitempty"`
}

// Trend is a problem, and how often it has come up.
type Trend struct {
	// Kind is an analyzer's check. It is empty for a problem that only its wording identifies.
	Kind string `json:"kind,omitempty"`
	// Example and Path are from the first sighting.
	Example string `json:"example"`
	Path    string `json:"path,omitempty"`
	// Reviews counts the reviews that found the problem in code where none had been counted.
	Reviews int `json:"reviews"`
}

// Record counts a review's issues. Recording a review twice, or reviewing the same code again,
// adds nothing.
func (m *Memory) Record(reviewID string, issues []schemas.Issue) {
	if slices.Contains(m.Reviews, reviewID) {
		return
	}
	m.Format, m.Reviews = Format, last(append(m.Reviews, reviewID), maxReviews)
	fresh := m.fresh(issues[:min(len(issues), perReview)])

	// A problem recurs in other files and other code, so trends are matched by check or by wording alone.
	examples := make([]schemas.Finding, len(m.Trends))
	for i, trend := range m.Trends {
		examples[i].Text = trend.Example
	}
	wordings := make([]schemas.Finding, len(fresh))
	for i, issue := range fresh {
		wordings[i].Text = issue.Text
		_, wordings[i].Check = corroborate.CheckOf(issue)
	}
	var added []Trend
	counted := map[int]bool{}
	for i, at := range corroborate.Match(examples, wordings, func(_, _ int) bool { return true }) {
		kind := wordings[i].Check
		sameKind := func(t Trend) bool { return kind != "" && t.Kind == kind }
		if kind != "" {
			at = slices.IndexFunc(m.Trends, sameKind)
		}
		switch {
		case at >= 0 && !counted[at]:
			m.Trends[at].Reviews++
			counted[at] = true
		case at < 0 && !slices.ContainsFunc(added, sameKind):
			added = append(added, Trend{kind, text.Line(fresh[i].Text, exampleLength), fresh[i].Path, 1})
		}
	}
	// Among equals the newest come first, so that old one-offs make room.
	m.Trends = append(added, m.Trends...)
	slices.SortStableFunc(m.Trends, func(a, b Trend) int { return cmp.Compare(b.Reviews, a.Reviews) })
	m.Trends = m.Trends[:min(len(m.Trends), maxTrends)]
}

// fresh returns the issues in code that has not been counted, and notes that code.
func (m *Memory) fresh(issues []schemas.Issue) (fresh []schemas.Issue) {
	counted := make(map[string]bool, len(m.Places))
	for _, place := range m.Places {
		counted[place] = true
	}
	for _, issue := range issues {
		code := text.WithoutSpaces(issue.Quote)
		if issue.Anchor == schemas.Unanchored || issue.Path == "" || issue.Folded {
			continue
		}
		if place := digest(issue.Path, code); !counted[place] {
			m.Places = append(m.Places, place)
			if issue.Standing != schemas.StillOpen && issue.Standing != schemas.Dismissed {
				fresh = append(fresh, issue)
			}
		}
	}
	m.Places = last(m.Places, maxPlaces)
	return fresh
}

func last(list []string, n int) []string { return list[max(0, len(list)-n):] }
