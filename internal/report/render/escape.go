package render

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"fleet/internal/text"
)

// maxBackticks keeps delimiters short: GitHub ignores a code span that opens with more than 80.
const maxBackticks = 32

var (
	// active matches what a forge turns into a link, a mention or a formula. Backslashes don't stop
	// that, as it happens after the Markdown is parsed; only a code span does.
	active     = pattern(`(?i)://|www\.|@.|.@|#\d|\bgh-\d|\$(\D|$)`)
	entity     = pattern(`^&#?\w{1,32};`)
	blockStart = pattern(`^([>\[]|#{1,6}( |$)|[-+*]( |$)|[-=:|_* ]+$)`)
	listNumber = pattern(`^\d+[.)]( |$)`)
)

// mayBeActive spares most words the pattern, which is slow.
func mayBeActive(word string) bool {
	word = strings.ToLower(word)
	return strings.ContainsAny(word, "@#$") || strings.Contains(word, "://") || strings.Contains(word, "www.") || strings.Contains(word, "gh-")
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Inline makes untrusted text one line of Markdown that shows the text and does nothing else. Code
// spans stay code spans, and addresses and mentions become code spans. The result may start a block
// or follow other text; keep a space or punctuation of your own between two results.
func Inline(s string) string {
	s = oneLine(s)
	line := inline{tildes: strings.Count(s, "~") > 1, address: strings.Contains(s, "@")}
	for i, part := range splitCodeSpans(s) {
		if i%2 == 1 {
			line.code.WriteString(part)
		} else {
			line.prose(part)
		}
	}
	line.flush()
	out := line.out.String()
	if blockStart().MatchString(out) {
		return `\` + out
	}
	if listNumber().MatchString(out) {
		at := strings.IndexAny(out, ".)")
		return out[:at] + `\` + out[at:]
	}
	return out
}

// Cell is Inline for a table cell.
func Cell(s string) string { return strings.ReplaceAll(Inline(s), "|", `\|`) }

// Code makes untrusted text a code span on one line. It is not for table cells.
func Code(s string) string {
	s, delimiter := delimit(oneLine(s), 1)
	if s == "" {
		return ""
	}
	if s[0] == '`' || s[len(s)-1] == '`' {
		s = " " + s + " "
	}
	return delimiter + s + delimiter
}

// Fence makes untrusted text a fenced code block, ending in a newline. Start it on a line of its own.
func Fence(s string) string {
	s, delimiter := delimit(strings.Trim(text.Printable(strings.ReplaceAll(s, "\r\n", "\n")), "\n"), 3)
	return delimiter + "\n" + s + "\n" + delimiter + "\n"
}

// Quote makes untrusted prose a block quote, ending in a newline. Follow it with a blank line.
func Quote(s string) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(s)) {
		lines = append(lines, Inline(line))
	}
	return quoted(strings.Join(lines, "\n"))
}

func quoted(markdown string) string {
	return "> " + strings.ReplaceAll(strings.TrimSuffix(markdown, "\n"), "\n", "\n> ") + "\n"
}

func oneLine(s string) string { return text.Printable(strings.Join(strings.Fields(s), " ")) }

var longestRun = strings.Repeat("`", maxBackticks)

// delimit returns s with its very long runs of backticks broken up, and a run that s doesn't hold.
func delimit(s string, shortest int) (content, delimiter string) {
	if strings.Contains(s, longestRun) {
		s = strings.ReplaceAll(s, longestRun, longestRun[1:]+" `")
	}
	delimiter = longestRun[:shortest]
	for strings.Contains(s, delimiter) {
		delimiter += "`"
	}
	return s, delimiter
}

// splitCodeSpans returns prose and the contents of code spans in turn, starting with prose.
func splitCodeSpans(s string) []string {
	type run struct{ start, end, closer int }
	var runs []run
	latest := map[int]int{}
	for i := 0; i < len(s); i++ {
		if s[i] != '`' {
			continue
		}
		length := len(s[i:]) - len(strings.TrimLeft(s[i:], "`"))
		if opener, ok := latest[length]; ok {
			runs[opener].closer = len(runs)
		}
		latest[length] = len(runs)
		runs = append(runs, run{start: i, end: i + length})
		i += length
	}
	var parts []string
	from := 0
	for i := 0; i < len(runs); i++ {
		// A blank span would vanish, and join the words around it into something new.
		if opener := runs[i]; opener.closer > 0 && s[opener.end:runs[opener.closer].start] != " " {
			i = opener.closer
			parts = append(parts, s[from:opener.start], s[opener.end:runs[i].start])
			from = runs[i].end
		}
	}
	return append(parts, s[from:])
}

// inline builds a line. Code is held back so that two spans that touch become one: side by side,
// their delimiters would run together.
type inline struct {
	out, code       strings.Builder
	tildes, address bool
}

func (l *inline) flush() {
	// A word that touches the span could read as the start of an email address, delimiter and all.
	if strings.Contains(l.code.String(), "@") {
		if before := strings.TrimRight(l.out.String(), `("'`); before != "" && !strings.HasSuffix(before, " ") {
			l.out.WriteByte(' ')
		}
	}
	l.out.WriteString(Code(l.code.String()))
	l.code.Reset()
}

func (l *inline) prose(s string) {
	words := strings.Split(s, " ")
	for i, word := range words {
		if i > 0 {
			l.flush()
			l.out.WriteByte(' ')
		}
		switch {
		case word == "*" && i > 0 && i < len(words)-1:
			l.out.WriteString(word)
		case mayBeActive(word) && active().MatchString(word):
			body := strings.TrimLeft(word, `("'`)
			core := strings.TrimRight(body, `.,;:!?)"'`)
			l.plain(word[:len(word)-len(body)])
			l.code.WriteString(core)
			l.plain(body[len(core):])
		default:
			l.plain(word)
		}
	}
}

// plain writes a word, with a backslash only where the character could mean something.
func (l *inline) plain(word string) {
	if word == "" {
		return
	}
	l.flush()
	for i, r := range word {
		rest := word[i+1:]
		var escape bool
		switch r {
		case '`', '*':
			escape = true
		case '\\':
			escape = rest == "" || !isAlphanumeric(rest[0])
		case '_':
			escape = i == 0 || rest == "" || !isAlphanumeric(word[i-1]) || !isAlphanumeric(rest[0])
		case '~':
			escape = l.tildes
		case '<':
			escape = l.address || rest != "" && (unicode.IsLetter(rune(rest[0])) || strings.ContainsAny(rest[:1], "/!?"))
		case '&':
			escape = entity().MatchString(word[i:])
		case '(':
			escape = strings.HasSuffix(l.out.String(), "]")
		}
		if escape {
			l.out.WriteByte('\\')
		}
		l.out.WriteRune(r)
	}
}

func isAlphanumeric(b byte) bool {
	return b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}
