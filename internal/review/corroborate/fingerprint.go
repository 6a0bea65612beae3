package corroborate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"fleet/internal/text"
	"fleet/schemas"
)

// fingerprint digests the file, the quoted code and the tool's check, none of which changes when a
// finding is reworded or its line moves. Without a quote, the text stands in.
func fingerprint(issue schemas.Issue) string {
	_, check := CheckOf(issue)
	subject := text.WithoutSpaces(cmp.Or(issue.Quote, strings.ToLower(issue.Text)))
	sum := sha256.Sum256([]byte(issue.Path + "\x00" + subject + "\x00" + check))
	return hex.EncodeToString(sum[:6])
}

// separateFingerprints numbers the issues that share a fingerprint, from the top of the file down.
func separateFingerprints(issues []schemas.Issue) {
	byLine := make([]*schemas.Issue, len(issues))
	for i := range issues {
		byLine[i] = &issues[i]
	}
	slices.SortStableFunc(byLine, func(a, b *schemas.Issue) int { return cmp.Compare(a.Line, b.Line) })
	taken := make(Names, len(issues))
	for _, issue := range byLine {
		issue.Fingerprint = taken.Claim(issue.Fingerprint)
	}
}

// CheckOf names the analyzer's check behind an issue, if there is one. The secrets scan comes first.
func CheckOf(issue schemas.Issue) (tool, check string) {
	for _, source := range issue.Sources {
		if source.Check != "" && (check == "" || source.Tool == schemas.SecretScanner) {
			tool, check = source.Tool, source.Check
		}
	}
	return tool, check
}
