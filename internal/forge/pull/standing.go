package pull

import (
	"context"
	"slices"
	"strings"

	"fleet/internal/forge"
	"fleet/internal/forge/pushes"
)

// Standing returns what decides whether tokens may be spent on a pull request. label lets an outsider's in.
func Standing(ctx context.Context, client *forge.Client, pull forge.PullRequest, label string) (pushes.Standing, error) {
	outsider, err := client.Outsider(ctx, pull)
	return pushes.Standing{
		Head: pull.Head, BaseBranch: pull.BaseBranch, Open: pull.Open, Draft: pull.Draft,
		Outsider: outsider, Labelled: HasLabel(pull.Labels, label),
	}, err
}

// HasLabel reports whether the label is among these, in any letter case.
func HasLabel(labels []string, label string) bool {
	return slices.ContainsFunc(labels, func(other string) bool { return strings.EqualFold(other, label) })
}

// AwaitsReview reports whether the pull request may be reviewed, and its summary is not of its head.
func AwaitsReview(ctx context.Context, client *forge.Client, pull forge.PullRequest, label string) (bool, error) {
	now, err := Standing(ctx, client, pull, label)
	if err != nil || !now.Wanted() {
		return false, err
	}
	memory, err := client.Memory(ctx, pull.Ref)
	posted := memory.Posted
	return err == nil && (posted == nil || now.Target != pushes.Target{Head: posted.Head, BaseBranch: posted.BaseBranch}), err
}
