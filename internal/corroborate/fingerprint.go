package corroborate

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"fleet/schemas"
)

func assignFingerprints(issues []schemas.Issue) {
	taken := make(Names, len(issues))
	for i, issue := range issues {
		sum := sha256.Sum256([]byte(issue.Path + "\x00" + cmp.Or(strings.Join(strings.Fields(issue.Quote), ""), issue.Text)))
		issues[i].Fingerprint = taken.Claim(hex.EncodeToString(sum[:6]))
	}
}
