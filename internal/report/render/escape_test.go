package render_test

import (
	"bytes"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	gfmhtml "github.com/yuin/goldmark/v2/renderer/html"
	"pgregory.net/rapid"

	"fleet/internal/report/render"
	"fleet/internal/text"
)

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

var (
	// Task lists are left out: goldmark finds a checkbox anywhere in an item, GitHub only at its start.
	gfm      = parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewLinkifyParser()))
	toHTML   = gfmhtml.New(gfmhtml.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()))
	tag      = regexp.MustCompile(`<(/?[^ >]+)[^>]*>`)
	codeSpan = regexp.MustCompile(`(?s)<code>.*?</code>`)
	// live is what GitHub acts on after parsing, anywhere outside code.
	live = regexp.MustCompile(`(?i)@\w|://|www\.\w|#\d|\bgh-\d`)
)

// hostile draws text from the pieces that mean something in Markdown or to a terminal.
func hostile() *rapid.Generator[string] {
	pieces := []string{
		"`", "``", "```", strings.Repeat("`", 90), "~~~", "~", "*", "**", "_", "\\", "|", "[", "]", "(", ")", "![", "](", "]:", "<", ">", "<img src=x>",
		"<!--", "-->", "&", "&#64;", "&lt;", ";", "@", "@user", "a@b.co", "http", "://", "https://x.test/a", "www", ".", "#", "1", "-", "---", "+", "=", ":", "$", "!", "\"",
		" ", " ", "    ", "\n", "\n\n", "\r", "\t", "\x1b[2J", "\u202e", "\u009b", "\u2028", "\xff", "a", "word", "é", "[x]", "gh", "?", "/",
	}
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 12), func(parts []string) string { return strings.Join(parts, "") })
}

// inert checks that Markdown has no link, image, HTML, mention or control, and returns its tags
// other than code, and its visible text.
func inert(t fataler, markdown string) (tags []string, visible string) {
	t.Helper()
	var page bytes.Buffer
	if err := toHTML.Render(&page, []byte(markdown), gfm.Parse([]byte(markdown))); err != nil {
		t.Fatalf("%v", err)
	}
	for _, match := range tag.FindAllStringSubmatch(page.String(), -1) {
		if name := match[1]; name == "a" || name == "img" || name == "!--" {
			t.Fatalf("%q became %s", markdown, &page)
		} else if name != "code" && name[0] != '/' {
			tags = append(tags, name)
		}
	}
	prose := html.UnescapeString(tag.ReplaceAllString(codeSpan.ReplaceAllString(page.String(), " "), " "))
	if live.MatchString(prose) || text.Printable(markdown) != markdown {
		t.Fatalf("%q is live as %s", markdown, &page)
	}
	return tags, html.UnescapeString(tag.ReplaceAllString(page.String(), ""))
}

// essence drops what escaping may change: spacing, and the backticks around code.
func essence(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '`' {
			return -1
		}
		return r
	}, s)
}

func checkEscapes(t fataler, s string) {
	t.Helper()
	for markdown, want := range map[string]string{
		render.Inline(s) + " end":                            "p",
		"- " + render.Inline(s) + " end":                     "ul li",
		"start " + render.Code(s) + " end":                   "p",
		render.Fence(s) + "\nend":                            "pre p",
		"|h|h|\n|-|-|\n| " + render.Cell(s) + " | **end** |": "table thead tr th th tbody tr td td strong",
	} {
		if tags, _ := inert(t, markdown); strings.Join(tags, " ") != want {
			t.Fatalf("%q as %q has the structure %v, want %s", s, markdown, tags, want)
		}
	}
	tags, _ := inert(t, render.Quote(s)+"\n# end")
	if tags = slices.DeleteFunc(tags, func(name string) bool { return name == "p" || name == "del" }); strings.Join(tags, " ") != "blockquote h1" {
		t.Fatalf("%q quoted as %q has the structure %v", s, render.Quote(s), tags)
	}
	want := essence(text.Printable(strings.Join(strings.Fields(s), " ")))
	if _, visible := inert(t, render.Inline(s)); essence(visible) != want {
		t.Fatalf("%q as %q shows %q", s, render.Inline(s), visible)
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	t.Parallel()
	for seed := range 1000 {
		checkEscapes(t, hostile().Example(seed))
	}
}

func FuzzEscapes(f *testing.F) {
	for _, seed := range []string{"[`a]: http://x.test`", "<`a@b.co>`", "`a`@b", "1`a@b.co`", "![x](y)", "a\\|`b\\|c`", "]` `(x)", "```\n# out"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) { checkEscapes(t, s) })
}

func TestOrdinaryTextReadsAsWritten(t *testing.T) {
	t.Parallel()
	for _, s := range []string{
		"Call `http.Get(req.URL)` only after checking the host (see `allow_list`).",
		"max_turns is 25, so i <= n and a * b > c && items[i] != nil; 50% of C:\\temp costs ~$5!",
		"--force skips the check: use x := <-done, or #define it.",
	} {
		if got := render.Inline(s); got != s {
			t.Errorf("got  %s\nwant %s", got, s)
		}
	}
	if got, want := render.Inline("Ask @ops (https://x.test/a)."), "Ask `@ops` (`https://x.test/a`)."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
