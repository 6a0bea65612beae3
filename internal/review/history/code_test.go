package history

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func FuzzTokenizeAgreesWithItsPattern(f *testing.F) {
	for _, seed := range []string{"", "a.b(c_1, 'x');", "größe += ½\t\r\n", "\xff名前\u00a0=1"} {
		f.Add(seed)
	}
	pattern := regexp.MustCompile(`[\pL\pN_]+|[^\s,;]`)
	f.Fuzz(func(t *testing.T, code string) {
		if got, want := tokenize(code), pattern.FindAllString(strings.ReplaceAll(code, "'", `"`), -1); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
