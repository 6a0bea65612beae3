package render

import (
	"cmp"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fleet/internal/text"
)

// Prose is hard to read in longer lines, and cannot be laid out in shorter ones.
const minWidth, defaultWidth, maxWidth = 30, 80, 100

// indent lines an issue's body up under its id.
const indent = "      "

// style is the parameter of an SGR sequence. The basic colours follow the user's theme.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// screen lays untrusted text out for a terminal.
type screen struct {
	strings.Builder
	width  int
	colour bool
}

func newScreen(width int, colour bool) *screen {
	return &screen{width: min(max(cmp.Or(width, defaultWidth), minWidth), maxWidth), colour: colour}
}

func (s *screen) paint(st style, words string) string {
	if !s.colour || st == plain || words == "" {
		return words
	}
	return "\x1b[" + string(st) + "m" + words + ansi.ResetStyle
}

// say wraps untrusted words after a prefix, with the later lines indented to match.
func (s *screen) say(prefix string, st style, words string) {
	if words = oneLine(words); words == "" {
		return
	}
	indent := ansi.StringWidth(prefix)
	for _, line := range wrap(words, max(s.width-indent, 10)) {
		s.WriteString(prefix + s.paint(st, line) + "\n")
		prefix = strings.Repeat(" ", indent)
	}
}

// wrap breaks at spaces. ansi.Wrap also breaks at hyphens, which would split flags, ids and paths.
func wrap(words string, width int) []string {
	var lines []string
	for word := range strings.FieldsSeq(words) {
		if last := len(lines) - 1; last >= 0 && ansi.StringWidth(lines[last])+1+ansi.StringWidth(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, strings.Split(ansi.Hardwrap(word, width, false), "\n")...)
		}
	}
	return lines
}

func (s *screen) heading(title string) { s.WriteString("\n" + s.paint(bold, title) + "\n") }

func list[T any](s *screen, title string, items []T, show func(T) string) {
	if len(items) > 0 {
		s.heading(title)
	}
	for _, item := range items {
		s.say("  - ", plain, show(item))
	}
}

func (s *screen) annotate(label, words string) {
	for i, p := range passages(words) {
		switch {
		case p.Code:
			s.code(strings.Split(p.Text, "\n"))
		case i == 0 && words != "":
			s.say(indent+s.paint(faint, label), plain, cmp.Or(oneLine(p.Text), "…"))
		default:
			s.say(indent+pad("", len(label)), plain, p.Text)
		}
	}
}

func (s *screen) code(lines []string) {
	for _, line := range lines {
		line = text.Printable(strings.ReplaceAll(line, "\t", "  "))
		s.WriteString(indent + s.paint(faint, "│ ") + ansi.Truncate(line, s.width-len(indent)-2, "…") + "\n")
	}
}

func dotted(parts ...string) string {
	return strings.Join(filter(parts, func(part string) bool { return part != "" }), " · ")
}

func pad(s string, width int) string {
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}
