package history

import (
	"slices"

	"fleet/internal/text"
	"fleet/schemas"
)

// maxOffered is how many dismissals the verifier is shown for one claim, the nearest first.
const maxOffered = 8

// Past is a branch's open issues and a repository's dismissals, each followed into a new target.
type Past struct {
	branch    Branch
	target    *target
	earlier   []earlier
	dismissed []dismissed
	// reused holds the files that an earlier review read in place of this one.
	reused map[string]bool
	// spansCommits is set when the target is what a branch has committed.
	spansCommits bool
}

// earlier is an issue of an earlier review.
type earlier struct {
	Remembered
	fate fate
}

// One of these and a fingerprint make the id that the verifier knows, which is the same in every review.
const (
	openClaim      = "P-"
	dismissedClaim = "D-"
)

func (e earlier) claimID() string { return openClaim + e.Fingerprint }

// dismissed is a dismissal at its present place.
type dismissed struct {
	Dismissal
	// placed says that its quote was found, and outlived that the quote has left its file.
	placed, outlived bool
	// squeezed is its quote without white space.
	squeezed string
}

func (d dismissed) claimID() string { return dismissedClaim + d.Fingerprint }

// allows reports whether the dismissal may cover a finding of that severity.
func (d dismissed) allows(severity schemas.Severity) bool {
	return d.Severity == "" || d.Severity.AtLeast(severity)
}

// Recall follows a branch's issues and the dismissals into a snapshot. Gone lists files that the
// tree no longer has, and reused those of the snapshot that keep their earlier findings.
func Recall(branch Branch, dismissals []Dismissal, snap *schemas.Snapshot, gone, reused []string) *Past {
	p := &Past{
		branch: branch, target: newTarget(snap), reused: map[string]bool{},
		spansCommits: snap.Origin.Base != "" && snap.Origin.Base != snap.Origin.Commit,
	}
	for _, path := range gone {
		p.target.gone[path] = true
	}
	for _, path := range reused {
		p.reused[path] = true
	}
	for _, r := range branch.Issues {
		e := earlier{Remembered: r}
		if e.fate = p.target.follow(&e.Remembered); e.fate != present || e.Subject != r.Subject {
			e.Edit = nil
		}
		p.earlier = append(p.earlier, e)
	}
	for _, f := range p.target.listed {
		clear(f.taken)
	}
	for _, given := range distinct(slices.Concat(dismissals, branch.Dismissals)) {
		d := dismissed{Dismissal: given, squeezed: text.WithoutSpaces(given.Quote)}
		d.placed = p.target.relocate(&d.Subject, false)
		if f := p.target.files[d.Path]; f != nil {
			d.Path, d.outlived = f.Path, !d.placed && d.Quote != "" && !f.Partial && !f.blind()
		}
		p.dismissed = append(p.dismissed, d)
	}
	// A dismissal goes where its issue has gone.
	for _, e := range p.earlier {
		if d := p.dismissalOf(e.Fingerprint); d != nil && !d.placed && e.fate == present && e.Path != d.Path {
			d.Path, d.Line, d.Quote, d.placed, d.outlived = e.Path, e.Line, e.Quote, true, false
		}
	}
	return p
}

// Elsewhere lists the files that a branch's issues and the dismissals are about, and a snapshot lacks.
func Elsewhere(branch Branch, dismissals []Dismissal, snap *schemas.Snapshot) (paths []string) {
	for _, r := range branch.Issues {
		paths = append(paths, r.Path)
	}
	for _, d := range slices.Concat(dismissals, branch.Dismissals) {
		paths = append(paths, d.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	slices.Sort(paths)
	t := newTarget(snap)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" || t.files[path] != nil })
}

func (p *Past) dismissalOf(fingerprint string) *dismissed {
	if i := slices.IndexFunc(p.dismissed, func(d dismissed) bool { return d.Fingerprint == fingerprint }); i >= 0 {
		return &p.dismissed[i]
	}
	return nil
}

// carried reports whether an issue stays without being raised again, as its file was not read again.
func (p *Past) carried(e earlier) bool {
	return !e.Dormant && (p.reused[e.Path] || len(p.reused) > 0 && (e.Outside || e.Path == ""))
}

// Claims returns the open issues that the verifier is to check again: the blockers, and carried
// issues that may stem from a changed file. One that a finding repeats word for word shares its ruling.
func (p *Past) Claims(findings []schemas.Finding) (claims []schemas.Claim) {
	for _, e := range p.earlier {
		matters := e.MustFix() || p.carried(e) && !p.reused[e.Path]
		checkable := e.Tool == "" && e.fate != deleted && (e.fate != unseen || p.target.isChange)
		if matters && checkable && p.dismissalOf(e.Fingerprint) == nil && !slices.ContainsFunc(findings, e.repeatedBy) {
			claims = append(claims, schemas.Claim{
				ID: e.claimID(), Text: e.Text, Severity: e.Severity, Path: e.Path, Line: e.Line, Quote: e.Quote, Earlier: true,
			})
		}
	}
	return claims
}

// repeatedBy reports whether a finding is in the subject's place, and has its check or its very words.
func (s Subject) repeatedBy(f schemas.Finding) bool {
	if f.Path != s.Path || f.Line != s.Line {
		return false
	}
	if s.Check != "" && f.Check != "" {
		return f.Tool == s.Tool && f.Check == s.Check
	}
	return text.Line(f.Text, textLength) == s.Text
}

// Dismissals returns those that may cover a finding: the ones in its file, and any whose code it
// quotes. Settled means that one is for this very result of a tool, which leaves nothing to rule on.
func (p *Past) Dismissals(f schemas.Finding) (offered []schemas.DismissedClaim, settled bool) {
	var near []dismissed
	quote := text.WithoutSpaces(clip(f.Quote))
	for _, d := range p.dismissed {
		if d.repeatedBy(f) && d.allows(f.Severity) && !d.outlived && f.Tool != "" {
			return nil, true
		}
		if d.Digest == "" && (d.Path == f.Path || d.Path == "" || quote != "" && d.squeezed == quote) {
			near = append(near, d)
		}
	}
	slices.SortStableFunc(near, func(a, b dismissed) int { return max(a.Line-f.Line, f.Line-a.Line) - max(b.Line-f.Line, f.Line-b.Line) })
	for _, d := range near[:min(len(near), maxOffered)] {
		offered = append(offered, schemas.DismissedClaim{ID: d.claimID(), Text: d.Text, Path: d.Path, Quote: d.Quote, Reason: d.Reason})
	}
	return offered, false
}
