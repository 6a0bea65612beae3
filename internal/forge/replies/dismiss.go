package replies

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/bus"
	"fleet/internal/forge"
	"fleet/internal/forge/command"
	"fleet/internal/forge/summary"
	"fleet/internal/report/render"
	"fleet/internal/review/history"
	"fleet/schemas"
)

// dismiss clears a finding in the summary, where every runner sees it, and then in the store.
func (r Responder) dismiss(ctx context.Context, call forge.Call) (string, error) {
	by := call.Comment.Author.Login
	if r.BarAuthor && strings.EqualFold(by, r.Pull.Author.Login) {
		return "", refusal("Here, a pull request's author may not dismiss its findings. Ask someone else with write access.")
	}
	var issue schemas.Issue
	memory, err := r.Forge.Amend(ctx, r.Pull.Ref, func(memory *summary.Memory) (err error) {
		var reason string
		if issue, reason, err = findingOf(call, *memory); err == nil {
			memory.Dismiss(issue.Fingerprint, mask(reason), by, r.Clock.Now())
		}
		return err
	})
	if err != nil {
		return "", err
	}
	dismissal, _ := memory.Dismissal(issue.Fingerprint)
	dismissing := schemas.Dismissing{Repository: r.Repository(ctx, r.Pull.Ref), Issue: issue, Reason: dismissal.Reason, By: dismissal.By}
	if _, err := r.Bus.Ask(ctx, r.Lane, schemas.DismissFinding, dismissing); bus.IsTransient(ctx, err) {
		return "", err
	} else if err != nil {
		r.Warn("the dismissal holds on the pull request, but is not in the store", err)
	}
	return fmt.Sprintf("%s dismissed %s. %s\n\n%s", render.Code(dismissal.By), render.Code(render.Title(issue)), statusLine(memory), sharing(dismissal)), nil
}

// findingOf returns the finding that a command is about, and the reason that it gives. A finding that
// is dismissed already counts, so that a command which failed halfway can be finished.
func findingOf(call forge.Call, memory summary.Memory) (issue schemas.Issue, reason string, err error) {
	candidates := slices.DeleteFunc(memory.Findings(), func(issue schemas.Issue) bool { return !inReach(call, issue) })
	open := len(candidates)
	if memory.Posted != nil {
		for _, issue := range memory.Posted.Report.Dismissed {
			if _, own := memory.Dismissal(issue.Fingerprint); own && inReach(call, issue) {
				candidates = append(candidates, issue)
			}
		}
	}
	name, rest := command.CutWord(call.Text)
	name = strings.Trim(name, "`[]")
	named := slices.IndexFunc(candidates, func(issue schemas.Issue) bool {
		return name != "" && (strings.EqualFold(issue.ID, name) || strings.EqualFold(issue.Fingerprint, name))
	})
	switch {
	case named >= 0 && !call.InFindingThread() && predates(call, memory):
		return issue, "", refusal("A review was posted after this comment, and the ids may have changed. Check the summary, and say it again.")
	case named >= 0:
		issue, reason = candidates[named], rest
	case !call.InFindingThread():
		return issue, "", refusal("Name an open finding by its id in the summary, as in `/fleet dismiss K-001 REASON`, or reply in its thread.")
	case len(candidates) == 0:
		return issue, "", refusal("This finding is no longer open.")
	case open > 1:
		return issue, "", refusal("This thread has several open findings. Name one by its id in the summary, as in `/fleet dismiss K-001 REASON`.")
	default:
		issue, reason = candidates[0], call.Text
	}
	if reason == "" {
		return issue, "", refusal("Say why, as in `/fleet dismiss The gateway checks this`. The reason is kept, and later reviews are told it.")
	}
	return issue, reason, nil
}

// inReach keeps a command in a finding's thread from dismissing any other finding.
func inReach(call forge.Call, issue schemas.Issue) bool {
	return !call.InFindingThread() || call.About(issue.Fingerprint)
}

// sharing shows the entry that makes a dismissal part of the repository.
func sharing(dismissal history.Dismissal) string {
	const table = "[[dismissed]]"
	_, entry, _ := strings.Cut(string(history.FormatDismissals([]history.Dismissal{dismissal})), table)
	return fmt.Sprintf("<details><summary>To keep it for good, add this to <code>%s</code></summary>\n\n%s\n</details>",
		schemas.DismissalsFile, render.Fence(table+entry))
}
