package history

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync"

	"fleet/internal/target/diff"
	"fleet/internal/text"
	"fleet/schemas"
)

// minDistinctTokens is the least length of a quote that is looked for in other files.
const minDistinctTokens = 6

// fate is what became of the code behind an earlier issue.
type fate int

const (
	// unseen: this review's target does not show the code.
	unseen fate = iota
	present
	edited
	deleted
)

// target is the code under review, by its paths now and before any rename.
type target struct {
	files  map[string]*file
	listed []*file
	digest func() string
	// gone holds the paths outside the target that are known to be no more.
	gone map[string]bool
	// isChange is false for files that are reviewed whole.
	isChange bool
}

// file prepares its code on first use, as most files have no issue.
type file struct {
	*schemas.File
	// now is the file after the change, and removed the lines that the change deletes.
	now, removed func() *code
	digest       func() string
	// taken lists, for each wording, the lines that have an issue already, so that two issues about
	// two copies of some code stay two.
	taken map[string][]int
}

func newTarget(snap *schemas.Snapshot) *target {
	t := &target{files: make(map[string]*file, len(snap.Files)), gone: map[string]bool{}}
	for i := range snap.Files {
		f := newFile(&snap.Files[i])
		t.files[f.Path], t.listed = f, append(t.listed, f)
		t.isChange = t.isChange || f.Change != schemas.Whole && f.Change != ""
		if f.Change == schemas.Renamed && f.OldPath != "" && t.files[f.OldPath] == nil {
			t.files[f.OldPath] = f
		}
	}
	t.digest = sync.OnceValue(func() string {
		parts := []string{snap.Topic}
		for _, f := range t.listed {
			parts = append(parts, f.Path, f.digest())
		}
		return digest(parts...)
	})
	return t
}

func newFile(source *schemas.File) *file {
	side := func(removed bool) []diff.Row {
		return slices.DeleteFunc(diff.Rows(*source), func(row diff.Row) bool { return (row.Mark == diff.Removed) != removed })
	}
	return &file{
		File:    source,
		taken:   map[string][]int{},
		now:     sync.OnceValue(func() *code { return newCode(side(false)) }),
		removed: sync.OnceValue(func() *code { return newCode(side(true)) }),
		digest: sync.OnceValue(func() string {
			var code strings.Builder
			for _, row := range side(false) {
				code.WriteString(text.WithoutSpaces(row.Text))
			}
			return digest(code.String())
		}),
	}
}

// wholeFile marks the Code of an issue that could be tied to no line.
const wholeFile = "file:"

// pin ties an issue to its code: its quote, else its line, else its file, else the whole target.
func (t *target) pin(r *Remembered) {
	f := t.files[r.Path]
	switch {
	case r.Path == "":
		r.Code = t.digest()
	case f == nil:
		r.Outside = true
	case f.blind() || r.Anchor == schemas.AnchoredRemoved:
	case r.Quote == "" || r.Anchor == schemas.Unanchored:
		if line := f.line(r.Line); r.Quote == "" && len(tokenize(line)) > 0 {
			r.Quote = clip(line)
		} else {
			r.Code = wholeFile + f.digest()
		}
	}
}

// follow finds an earlier issue's code in the target, and moves the issue to its path and line there.
func (t *target) follow(r *Remembered) fate {
	f := t.files[r.Path]
	if f != nil {
		r.Path, r.Outside = f.Path, false
	}
	switch {
	case r.Path == "" && r.Code == t.digest():
		return present
	case r.Path == "":
		return unseen
	case f != nil && r.Anchor == schemas.AnchoredRemoved:
		return f.followRemoved(r)
	case f != nil && r.Code == wholeFile+f.digest():
		return present
	case f != nil && f.blind() && f.Change != schemas.Deleted:
		// Only the secrets scan reads this file, and it repeats a secret that the target still adds.
		if r.Tool == schemas.SecretScanner {
			return unseen
		}
		return present
	case !strings.HasPrefix(r.Code, wholeFile) && t.relocate(&r.Subject, r.MustFix()):
		r.Outside = false
		return present
	case t.gone[r.Path], f != nil && f.Change == schemas.Deleted:
		return deleted
	case f == nil, f.Partial && f.line(r.Line) == "" && f.removed().find(r.Quote, r.Line) == nil:
		return unseen
	}
	return edited
}

// relocate moves a subject to where its quote is now, and reports whether it found that. It looks in
// the subject's own file, then in the others if the file is gone. With anywhere, it also follows code
// to lines that the change adds.
func (t *target) relocate(s *Subject, anywhere bool) bool {
	own := t.files[s.Path]
	if own != nil && own.take(s, false) {
		return true
	}
	gone := t.gone[s.Path] || own != nil && own.Change == schemas.Deleted
	if !gone && !anywhere || len(tokenize(s.Quote)) < minDistinctTokens {
		return false
	}
	return slices.ContainsFunc(t.listed, func(f *file) bool { return f != own && f.take(s, !gone) })
}

// take moves a subject to this file, if its quote is here.
func (f *file) take(s *Subject, onlyAdded bool) bool {
	if onlyAdded && len(f.Hunks) == 0 && f.Change != schemas.Added {
		return false
	}
	rows := f.now().find(s.Quote, s.Line, f.taken[s.Text]...)
	if rows == nil || onlyAdded && rows[0].Mark != diff.Added && f.Change != schemas.Added {
		return false
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, row.Text)
	}
	if now := strings.Join(lines, "\n"); !strings.Contains(text.WithoutSpaces(now), text.WithoutSpaces(s.Quote)) {
		s.Quote = clip(now)
	}
	s.Path, s.Line = f.Path, rows[0].New
	f.taken[s.Text] = append(f.taken[s.Text], s.Line)
	return true
}

// followRemoved is for an issue about deleted code, which may be fixed when the code is back.
func (f *file) followRemoved(r *Remembered) fate {
	switch {
	case f.removed().find(r.Quote, r.Line) != nil:
		return present
	case f.now().find(r.Quote, r.Line) != nil:
		return edited
	}
	return unseen
}

func (f *file) line(number int) string {
	rows := f.now().rows
	if at, found := slices.BinarySearchFunc(rows, number, func(row diff.Row, number int) int { return row.New - number }); found {
		return rows[at].Text
	}
	return ""
}

// blind reports whether the snapshot lists the file without its code.
func (f *file) blind() bool {
	return f.Content == "" && len(f.Hunks) == 0 && (f.Skip != "" || f.Summary != "" || f.Partial)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:5])
}
