package history

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"fleet/internal/target/diff"
)

// renameReach is how many lines from a quote a name must be gone from to count as renamed.
const renameReach = 10

// code is lines of a file as tokens, so that a quote is found however it has been formatted.
type code struct {
	rows   []diff.Row
	tokens []string
	// rowOf gives each token's index in rows.
	rowOf []int
}

func newCode(rows []diff.Row) *code {
	c := &code{rows: rows}
	for i, row := range rows {
		for _, token := range tokenize(row.Text) {
			c.tokens, c.rowOf = append(c.tokens, token), append(c.rowOf, i)
		}
	}
	return c
}

// tokenize returns each word, and each other character. It skips what formatters add and remove:
// white space, commas and semicolons.
func tokenize(text string) (tokens []string) {
	for text = strings.ReplaceAll(text, "'", `"`); text != ""; {
		size := len(text) - len(strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || r == '_' }))
		if size == 0 {
			_, size = utf8.DecodeRuneInString(text)
		}
		if strings.IndexByte(" \t\n\f\r,;", text[0]) < 0 {
			tokens = append(tokens, text[:size])
		}
		text = text[size:]
	}
	return tokens
}

// find returns the rows where a quote stands nearest to a line: as it was, or else with a variable renamed.
// It passes over the places that start on one of the lines in skip.
func (c *code) find(quote string, line int, skip ...int) (rows []diff.Row) {
	wanted := tokenize(quote)
	away := func(rows []diff.Row) int { return max(rows[0].New-line, line-rows[0].New) }
	for _, renames := range []bool{false, true} {
		for at := 0; len(wanted) > 0 && at+len(wanted) <= len(c.tokens); at++ {
			if !c.reads(at, wanted, renames) || slices.Contains(skip, c.rows[c.rowOf[at]].New) {
				continue
			}
			if here := c.rows[c.rowOf[at] : c.rowOf[at+len(wanted)-1]+1]; rows == nil || away(here) < away(rows) {
				rows = here
			}
		}
		if rows != nil {
			break
		}
	}
	return rows
}

// reads reports whether the tokens from at on are those wanted.
func (c *code) reads(at int, wanted []string, renames bool) bool {
	var replaced []string
	for i, want := range wanted {
		switch got := c.tokens[at+i]; {
		case got == want:
		case i == len(wanted)-1 && len(wanted) > minDistinctTokens && strings.HasPrefix(got, want):
			// A long quote was stored without its end.
		case renames && isVariable(wanted, i) && isVariable(c.tokens, at+i) && 4*len(replaced) < len(wanted)-3:
			replaced = append(replaced, want)
		default:
			return false
		}
	}
	// Where the old name is still in use, the line uses another variable, which may be the fix.
	from, _ := slices.BinarySearch(c.rowOf, c.rowOf[at]-renameReach)
	to, _ := slices.BinarySearch(c.rowOf, c.rowOf[at]+renameReach)
	return !slices.ContainsFunc(replaced, func(name string) bool { return slices.Contains(c.tokens[from:to], name) })
}

// isVariable reports whether a token is a plain name: no member, call, type or literal.
func isVariable(tokens []string, i int) bool {
	name := tokens[i]
	return unicode.IsLower([]rune(name)[0]) && !slices.Contains([]string{"true", "false", "nil", "null"}, name) &&
		(i == 0 || tokens[i-1] != "." && tokens[i-1] != `"`) && (i+1 == len(tokens) || tokens[i+1] != "(" && tokens[i+1] != ".")
}
