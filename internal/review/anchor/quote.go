package anchor

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"fleet/internal/target/diff"
)

const (
	// maxGap is how much text an ellipsis, or a line left out, may stand for.
	maxGap = 2000
	// maxLines is how many lines of a quote are read.
	maxLines = 40
	// minDistinct is the least length of a quote that can tell one place from another.
	minDistinct = 6
	// minPartial is the least length of a line that anchors a quote whose other lines are wrong.
	minPartial = 20
)

// reading is one way to read a quote: pieces of squeezed text that stand in order, near each other.
type reading struct {
	pieces []string
	// removed says that the quote was marked as removed lines.
	removed bool
}

var (
	// decoration is what models copy from around the code: a line number, a diff's mark or both.
	decoration = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:[+>-]\s*)?(?:(?:\S+\.\w+:|[L@]|[Ll]ine )?\d+(?:\s*[:|]|\s|$)\s*[+-]?)?`)
	})
	ellipsis = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?://|#|/\*|\[)?\s*(?:\.{3,}|…)\s*(?:\*/|\])?`)
	})
)

// squeeze drops white space and levels quotation marks, which models don't copy faithfully.
func squeeze(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case '\'' < r && r <= '~':
			// Most code is in this range, and the checks below are slow.
		case unicode.IsSpace(r) || unicode.IsControl(r) || r == unicode.ReplacementChar || unicode.Is(unicode.Bidi_Control, r):
			return -1
		case strings.ContainsRune("'“”‘’", r):
			return '"'
		}
		return r
	}, s)
}

// readingsOf returns the ways to read a quote, the most literal first. It returns none if there is no quote.
func readingsOf(quote string) []reading {
	quote = strings.TrimSpace(quote)
	if slices.Contains([]string{"n/a", "none", "null", "-"}, strings.ToLower(quote)) {
		return nil
	}
	var readings []reading
	removed := strings.HasPrefix(quote, "-")
	add := func(pieces ...string) {
		var squeezed []string
		for _, piece := range pieces {
			if piece = squeeze(piece); piece != "" {
				squeezed = append(squeezed, piece)
			}
		}
		// What is left of a quote after much was dropped from it could stand anywhere.
		size := len(strings.Join(squeezed, ""))
		if trivial := len(readings) > 0 && size < minDistinct && size+2 < readings[0].length(); trivial {
			return
		}
		if size > 0 && !slices.ContainsFunc(readings, func(r reading) bool { return slices.Equal(r.pieces, squeezed) }) {
			readings = append(readings, reading{squeezed, removed})
		}
	}
	add(quote)
	var lines, unmarked, bare []string
	unescaped := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`).Replace(unwrap(quote))
	for _, version := range []string{unescaped, unwrap(quote)} {
		lines = diff.Lines(version)
		unmarked, bare = nil, nil
		for _, line := range lines[:min(len(lines), maxLines)] {
			if !strings.HasPrefix(line, "@@") && !strings.HasPrefix(line, "===") {
				unmarked, bare = append(unmarked, strings.TrimLeft(line, "+-")), append(bare, decoration().ReplaceAllString(line, ""))
			}
		}
		add(version)
		add(strings.Join(unmarked, ""))
		add(strings.Join(bare, ""))
	}
	add(ellipsis().Split(strings.Join(lines, "\n"), maxLines)...)
	add(ellipsis().Split(strings.Join(bare, "\n"), maxLines)...)
	add(bare...)
	// A quote that is mostly right still shows the place; one real line among invented ones doesn't.
	total := len(squeeze(strings.Join(bare, "")))
	for i := range bare {
		rest := slices.Delete(slices.Clone(bare), i, i+1)
		if size := len(squeeze(strings.Join(rest, ""))); len(bare) <= 6 && size >= minPartial && 3*size >= 2*total {
			add(rest...)
		}
	}
	return readings
}

// unwrap removes a code fence or quotation marks from around a quote.
func unwrap(quote string) string {
	if _, body, ok := strings.Cut(quote, "\n"); ok && strings.HasPrefix(quote, "```") {
		return strings.TrimSuffix(body, "```")
	}
	return strings.Trim(quote, "`\"'“”")
}

func (r reading) length() int { return len(strings.Join(r.pieces, "")) }

// find returns the first place of the reading in squeezed text, at or after from.
func (r reading) find(text string, from int) (start, end int, ok bool) {
	for range maxMatches {
		at := strings.Index(text[from:], r.pieces[0])
		if at < 0 {
			break
		}
		start, ok = from+at, true
		end = start + len(r.pieces[0])
		for _, piece := range r.pieces[1:] {
			at := strings.Index(text[end:min(end+maxGap+len(piece), len(text))], piece)
			if ok = at >= 0; !ok {
				break
			}
			end += at + len(piece)
		}
		if ok {
			return start, end, true
		}
		from = start + 1
	}
	return 0, 0, false
}
