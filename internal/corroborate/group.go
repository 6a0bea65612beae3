package corroborate

import (
	"strings"

	"fleet/schemas"
)

type claim struct {
	*schemas.Finding
	words map[string]bool
}

type cluster struct{ members []*claim }

func readClaims(findings []schemas.Finding) []*claim {
	claims := make([]*claim, len(findings))
	for i := range findings {
		claims[i] = &claim{&findings[i], map[string]bool{}}
		for _, word := range strings.Fields(strings.ToLower(findings[i].Text)) {
			claims[i].words[word] = true
		}
	}
	return claims
}

func group(claims []*claim) []*cluster {
	var groups []*cluster
next:
	for _, c := range claims {
		for _, g := range groups {
			first, shared := g.members[0], 0
			for word := range c.words {
				if first.words[word] {
					shared++
				}
			}
			if first.Path == c.Path && first.Line == c.Line && 5*shared >= len(c.words)+len(first.words) {
				g.members = append(g.members, c)
				continue next
			}
		}
		groups = append(groups, &cluster{[]*claim{c}})
	}
	return groups
}
