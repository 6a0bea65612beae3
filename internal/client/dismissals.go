package client

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/review/history"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// FindIssue returns the report's issue with that id or fingerprint, or with a source of that id.
func FindIssue(report schemas.Report, name string) (schemas.Issue, error) {
	issues := slices.Concat(report.Findings, report.Dismissed)
	named := func(id string) bool { return strings.EqualFold(id, name) }
	i := slices.IndexFunc(issues, func(issue schemas.Issue) bool { return named(issue.ID) || named(issue.Fingerprint) })
	if i < 0 {
		i = slices.IndexFunc(issues, func(issue schemas.Issue) bool {
			return slices.ContainsFunc(issue.Sources, func(source schemas.Finding) bool { return named(source.ID) })
		})
	}
	if i < 0 {
		return schemas.Issue{}, fmt.Errorf("review %s has no finding %q", report.ReviewID, name)
	}
	return issues[i], nil
}

// Covers reports whether a dismissal is of this very issue, at a severity no milder than it has now.
func Covers(d history.Dismissal, issue schemas.Issue) bool {
	return d.Fingerprint != "" && d.Fingerprint == issue.Fingerprint && (d.Severity == "" || d.Severity.AtLeast(issue.Severity))
}

// Dismiss keeps an issue out of the repository's later reviews on this store.
func (c *Client) Dismiss(ctx context.Context, dismissing schemas.Dismissing) error {
	_, err := c.bus.Ask(ctx, c.lane, schemas.DismissFinding, dismissing)
	return err
}

// Restore undoes a dismissal, and reports whether the store had it.
func (c *Client) Restore(ctx context.Context, repository, fingerprint string) (bool, error) {
	return c.bus.Ask(ctx, c.lane, schemas.RestoreFinding, schemas.Restoring{Repository: repository, Fingerprint: fingerprint})
}

// Dismissals returns those that the store holds for a repository.
func (c *Client) Dismissals(ctx context.Context, repository string) ([]history.Dismissal, error) {
	memory, err := records.Memory(ctx, c.bus, repository)
	return memory.Dismissals, err
}
