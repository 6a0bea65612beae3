package prompt_test

import (
	"strings"
	"testing"

	"fleet/internal/review/bundle"
	"fleet/internal/review/faction"
	"fleet/internal/review/prompt"
)

func TestBriefsAreShortAndSystemIsShared(t *testing.T) {
	t.Parallel()
	catalog, err := faction.Load()
	if err != nil {
		t.Fatal(err)
	}
	system := prompt.System
	if !strings.Contains(system, bundle.Legend) {
		t.Error("the system text lacks the legend")
	}
	var ids []string
	for _, f := range catalog.All() {
		ids = append(ids, f.ID)
	}
	lineup, err := catalog.Select(faction.Choice{Factions: ids, Topic: "debug the algorithm's architecture"})
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range lineup.Factions {
		if strings.Contains(strings.ToLower(system), f.ID) {
			t.Errorf("the system text names %s", f.ID)
		}
		brief := prompt.Brief(f, "")
		t.Logf("%s: %d bytes, after %d shared", f.ID, len(brief), len(system))
		if first, _, _ := strings.Cut(brief, "\n"); !strings.Contains(first, f.Profile.Name) || len(brief) > 1400 {
			t.Errorf("%s: a brief of %d bytes that starts %q", f.ID, len(brief), first)
		}
		for _, field := range f.Contract.RequiredFields {
			if !strings.Contains(system+brief, field) && field != "ACTION" && field != "RECOMMENDATION" {
				t.Errorf("%s is never asked for %s", f.ID, field)
			}
		}
		if strings.Contains(brief, "RULE") != f.Profile.Learns {
			t.Errorf("%s: only a faction that learns may propose a rule", f.ID)
		}
		if got := prompt.Brief(f, "Prior findings"); got != brief+"\n\nPrior findings" {
			t.Errorf("%s: context does not go last: %q", f.ID, got)
		}
	}
}
