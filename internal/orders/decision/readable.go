package decision

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"fleet/internal/text"
)

// maxMargin keeps deep nesting from making the text many times the size of its data.
const maxMargin = 40

// Readable writes a tool's input or output as an outline, in which every string reads as it was
// printed. It keeps the keys in order, and any that is repeated.
func Readable(stored json.RawMessage) string {
	var printed string
	if json.Unmarshal(stored, &printed) == nil {
		return printed
	}
	if !json.Valid(stored) {
		return string(stored)
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber()
	var out strings.Builder
	outline(&out, decoder, "")
	return strings.TrimSpace(out.String())
}

// ReadableLine is Readable for a summary, in which a semicolon parts the fields of an object.
func ReadableLine(stored json.RawMessage) string {
	if !bytes.HasPrefix(stored, []byte("{")) {
		return Readable(stored)
	}
	return strings.NewReplacer(" |\n", "", "\n ", " ", "\n", "; ").Replace(Readable(stored))
}

// outline writes the next value of valid JSON, whose tokens therefore have no errors.
func outline(out *strings.Builder, decoder *json.Decoder, margin string) {
	token, _ := decoder.Token()
	switch value := token.(type) {
	case json.Delim:
		if !decoder.More() {
			out.WriteString(map[json.Delim]string{'{': " {}", '[': " []"}[value])
		}
		for decoder.More() {
			label := "-"
			if value == '{' {
				key, _ := decoder.Token()
				label = unambiguous(fmt.Sprint(key)) + ":"
			}
			out.WriteString("\n" + margin + label)
			outline(out, decoder, strings.Repeat(" ", min(len(margin)+2, maxMargin)))
		}
		_, _ = decoder.Token()
	case string:
		if lines := strings.ReplaceAll(text.Decode([]byte(value)), "\r", "\n"); strings.Contains(lines, "\n") {
			out.WriteString(" |" + strings.ReplaceAll("\n"+strings.TrimSuffix(lines, "\n"), "\n", "\n"+margin))
		} else {
			out.WriteString(" " + unambiguous(value))
		}
	case nil:
		out.WriteString(" null")
	default:
		fmt.Fprint(out, " ", value)
	}
}

// unambiguous quotes a string that could pass for another value, such as "7" or "".
func unambiguous(s string) string {
	if s == "" || s == "|" || s != strings.TrimSpace(s) || strings.ContainsAny(s, "\r\n") || json.Valid([]byte(s)) {
		return fmt.Sprintf("%q", s)
	}
	return s
}
