// Package anchor finds the place in a snapshot that a finding quotes.
package anchor

import (
	"path"
	"slices"
	"strings"

	"fleet/internal/target/diff"
	"fleet/internal/text"
	"fleet/schemas"
)

const (
	maxQuoteLines = 3
	maxQuoteBytes = 600
)

// Index is a snapshot prepared for searching. It is safe for concurrent use.
type Index struct {
	files  []*file
	byPath map[string][]*file
	topic  string
}

// New returns the index of a snapshot, and of excerpts from the rest of its tree. Each file is
// prepared when it is first searched.
func New(snap *schemas.Snapshot, excerpts ...schemas.Excerpt) *Index {
	x := &Index{topic: squeeze(snap.Topic), byPath: map[string][]*file{}}
	for _, source := range withExcerpts(snap.Files, excerpts) {
		f := newFile(&source)
		x.files, x.byPath[f.Path] = append(x.files, f), append(x.byPath[f.Path], f)
	}
	return x
}

// Locate sets a finding's Path, Line, Quote, Anchor and Edit from where its quote stands in the target.
// Without a quote, or with one that is nowhere, the claimed place stays as far as it exists.
func (x *Index) Locate(f schemas.Finding) schemas.Finding {
	named := x.named(f.Path)
	readings := readingsOf(f.Quote)
	proposed := f.Edit
	f.Anchor, f.Edit = "", nil
	if len(readings) == 0 {
		f.Quote = ""
		return claimed(f, named)
	}
	for i, files := range [][]*file{named, x.files} {
		for _, reading := range readings {
			if i > 0 && len(named) > 0 && reading.length() < minDistinct {
				continue
			}
			if m, ok := best(files, reading, f.Line); ok {
				m = x.orNamesake(m, reading, f)
				f.Edit = m.edit(proposed)
				return m.place(f)
			}
		}
	}
	f.Quote = shorten(diff.Lines(strings.TrimSpace(f.Quote)))
	for _, reading := range readings {
		if _, _, ok := reading.find(x.topic, 0); ok {
			f.Anchor = schemas.Anchored
			return claimed(f, named)
		}
	}
	f.Anchor = schemas.Unanchored
	return claimed(f, named)
}

// orNamesake returns a match, unless it is off the claimed line and a changed file deeper in the tree
// fits the whole claim. A path may be given from a package's folder, and the top may have its namesake.
func (x *Index) orNamesake(m match, quote reading, f schemas.Finding) match {
	if m.changed || m.line == f.Line {
		return m
	}
	namesakes := slices.DeleteFunc(slices.Clone(x.files), func(other *file) bool { return !strings.HasSuffix(other.Path, "/"+f.Path) })
	if other, ok := best(namesakes, quote, f.Line); ok && other.changed && other.line == f.Line {
		return other
	}
	return m
}

// named returns the files that a claimed path most likely means.
func (x *Index) named(claim string) []*file {
	claim = strings.Trim(claim, " `\"'")
	if claim == "" {
		return nil
	}
	clean := path.Clean(strings.ReplaceAll(claim, `\`, "/"))
	for _, exact := range []string{claim, clean} {
		if files := x.byPath[exact]; files != nil {
			return files
		}
	}
	for _, means := range []func(*file) bool{
		func(f *file) bool { return f.OldPath == clean },
		func(f *file) bool { return strings.HasSuffix(f.Path, "/"+clean) },
		func(f *file) bool { return strings.HasSuffix(clean, "/"+f.Path) },
		func(f *file) bool { return strings.EqualFold(path.Base(f.Path), path.Base(clean)) },
	} {
		if files := slices.DeleteFunc(slices.Clone(x.files), func(f *file) bool { return !means(f) }); len(files) > 0 {
			return files
		}
	}
	return nil
}

// claimed keeps the parts of a finding's own place that exist.
func claimed(f schemas.Finding, named []*file) schemas.Finding {
	if len(named) != 1 {
		f.Path, f.Line = "", 0
		return f
	}
	f.Path = named[0].Path
	if !slices.ContainsFunc(named[0].sides()[0].rows, func(row diff.Row) bool { return row.New == f.Line }) {
		f.Line = 0
	}
	return f
}

// match is a place where a quote stands.
type match struct {
	file *file
	rows []diff.Row
	// changed says that the change touches the place, and whole that the quote is all of its lines.
	changed, whole, removed bool
	line                    int
}

// best returns the likeliest place of a quote among files.
func best(files []*file, quote reading, claimedLine int) (found match, ok bool) {
	rank := func(m match) []int {
		distance := 0
		if claimedLine > 0 {
			distance = max(m.line-claimedLine, claimedLine-m.line)
		}
		exact := claimedLine > 0 && distance == 0 && len(files) == 1
		return []int{cost(m.removed && !quote.removed), cost(!exact), cost(!m.changed), distance, cost(!m.whole)}
	}
	for _, f := range files {
		for m := range f.matches(quote) {
			if !ok || slices.Compare(rank(m), rank(found)) < 0 {
				found, ok = m, true
			}
		}
	}
	return found, ok
}

func cost(bad bool) int {
	if bad {
		return 1
	}
	return 0
}

func (m match) place(f schemas.Finding) schemas.Finding {
	f.Path, f.Line, f.Anchor = m.file.Path, m.line, schemas.Anchored
	if m.removed {
		f.Anchor = schemas.AnchoredRemoved
	}
	var lines []string
	for _, row := range m.rows[:min(len(m.rows), maxQuoteLines)] {
		lines = append(lines, row.Text)
	}
	// Of a very long line, the part that the model quoted says more than its start.
	if len(m.rows) == 1 && len(lines[0]) > maxQuoteBytes {
		lines[0] = lines[0][max(strings.Index(lines[0], strings.TrimSpace(f.Quote)), 0):]
	}
	f.Quote = shorten(lines)
	return f
}

// shorten joins the first few lines, without the indentation that they share.
func shorten(lines []string) string {
	lines = lines[:min(len(lines), maxQuoteLines)]
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	for _, line := range lines {
		for strings.TrimSpace(line) != "" && !strings.HasPrefix(line, margin) {
			margin = margin[:len(margin)-1]
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, margin)
	}
	quote := strings.TrimRight(strings.Join(lines, "\n"), " \t\n")
	if len(quote) > maxQuoteBytes {
		quote = strings.ToValidUTF8(quote[:maxQuoteBytes], "") + "…"
	}
	return text.Printable(quote)
}
