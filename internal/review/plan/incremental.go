package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"fleet/internal/review"
	"fleet/internal/review/history"
	"fleet/internal/review/prompt"
	"fleet/schemas"
)

// Continue fits a draft to the past of its branch. Of a change, it leaves out the files that are as
// the last review read them; their findings are carried over.
func (p Planner) Continue(d *Draft, snap *schemas.Snapshot, past history.Branch, dismissals []history.Dismissal) error {
	if len(d.Material) == 0 {
		return nil
	}
	d.Recalled = history.Elsewhere(past, dismissals, snap)
	if snap.Origin.Base == "" || d.Mode == schemas.DebateMode {
		return nil
	}
	if d.NoCache {
		past = history.Branch{}
	}
	var reused []string
	if reused, d.Reading = past.Reuse(snap, terms(d, snap)); len(reused) == 0 {
		return nil
	}
	rest := *snap
	rest.Files = slices.Clone(snap.Files)
	for i, file := range rest.Files {
		if _, found := slices.BinarySearch(reused, file.Path); found {
			rest.Files[i].Skip = schemas.ReviewedEarlier
			d.Coverage[i].Status, d.Coverage[i].Reason = schemas.FileReviewed, schemas.ReviewedEarlier+", and unchanged since"
		}
	}
	d.Bundles = nil
	return p.split(d, &rest)
}

// terms digests all that decides what reviewers say about a file, other than the file itself.
func terms(d *Draft, snap *schemas.Snapshot) string {
	all := []any{prompt.System, review.Factions(&d.Plan), d.Models, d.Verify, snap.Rules, snap.Topic}
	return fmt.Sprintf("%.8x", sha256.Sum256(schemas.Inline(all).Inline))
}
