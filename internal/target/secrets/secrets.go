// Package secrets finds secrets, with gitleaks' rules and Fleet's own, and masks them.
package secrets

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"fleet/schemas"
)

// Placeholder stands in for a secret. Further ones in a file are REDACTED_2 and so on, so that
// map keys and switch cases stay distinct.
const Placeholder = schemas.Redacted

// minRepeated is the length from which a secret is also masked wherever else it stands in the file.
const minRepeated = 10

// Mask hides the secrets in a file's content, and reports those that are surely secrets. Every line
// keeps its number. The path is empty for text that is no file, such as a commit message.
func Mask(path, content string) (masked string, hits []schemas.Finding) {
	leaks := scan(path, content, 0)
	var parts []span
	for _, found := range leaks {
		parts = append(parts, found.parts...)
	}
	if IsCredentialFile(path, content) {
		parts = lineParts(content, span{0, len(content)})
	}
	if len(parts) == 0 {
		return content, nil
	}
	masked, placeholders := hide(content, union(parts))
	masked = hideRepeats(masked, placeholders)
	return masked, findings(path, content, masked, leaks)
}

// union sorts spans, and joins those that overlap.
func union(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var joined []span
	for _, next := range spans {
		joined = extend(joined, next)
	}
	return joined
}

// hide replaces the parts of content, and returns the placeholder of each secret.
func hide(content string, parts []span) (masked string, placeholders map[string]string) {
	var out strings.Builder
	placeholders = map[string]string{}
	at := 0
	for _, part := range parts {
		secret := content[part.start:part.end]
		if placeholders[secret] == "" {
			placeholders[secret] = placeholder(len(placeholders) + 1)
		}
		out.WriteString(content[at:part.start])
		out.WriteString(placeholders[secret])
		at = part.end
	}
	out.WriteString(content[at:])
	return out.String(), placeholders
}

// hideRepeats masks a secret where it stands again, with nothing beside it that a rule knows.
func hideRepeats(masked string, placeholders map[string]string) string {
	var repeats []string
	for _, secret := range slices.Backward(slices.Sorted(maps.Keys(placeholders))) {
		// A password that is made of words may be a name in the code too.
		isName := !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("_-./ ", r) })
		if len(secret) >= minRepeated && (!isName || surelyRandom(secret)) {
			repeats = append(repeats, secret, placeholders[secret])
		}
	}
	return strings.NewReplacer(repeats...).Replace(masked)
}

func placeholder(n int) string {
	if n == 1 {
		return Placeholder
	}
	return fmt.Sprintf("%s_%d", Placeholder, n)
}

func isPlaceholder(s string) bool { return strings.TrimRight(s, "_0123456789") == Placeholder }
