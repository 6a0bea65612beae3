package history

import (
	"cmp"
	"slices"

	"fleet/internal/review/corroborate"
	"fleet/internal/text"
	"fleet/schemas"
)

// Review is what a new review has established.
type Review struct {
	// Issues stand, and Refuted were rejected by the verifier.
	Issues, Refuted []schemas.Issue
	// Rulings are by claim id.
	Rulings map[string]schemas.Ruling
	// Read reports whether a file was read: by that tool, or with none by a quorum of factions.
	Read func(tool, path string) bool
}

// Outcome is a review's issues in the light of the earlier reviews of its branch.
type Outcome struct {
	// Open is ranked, and holds the new issues and those that are still open.
	Open, Fixed, Dismissed []schemas.Issue
	// Branch is what to remember for the next review.
	Branch Branch
}

const notRepeated = "Raised by an earlier review, and its code is still there."

// Settle marks each issue new, still open or dismissed, and settles the earlier issues that nobody repeats.
func (p *Past) Settle(review Review) Outcome {
	open, repeated := slices.Clone(review.Issues), make([]bool, len(p.earlier))
	for i, at := range p.recognise(review) {
		if open[i].Standing = schemas.New; at >= 0 {
			repeated[at] = true
			open[i] = p.earlier[at].repeat(open[i], review.Rulings)
		}
	}
	var out Outcome
	var dormant []Remembered
	for i, e := range p.earlier {
		if repeated[i] || slices.ContainsFunc(review.Refuted, func(issue schemas.Issue) bool { return e.repeatedBy(issue.Sources[0]) }) {
			continue
		}
		switch issue := p.unrepeated(e, review); {
		case issue.Standing == schemas.StillOpen:
			open = append(open, issue)
		case issue.Standing == schemas.Fixed && (e.Anchor != schemas.Unanchored || e.Verification == schemas.Confirmed):
			issue.Verification, issue.Edit = "", nil
			out.Fixed = append(out.Fixed, issue)
		case issue.Standing == "" && e.Path != "":
			e.Dormant = true
			dormant = append(dormant, e.Remembered)
		}
	}

	covering := p.cover(open, review.Rulings)
	p.separateFingerprints(open, covering, out.Fixed, dormant)
	ids := corroborate.Names{}
	for _, issue := range review.Refuted {
		ids.Reserve(issue.ID)
	}
	// Dismissed issues stay in the branch, so that undoing a dismissal brings a blocker back.
	var remembered []Remembered
	for i, issue := range open {
		issue.ID = ids.Claim(issue.ID)
		remembered = append(remembered, remember(issue, p.target))
		if d := covering[i]; d != nil {
			issue.Standing, issue.Reason = schemas.Dismissed, d.Reason
			out.Dismissed = append(out.Dismissed, issue)
		} else {
			out.Open = append(out.Open, issue)
		}
	}
	for i := range out.Fixed {
		out.Fixed[i].ID = ids.Claim(out.Fixed[i].ID)
	}
	corroborate.Rank(out.Open)
	out.Branch = newBranch(append(remembered, dormant...))
	out.Branch.Dismissals = p.branch.Dismissals
	return out
}

// recognise returns, for each of a review's issues, the index of the earlier one that it repeats, or -1.
func (p *Past) recognise(review Review) []int {
	known := make([]schemas.Finding, len(p.earlier))
	for i, e := range p.earlier {
		known[i] = e.finding()
	}
	matches, taken := slices.Repeat([]int{-1}, len(review.Issues)), make([]bool, len(known))
	for old, e := range p.earlier {
		claim, dismissal := e.claimID(), dismissedClaim+e.Fingerprint
		back := review.Rulings[claim].SameAs
		for now, issue := range review.Issues {
			if matches[now] < 0 && !taken[old] && slices.ContainsFunc(issue.Sources, func(f schemas.Finding) bool {
				ruling := review.Rulings[f.ID]
				return says(ruling.SameAs, claim) || says(ruling.CoveredBy, dismissal) || says(back, f.ID) || e.repeatedBy(f)
			}) {
				matches[now], taken[old] = old, true
			}
		}
	}
	alike := corroborate.Match(known, findingsOf(review.Issues), func(old, now int) bool {
		e, issue := p.earlier[old], review.Issues[now]
		keptApart := review.Rulings[e.claimID()].SameAs != nil && review.Rulings[issue.Sources[0].ID].SameAs != nil
		return !taken[old] && matches[now] < 0 && !keptApart && e.mayBe(issue, e.fate == present)
	})
	for now, old := range alike {
		matches[now] = max(matches[now], old)
	}
	return matches
}

func says(field *string, id string) bool { return field != nil && *field == id }

// mayBe rules out the issues that are not this subject however alike their words: those in another
// file, those of another check, and those about a copy of its code, if placed says where that is.
func (s Subject) mayBe(issue schemas.Issue, placed bool) bool {
	tool, check := corroborate.CheckOf(issue)
	otherCheck := s.Check != "" && check != "" && (s.Tool != tool || s.Check != check)
	aCopy := placed && issue.Line != s.Line && (check != "" || text.WithoutSpaces(clip(issue.Quote)) == text.WithoutSpaces(s.Quote))
	return issue.Path == s.Path && !otherCheck && !aCopy
}

func findingsOf(issues []schemas.Issue) []schemas.Finding {
	findings := make([]schemas.Finding, len(issues))
	for i, issue := range issues {
		findings[i] = subjectOf(issue).finding()
	}
	return findings
}

// repeat makes one issue of an earlier one and its repetition. Only the verifier can lift a block,
// so without its word a milder or misquoted repetition keeps the earlier heading.
func (e earlier) repeat(issue schemas.Issue, rulings map[string]schemas.Ruling) schemas.Issue {
	issue.Standing, issue.Fingerprint = schemas.StillOpen, e.Fingerprint
	ruling, asked := rulings[e.claimID()]
	before := e.ruled(ruling)
	stands := ruling.Verdict == schemas.Confirmed || ruling.Verdict != schemas.Refuted && e.fate == present
	if regraded := !asked && rulings[issue.Sources[0].ID].Severity != ""; regraded || !stands || !before.MustFix() || issue.Blocks(before.Severity) {
		return issue
	}
	before.Sources = append(before.Sources[:1], issue.Sources...)
	return before
}

// ruled is the earlier issue as the verifier now sees it.
func (e earlier) ruled(ruling schemas.Ruling) schemas.Issue {
	issue := e.Issue()
	issue.Reason = cmp.Or(ruling.Reason, notRepeated)
	if ruling.Verdict == schemas.Confirmed {
		issue.Verification, issue.Severity = schemas.Confirmed, cmp.Or(ruling.Severity, issue.Severity)
		issue.Folded = issue.Folded && !issue.Severity.AtLeast(schemas.S1)
	}
	return issue
}

// unrepeated settles an earlier issue that no reviewer raised again. With no standing, it is
// remembered but not shown.
func (p *Past) unrepeated(e earlier, review Review) schemas.Issue {
	ruling := review.Rulings[e.claimID()]
	issue := e.ruled(ruling)
	// An analyzer repeats all that it still finds.
	rerun := e.Tool != "" && e.Tool != schemas.SecretScanner && review.Read(e.Tool, e.Path) ||
		e.Tool == schemas.SettingsChecker && p.target.isChange
	inView := e.fate == present || e.fate == unseen && e.Outside && p.target.isChange
	switch {
	case ruling.Verdict == schemas.Refuted:
		issue.Standing = schemas.Fixed
	case ruling.Verdict == schemas.Confirmed && (e.fate != unseen || p.spansCommits):
	case e.fate == deleted, rerun, e.fate == edited && review.Read("", e.Path):
		issue.Standing, issue.Reason = schemas.Fixed, ""
	case inView && e.MustFix(), p.carried(e):
	default:
		issue.Standing = ""
	}
	return issue
}

// separateFingerprints gives each dismissed issue the fingerprint that undoes its dismissal, and
// keeps any other issue from taking the fingerprint of a dismissal or of a different, older issue.
func (p *Past) separateFingerprints(open []schemas.Issue, covering []*dismissed, fixed []schemas.Issue, dormant []Remembered) {
	taken := corroborate.Names{}
	for i, d := range covering {
		if d != nil {
			open[i].Fingerprint = taken.Claim(d.Fingerprint)
		}
	}
	for i := range fixed {
		fixed[i].Fingerprint = taken.Claim(fixed[i].Fingerprint)
	}
	for _, d := range p.dismissed {
		taken.Reserve(d.Fingerprint)
	}
	claim := func(standing schemas.Standing) {
		for i := range open {
			if covering[i] == nil && open[i].Standing == standing {
				open[i].Fingerprint = taken.Claim(open[i].Fingerprint)
			}
		}
	}
	claim(schemas.StillOpen)
	for _, r := range dormant {
		taken.Reserve(r.Fingerprint)
	}
	claim(schemas.New)
}
