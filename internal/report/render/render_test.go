package render_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"fleet/internal/report/render"
	"fleet/internal/text"
	"fleet/schemas"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

func issue(id string, severity schemas.Severity, sources ...schemas.Finding) schemas.Issue {
	f := sources[0]
	return schemas.Issue{
		ID: id, Text: f.Text, Severity: severity, Confidence: 0.7, Category: "Security", Path: f.Path, Line: f.Line,
		Quote: f.Quote, Anchor: f.Anchor, Evidence: f.Evidence, Fix: f.Fix, Sources: sources,
	}
}

func sample() schemas.Report {
	started := time.Date(2026, 3, 7, 14, 5, 0, 0, time.UTC)
	cost := schemas.Cost{Model: "openai/small", DurationMS: 4200, Usage: schemas.Usage{Input: 3000, Cached: 1000, Output: 500, Calls: 1, Estimated: true}}
	report := schemas.Report{
		ReviewID: "r-1", Status: schemas.Incomplete, Reviewed: true, Mode: "standard", Target: "uncommitted changes",
		Started: started, Finished: started.Add(6 * time.Second), Usage: cost.Usage.Plus(cost.Usage), Budget: 200_000,
		Notices: []string{"Some findings are unverified."}, Confidence: 0.41, Recommendation: "Fix K-002 and X-001 before going ahead.",
		Dissent: []schemas.Dissent{{Faction: "federation", Issue: "X-001", Position: "rates it S2, not S1", Reason: "The URL isn't validated. Few callers can set it."}},
		Factions: []schemas.FactionReport{
			{
				ID: "federation", Name: "Federation", Status: "complete", Score: new(85.0), Rating: "ENGAGE", Summary: "Tidy, apart from the fetch.",
				TopFinding: "The URL isn't validated.", Findings: 2, Confidence: 0.57, Verdict: "MEDIUM", Cost: cost,
			},
			{
				ID: "klingon", Name: "Klingon Empire", Status: "complete", Rating: "Dishonorable",
				TopFinding: "SQL built by concatenation", Findings: 3, Confidence: 0.66, Verdict: "MEDIUM", Cost: cost,
			},
			{ID: "ferengi", Name: "Ferengi Alliance", Perspective: "cost", Status: "failed", Error: "no reply within 2m0s"},
		},
		Findings: []schemas.Issue{
			issue("X-001", "S1", schemas.Finding{
				Faction: "klingon", ID: "K-001", Severity: "S1", Path: "api/hook.go", Line: 42, Quote: "\tresp, err := http.Get(req.URL)", Anchor: schemas.Anchored,
				Text: "Server-side request forgery: `req.URL` comes from the caller and is fetched unchecked.", Evidence: "Post an internal address as the hook.",
				Fix: "Check the host against an allow-list:\n```go\nif !allowed(u) {\n\treturn errHost\n}\n```", Details: map[string]string{"EXPLOITABILITY": "Trivial"},
			}, schemas.Finding{Faction: "federation", ID: "B-002", Severity: "S2", Text: "The URL isn't validated."}),
			issue("K-002", "S0", schemas.Finding{
				Faction: "klingon", ID: "K-002", Severity: "S0", Path: "db/my query.go", Line: 9, Tool: "gosec", Check: "G202", Anchor: schemas.Anchored,
				Text: "SQL built by concatenation", Quote: "\tq := \"SELECT * FROM t WHERE id = \" +\n\t\tid",
			}),
			issue("K-003", "S1", schemas.Finding{Faction: "klingon", ID: "K-003", Severity: "S1", Path: "api/hook.go", Text: "The token is logged.", Quote: "log(token)", Anchor: schemas.Unanchored}),
			issue("B-003", "S3", schemas.Finding{Faction: "federation", ID: "B-003", Severity: "S3", Text: "No test covers the hook.", Missing: []string{"LOCATION"}}),
		},
		Fixed:         []schemas.Issue{{ID: "K-004", Severity: "S1", Text: "No timeout", Path: "api/hook.go", Standing: schemas.Fixed}},
		Dismissed:     []schemas.Issue{{ID: "B-005", Severity: "S3", Text: "Long function", Standing: schemas.Dismissed, Reason: "generated"}},
		ProposedRules: []string{"Fetch only allow-listed hosts."},
		Analyzers:     []schemas.AnalyzerRun{{Name: "gosec", Read: []string{"api/hook.go"}, DurationMS: 830}},
		Coverage: []schemas.Coverage{
			{Path: "api/hook.go", Status: "reviewed"}, {Path: "db/my query.go", Status: "reviewed"}, {Path: "logo.png", Status: "skipped", Reason: "binary"},
		},
	}
	report.Findings[0].Title, report.Findings[0].Doubt = "The hook fetches any URL", "Whether a proxy filters the request."
	report.Findings[0].Edit = &schemas.Edit{Line: 42, EndLine: 42, Old: "\tresp, err := http.Get(req.URL)", New: "\tresp, err := fetch(req.URL)"}
	report.Findings[0].Verification, report.Findings[0].Standing = schemas.Confirmed, schemas.StillOpen
	report.Findings[1].Verification, report.Findings[1].Standing = schemas.Unverified, schemas.New
	return report
}

// write renders in one of Write's formats, or for a plain terminal.
func write(t fataler, report schemas.Report, format string) string {
	t.Helper()
	var out bytes.Buffer
	var err error
	if format == "terminal" {
		err = render.Terminal(&out, report, 80, false)
	} else {
		err = render.Write(&out, report, format)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out.String()
}

func TestWholeReports(t *testing.T) {
	t.Parallel()
	for format, file := range map[string]string{"markdown": "testdata/report.md", "terminal": "testdata/report.txt"} {
		got := write(t, sample(), format)
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(file)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}

func TestUnreadWorkNeverLooksClean(t *testing.T) {
	t.Parallel()
	for _, report := range []schemas.Report{{Status: "rejected"}, {Status: "failed", Reviewed: true}, {Status: "incomplete"}} {
		report.Error = "the cause"
		for _, format := range []string{"markdown", "terminal", "sarif", "rdjson"} {
			out := write(t, report, format)
			if !strings.Contains(out, "NOT REVIEWED") || !strings.Contains(out, "the cause") || strings.Contains(out, "No findings") || strings.Contains(out, "None.") {
				t.Errorf("%s as %s:\n%s", report.Status, format, out)
			}
		}
	}
}

func TestEmptyReportKeepsItsShape(t *testing.T) {
	t.Parallel()
	report := schemas.Report{Status: "complete", Reviewed: true, Mode: "quick", Fixed: []schemas.Issue{{}}}
	if out := write(t, report, "json"); strings.Contains(out, "null") || !strings.Contains(out, `"findings": []`) || report.Fixed[0].Sources != nil {
		t.Error(out)
	}
	report.Factions = []schemas.FactionReport{{ID: "a", Status: "complete", Verdict: "VERY_LOW"}}
	out := write(t, report, "markdown")
	for _, want := range []string{
		"**VERY_LOW confidence**: a", "**Mode**: quick\n", "### Faction Summary", "### Cost Summary", "### Cross-Faction Findings",
		"### Must-Fix Checklist", "### Single-Faction Findings", "### Fleet Recommendation", "### Dissent", "### Coverage",
	} {
		var found bool
		if _, out, found = strings.Cut(out, want); !found {
			t.Fatalf("%s is missing or out of order", want)
		}
	}
	if err := render.CheckFormat("yaml"); err == nil || !strings.Contains(err.Error(), "yaml") || render.CheckFormat("sarif") != nil {
		t.Errorf("got %v", err)
	}
}

func TestCoverageOfThousandsOfFilesIsBrief(t *testing.T) {
	t.Parallel()
	report := sample()
	for i := range 5000 {
		report.Coverage = append(report.Coverage, schemas.Coverage{Path: fmt.Sprintf("vendor/%d.go", i), Status: "skipped", Reason: "vendored"})
	}
	report.Coverage = append(report.Coverage, schemas.Coverage{Path: "last.go", Status: "failed", Reason: "no quorum"})
	if out := render.CoverageMarkdown(report); len(out) > 3000 || !strings.Contains(out, "\n\n- failed (no quorum): `last.go`") || !strings.Contains(out, "and 4900 more") {
		t.Error(out)
	}
}

func reportOf(s string) schemas.Report {
	f := schemas.Finding{Faction: s, ID: s, Text: s + "!", Path: s, Line: 1, Quote: s, Evidence: s, Doubt: s + ".", Reason: s + ",", Fix: s, Tool: s, Check: s, Details: map[string]string{s: s + "?"}, Missing: []string{s}}
	issues := []schemas.Issue{issue(s, "S0", f, schemas.Finding{Faction: "other", Text: s}), issue(s, "S3", f)}
	issues[0].Title, issues[0].Doubt = s, s
	issues[1].Reason, issues[1].Category, issues[1].Path = s, s, ""
	return schemas.Report{
		ReviewID: s, Status: "incomplete", Error: s, Mode: s, Target: s, Topic: s + "?", Notices: []string{s}, Recommendation: s, ProposedRules: []string{s},
		Factions: []schemas.FactionReport{{ID: s, Perspective: s, Status: "failed", Error: s, TopFinding: s, Model: s}},
		Findings: issues, Fixed: issues, Dismissed: issues, Dissent: []schemas.Dissent{{Faction: s, Issue: s, Position: s, Reason: s}},
		Coverage: []schemas.Coverage{{Path: s, Status: "failed", Reason: s}}, Analyzers: []schemas.AnalyzerRun{{Name: s, Error: s}},
	}
}

func TestHostileReportsKeepTheirStructure(t *testing.T) {
	t.Parallel()
	structure := func(t fataler, s string) []string {
		tags, _ := inert(t, write(t, reportOf(s), "markdown"))
		return slices.DeleteFunc(tags, func(name string) bool {
			return slices.Contains([]string{"p", "pre", "strong", "del", "blockquote"}, name)
		})
	}
	want := structure(t, "calm")
	for seed := range 30 {
		s := hostile().Example(2*seed) + "a" + hostile().Example(2*seed+1)
		if diff := cmp.Diff(want, structure(t, s)); diff != "" {
			t.Fatalf("%s\n%s", diff, write(t, reportOf(s), "markdown"))
		}
		for _, format := range []string{"terminal", "json", "sarif", "rdjson"} {
			out := write(t, reportOf(s), format)
			if text.Printable(out) != out || format != "terminal" && !json.Valid([]byte(out)) {
				t.Fatalf("%s: %q", format, out)
			}
		}
		for line := range strings.Lines(write(t, reportOf(s), "terminal")) {
			if ansi.StringWidth(line) > 80 {
				t.Fatalf("too wide: %q", line)
			}
		}
	}
}

func TestColourChangesNoWords(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	if err := render.Terminal(&out, sample(), 80, true); err != nil {
		t.Fatal(err)
	}
	if plain := write(t, sample(), "terminal"); out.String() == plain || ansi.Strip(out.String()) != plain {
		t.Error(out.String())
	}
}

func TestPlainProgressPrintsEachChangeOnce(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	progress := render.NewProgress(&out, false, 0)
	for _, status := range []schemas.FactionStatus{"pending", "running", "complete"} {
		var updates sync.WaitGroup
		for range 4 {
			updates.Go(func() { progress.Update(schemas.Progress{Seats: []schemas.SeatProgress{{ID: "a", Status: status}}}) })
		}
		updates.Wait()
	}
	progress.Close()
	if want := "a: running\na: complete · 0 findings\n"; out.String() != want {
		t.Errorf("got %q", &out)
	}
}

func TestLiveProgressErasesWhatItDrew(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	progress := render.NewProgress(&out, true, 40)
	state := schemas.Progress{Target: "a\nb", Seats: []schemas.SeatProgress{{ID: "a", Status: "failed", Error: strings.Repeat("\x1b[2J界\n", 50)}}}
	progress.Update(state)
	progress.Update(state)
	progress.Close()
	progress.Update(state)
	frames := strings.Split(out.String(), "\r"+ansi.CursorUp(2)+ansi.EraseScreenBelow)
	if len(frames) != 3 || frames[2] != "" || strings.Count(frames[1], "\n") != 2 || text.Printable(frames[1]) != frames[1] {
		t.Fatalf("got %q", frames)
	}
	for line := range strings.Lines(frames[1]) {
		if ansi.StringWidth(line) >= 40 {
			t.Errorf("%q would wrap", line)
		}
	}
}
