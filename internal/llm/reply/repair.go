package reply

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kaptinlin/jsonrepair"
)

const (
	maxRepairBytes = 256 << 10
	maxDepth       = 64
	maxKeyBytes    = 64
)

// repair mends the document that s starts with, and returns how much of s it took. The library
// would close a document that was cut off, so it sees only one whose end has been found here.
func repair(s string) (json.RawMessage, int, error) {
	mended, length, err := delimit(s)
	if err != nil {
		return nil, 0, err
	}
	var document json.RawMessage
	fault := json.Unmarshal([]byte(mended), &document)
	if fault == nil {
		return document, length, nil
	}
	if len(mended) <= maxRepairBytes {
		if mended, err = jsonrepair.Repair(mended); err == nil && json.Valid([]byte(mended)) {
			return json.RawMessage(mended), length, nil
		}
	}
	return nil, 0, fmt.Errorf("the reply's JSON is broken: %w", fault)
}

// delimit copies a document up to its closing bracket, escaping what its strings left bare.
func delimit(s string) (mended string, length int, err error) {
	var out strings.Builder
	var open []byte
	var previous byte
	for at := 0; at < len(s); at++ {
		c := s[at]
		switch {
		case c == '"' || c == '\'':
			inObject := open[len(open)-1] == '{'
			at += copyString(&out, s[at:], inObject && previous != ':', open)
			previous = '"'
			continue
		case strings.HasPrefix(s[at:], "//"):
			comment, _, _ := strings.Cut(s[at:], "\n")
			at += len(comment) - 1
			continue
		case strings.HasPrefix(s[at:], "```"):
			at = len(s)
		case c == '{' || c == '[':
			if open = append(open, c); len(open) > maxDepth {
				return "", 0, fmt.Errorf("the reply's JSON is nested more than %d deep", maxDepth)
			}
		case c == '}' || c == ']':
			if (c == '}') != (open[len(open)-1] == '{') {
				return "", 0, fmt.Errorf("the reply's JSON is broken: %q closes the wrong bracket", c)
			}
			if open = open[:len(open)-1]; len(open) == 0 {
				return out.String() + string(c), at + 1, nil
			}
		}
		out.WriteByte(c)
		if strings.IndexByte(spaces, c) < 0 {
			previous = c
		}
	}
	return "", 0, fmt.Errorf("%w in the middle of its JSON", ErrCutOff)
}

// copyString writes the string that s starts with as valid JSON, and returns the index of its end.
func copyString(out *strings.Builder, s string, isKey bool, open []byte) int {
	out.WriteByte('"')
	for at := 1; at < len(s); at++ {
		switch c := s[at]; {
		case c == s[0] && (isKey || endsValue(s[at+1:], open)):
			out.WriteByte('"')
			return at
		case c == '\\' && at+1 < len(s) && s[at+1] == '\'':
			out.WriteByte('\'')
			at++
		case c == '\\' && isEscape(s[at+1:]):
			out.WriteString(s[at : at+2])
			at++
		case c == '"' || c == '\\' || c < ' ':
			fmt.Fprintf(out, `\u%04x`, c)
		default:
			out.WriteByte(c)
		}
	}
	return len(s)
}

func isEscape(s string) bool {
	if strings.HasPrefix(s, "u") {
		return len(s) >= 5 && strings.Trim(s[1:5], "0123456789abcdefABCDEF") == ""
	}
	return s != "" && strings.IndexByte(`"\/bfnrt`, s[0]) >= 0
}

// endsValue tells a string's closing quote from a bare one inside it: what follows must go on as
// the open brackets demand.
func endsValue(after string, open []byte) bool {
	for _, bracket := range slices.Backward(open) {
		rest := strings.TrimLeft(after, spaces)
		onNewLine := strings.Contains(after[:len(after)-len(rest)], "\n")
		rest, comma := strings.CutPrefix(rest, ",")
		rest = strings.TrimLeft(rest, spaces)
		inObject := bracket == '{'
		switch {
		case rest == "", strings.HasPrefix(rest, "// "):
			return true
		case inObject && rest[0] == '}', !inObject && rest[0] == ']':
			after = rest[1:]
		case inObject:
			return (comma || onNewLine) && startsKey(rest)
		default:
			return (comma || onNewLine) && strings.IndexByte(`{["'0123456789`, rest[0]) >= 0
		}
	}
	// A quote right after the last bracket shows that the bracket was inside the string.
	return !strings.HasPrefix(after, `"`)
}

// startsKey reports whether s starts with a name, quoted or not, and a colon.
func startsKey(s string) bool {
	key, _, found := strings.Cut(s[:min(len(s), maxKeyBytes)], ":")
	key = strings.TrimRight(key, spaces)
	allowed := "abcdefghijklmnopqrstuvwxyz0123456789_"
	if len(key) > 2 && (key[0] == '"' || key[0] == '\'') && key[len(key)-1] == key[0] {
		key, allowed = key[1:len(key)-1], allowed+" -"
	}
	return found && key != "" && strings.Trim(strings.ToLower(key), allowed) == ""
}
