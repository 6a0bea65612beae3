package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"fleet/internal/bus"
	"fleet/internal/report/render"
	"fleet/internal/review/history"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// OpenBranch is what a branch's latest review left open.
type OpenBranch struct {
	// Branch is empty for a folder and for a detached HEAD, and "pull:N" for a pull request.
	Branch   string `json:"branch"`
	ReviewID string `json:"review_id"`
	// Reviewed is false if that review left files unread, so that there may be more to find.
	Reviewed bool            `json:"reviewed"`
	Findings []schemas.Issue `json:"findings"`
}

// Headline says where the findings are open, and counts them.
func (b OpenBranch) Headline() string {
	mustFix := len(render.MustFix(schemas.Report{Findings: b.Findings}))
	said := fmt.Sprintf("%s: %d open, %d must-fix, as of review %s", cmp.Or(b.Branch, "No branch"), len(b.Findings), mustFix, b.ReviewID)
	if !b.Reviewed {
		said += ", in which all or part was NOT REVIEWED"
	}
	return said
}

// OpenFindings returns what is open on one of the project's branches, or on all of them by name. A
// branch that has had no review is absent.
func (c *Client) OpenFindings(ctx context.Context, project Project, branch string, all bool) ([]OpenBranch, error) {
	branches := []OpenBranch{}
	for _, repository := range project.Repositories {
		keys := records.BranchKey(schemas.Origin{Repository: repository, Branch: branch})
		if all {
			keys = records.RepositoryKey(repository) + ".*"
		}
		stored, err := records.Branches(c.bus).All(ctx, keys)
		if err != nil {
			return nil, err
		}
		dismissals, err := c.Dismissals(ctx, repository)
		if err != nil {
			return nil, err
		}
		for _, record := range stored {
			report, err := records.Report(ctx, c.bus, record.ReviewID)
			if err != nil && !errors.Is(err, bus.ErrNotFound) {
				return nil, err
			}
			branches = append(branches, OpenBranch{
				Branch: report.Origin.Branch, ReviewID: record.ReviewID, Reviewed: render.Reviewed(report),
				Findings: stillOpen(record.After, report, dismissals),
			})
		}
	}
	slices.SortStableFunc(branches, func(a, b OpenBranch) int { return cmp.Compare(a.Branch, b.Branch) })
	return branches, nil
}

// stillOpen returns the branch's issues that nobody has dismissed since its review. It prefers the
// report's copy of each, as a branch keeps only the start of the text.
func stillOpen(branch history.Branch, report schemas.Report, dismissals []history.Dismissal) []schemas.Issue {
	dismissed, whole := map[string]history.Dismissal{}, map[string]schemas.Issue{}
	for _, dismissal := range dismissals {
		dismissed[dismissal.Fingerprint] = dismissal
	}
	for _, issue := range report.Findings {
		whole[issue.Fingerprint+issue.ID] = issue
	}
	open := []schemas.Issue{}
	for _, issue := range branch.Open() {
		if reported, found := whole[issue.Fingerprint+issue.ID]; found {
			issue = reported
		}
		if !Covers(dismissed[issue.Fingerprint], issue) {
			open = append(open, issue)
		}
	}
	return open
}

// Snapshot returns what a review read, with its secrets masked.
func (c *Client) Snapshot(ctx context.Context, id string) (schemas.Snapshot, error) {
	r, err := records.Reviews(c.bus).Get(ctx, id)
	if err != nil {
		return schemas.Snapshot{}, err
	}
	plan, err := c.bus.Load[schemas.Plan](ctx, r.Plan)
	if err != nil {
		return schemas.Snapshot{}, err
	}
	return c.bus.Load[schemas.Snapshot](ctx, plan.Snapshot)
}
