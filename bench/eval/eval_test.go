package main

import (
	"regexp"
	"slices"
	"testing"

	"fleet/schemas"
)

func TestEveryBugHasACauseAndLiesInItsFiles(t *testing.T) {
	cases, err := loadCases("")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if _, err := regexp.Compile(c.Cause); err != nil || c.buggy() == (c.Cause == "") {
			t.Errorf("%s: cause %q: %v", c.ID, c.Cause, err)
		}
		for _, p := range c.Places {
			if !slices.Contains(c.Files, p.Path) {
				t.Errorf("%s: %s is not in the change", c.ID, p.Path)
			}
		}
	}
}

func TestOnlyTheFixesOwnCommentsAreDropped(t *testing.T) {
	got := withoutOwnComments("# old\n  // stops the leak\nguard()\nsend()\n", "# old\nsend()\n")
	if want := "# old\nguard()\nsend()\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScoring(t *testing.T) {
	bug := change{Cause: "leak", Places: []place{{"a.go", 10, 12}}}
	at := func(line int, text string) []schemas.Issue {
		return []schemas.Issue{{Path: "a.go", Line: line, Severity: schemas.S1, Sources: []schemas.Finding{{Text: text}}}}
	}
	confirmed := []schemas.Issue{{Severity: schemas.S1, Anchor: schemas.Unanchored, Verification: schemas.Confirmed}}
	for name, c := range map[string]struct {
		change
		report        schemas.Report
		before, after string
	}{
		"explained":   {bug, schemas.Report{Reviewed: true, Findings: at(15, "It Leaks")}, "found", "found"},
		"other cause": {bug, schemas.Report{Reviewed: true, Findings: at(10, "slow")}, "place only", "place only"},
		"elsewhere":   {bug, schemas.Report{Reviewed: true, Findings: at(16, "leak")}, "missed", "missed"},
		"rejected":    {bug, schemas.Report{Reviewed: true, Refuted: at(10, "leak")}, "found", "missed"},
		"no quorum":   {bug, schemas.Report{Findings: at(10, "leak")}, "not reviewed", "not reviewed"},
		"noise":       {change{}, schemas.Report{Reviewed: true, Refuted: at(1, "x")}, "false blocker", "passed"},
		"unanchored":  {change{}, schemas.Report{Reviewed: true, Findings: confirmed}, "passed", "false blocker"},
	} {
		var before, after score
		before.add(c.change, viewOf(c.report, schemas.Report{}, false))
		after.add(c.change, viewOf(c.report, schemas.Report{}, true))
		if before.word() != c.before || after.word() != c.after || after.found > 0 != (c.after == "found") {
			t.Errorf("%s: got %s, then %s", name, before.word(), after.word())
		}
	}
}

func TestAReplayedReplyCostsWhatItFirstDid(t *testing.T) {
	report := func(usage schemas.Usage, verifier int) schemas.Report {
		return schemas.Report{
			Factions: []schemas.FactionReport{{ID: "a", Usage: usage}},
			Verifier: &schemas.Cost{Usage: schemas.Usage{Input: verifier}},
		}
	}
	views := outcome{Fleet: report(schemas.Usage{Input: 100}, 20), Single: report(schemas.Usage{Replayed: 1}, 7)}.views()
	for i, want := range []int{100, 107, 100, 120} {
		if got := views[i].usage.Tokens(); got != want {
			t.Errorf("%s: got %d tokens, want %d", setups[i], got, want)
		}
	}
}
