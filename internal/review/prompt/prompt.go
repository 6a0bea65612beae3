// Package prompt writes what the models of a review are told. System is the same for every seat, so
// that providers can cache it along with the material. Only the last part, a seat's brief, differs.
package prompt

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"fleet/internal/review/bundle"
	"fleet/internal/review/contract"
	"fleet/schemas"
)

var (
	//go:embed system.txt
	system string
	//go:embed verifier.txt
	verifier string
)

// sharedFields are the contract fields that System already asks for, under some name.
var sharedFields = []string{"FINDING_ID", "TITLE", "FINDING", "S_LEVEL", "LOCATION", "QUOTE", "FIX", "ACTION", "RECOMMENDATION"}

// System is the text that all seats share. It includes the legend of the material's format.
var System = strings.Replace(strings.TrimSpace(system), "{legend}", bundle.Legend, 1)

// Brief is a faction's own part of the prompt, which goes last. Context is optional extra text, such
// as prior findings.
func Brief(f schemas.Faction, context string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Your faction: %s", f.Profile.Name)
	if f.Profile.Perspective != "" {
		fmt.Fprintf(&b, " (%s)", f.Profile.Perspective)
	}
	fmt.Fprintf(&b, ".\n%s\n", strings.TrimSpace(f.Prompt.System))
	if len(f.Voices) > 0 {
		b.WriteString("Look through each voice:\n")
	}
	for _, voice := range f.Voices {
		fmt.Fprintf(&b, "- %s: %s\n", voice.Name, voice.Focus)
	}
	list(&b, "Focus on", f.Prompt.FocusAreas)
	list(&b, "Do not flag", f.Prompt.DoNotFlag)
	fmt.Fprintf(&b, "Number findings from %s-001.\n", contract.Prefix(f))
	list(&b, "DETAILS, for findings within your brief", details(f))
	return paragraphs(b.String(), context)
}

// details describes the faction's own fields: the required ones, then those that only have a hint.
func details(f schemas.Faction) []string {
	hints := map[string]string{}
	if f.Profile.Learns {
		hints["RULE"] = "optional: one sentence to adopt as a repository rule"
	}
	switch f.Confidence.NativeType {
	case contract.Direct:
		hints["CONFIDENCE"] = "0 to 1"
	case contract.Qualitative:
		hints["CONFIDENCE"] = "HIGH, MEDIUM or LOW"
	case contract.ByReturn:
		hints["ROI_SCORE"] = "1 to 10, the return on making the fix"
	}
	maps.Copy(hints, f.Contract.Hints)

	var described []string
	done := slices.Clone(sharedFields)
	for _, name := range slices.Concat(f.Contract.RequiredFields, slices.Sorted(maps.Keys(hints))) {
		if slices.Contains(done, name) {
			continue
		}
		done = append(done, name)
		if hint := hints[name]; hint != "" {
			name += " (" + hint + ")"
		}
		described = append(described, name)
	}
	return described
}

func list(b *strings.Builder, label string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(b, "%s: %s.\n", label, strings.Join(items, "; "))
	}
}

func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, "\n\n")
}
