// Package text turns bytes into text, and makes untrusted text safe to show.
package text

import (
	"strings"
	"unicode"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads bytes as UTF-8, or as their byte-order mark says, and ends lines with LF alone.
func Decode(data []byte) string {
	// The decoders replace what is invalid, so there is no error to handle.
	decoded, _, _ := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), data)
	return strings.ReplaceAll(string(decoded), "\r\n", "\n")
}

// Printable replaces the characters that steer a terminal or reorder text. It keeps tabs and newlines.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Line returns s as one printable line of at most limit characters.
func Line(s string, limit int) string {
	runes := []rune(Printable(strings.Join(strings.Fields(s), " ")))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// WithoutSpaces drops all white space, so that code compares equal after it is reformatted.
func WithoutSpaces(s string) string { return strings.Join(strings.Fields(s), "") }

// Tokens estimates the tokens in so many bytes of text.
func Tokens(bytes int) int { return (bytes + 3) / 4 }
