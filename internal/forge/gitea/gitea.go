// Package gitea speaks the API of Gitea, which Forgejo shares.
package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	gitea "gitea.dev/sdk"

	"fleet/internal/forge"
)

type api struct{ *gitea.Client }

// New returns a client of the host.
func New(host forge.Host) (*forge.Client, error) {
	// The version is not asked for, as Forgejo numbers its own differently.
	client, err := gitea.NewClient(host.Site.String(), gitea.SetHTTPClient(host.HTTPClient("Authorization", "token ")), gitea.SetGiteaVersion(""))
	if err != nil {
		return nil, fmt.Errorf("setting up the Gitea client: %w", err)
	}
	return forge.NewClient(host, api{client}), nil
}

func index(ref forge.Ref) int64 { return int64(ref.Number) }

func userOf(user *gitea.User) forge.User {
	if user == nil {
		return forge.User{}
	}
	return forge.User{ID: user.ID, Login: user.UserName}
}

func (a api) Account(ctx context.Context) (string, error) {
	user, _, err := a.Users.GetMyUserInfo(ctx)
	return userOf(user).Login, err
}

func (a api) IsWriter(ctx context.Context, ref forge.Ref, user forge.User) (bool, error) {
	// The account behind workflows has a negative id, as have deleted users.
	if user.ID <= 0 {
		return false, nil
	}
	result, _, err := a.Repositories.CollaboratorPermission(ctx, ref.Owner, ref.Repo, user.Login)
	if forge.HTTPStatus(err) == http.StatusForbidden {
		return a.isWriterByAssignees(ctx, ref, user, err)
	}
	writers := []gitea.AccessMode{gitea.AccessModeWrite, gitea.AccessModeAdmin, gitea.AccessModeOwner}
	return result != nil && slices.Contains(writers, result.Permission), err
}

// isWriterByAssignees serves a token that is no administrator's, and so may not ask for another's
// rights. The assignees are the writers, and the members of any team that can only read.
func (a api) isWriterByAssignees(ctx context.Context, ref forge.Ref, user forge.User, refusal error) (bool, error) {
	assignees, _, err := a.Repositories.GetAssignees(ctx, ref.Owner, ref.Repo)
	if err != nil || !slices.ContainsFunc(assignees, func(other *gitea.User) bool { return other.ID == user.ID }) {
		return false, err
	}
	teams, _, err := a.Repositories.GetRepoTeams(ctx, ref.Owner, ref.Repo)
	// A person's repository has no teams, and says so with 405.
	if err != nil && forge.HTTPStatus(err) != http.StatusMethodNotAllowed {
		return false, err
	}
	if slices.ContainsFunc(teams, func(team *gitea.Team) bool {
		return !slices.Contains([]string{"write", "admin", "owner"}, team.UnitsMap["repo.code"])
	}) {
		return false, fmt.Errorf("the repository has a team that cannot write, so Fleet's account must be an administrator of it: %w", refusal)
	}
	return true, nil
}

func (a api) PullRequest(ctx context.Context, ref forge.Ref) (forge.PullRequest, error) {
	pull, _, err := a.PullRequests.GetPullRequest(ctx, ref.Owner, ref.Repo, index(ref))
	if err != nil || pull.Base == nil || pull.Head == nil {
		return forge.PullRequest{}, err
	}
	var labels []string
	for _, label := range pull.Labels {
		labels = append(labels, label.Name)
	}
	headRef := fmt.Sprintf("refs/pull/%d/head", ref.Number)
	return forge.PullRequest{
		Ref: ref, Title: pull.Title, Description: pull.Body, URL: pull.HTMLURL,
		Base: pull.Base.Sha, Head: pull.Head.Sha, BaseBranch: pull.Base.Ref, HeadRef: headRef,
		// With AGit, anyone who can read a repository can push a pull request into it, with no branch.
		Fork:   pull.Head.RepoID != pull.Base.RepoID || pull.Head.Ref == headRef,
		Author: userOf(pull.Poster), Labels: labels, Draft: pull.Draft, Open: pull.State == gitea.StateOpen,
	}, nil
}

func (a api) Merged(ctx context.Context, ref forge.Ref) (numbers []int, err error) {
	options := gitea.ListPullRequestsOptions{State: gitea.StateClosed, Sort: "recentupdate", Page: 1, PageSize: 30}
	pulls, _, err := a.PullRequests.ListRepoPullRequests(ctx, ref.Owner, ref.Repo, options)
	for _, pull := range pulls {
		if pull.HasMerged {
			numbers = append(numbers, int(pull.Index))
		}
	}
	return numbers, err
}

func (a api) Change(ctx context.Context, ref forge.Ref) (forge.Change, error) {
	diff, _, err := a.PullRequests.GetPullRequestDiff(ctx, ref.Owner, ref.Repo, index(ref), gitea.PullRequestDiffOptions{})
	return forge.Change{Diff: string(diff)}, err
}

func (a api) Paths(ctx context.Context, ref forge.Ref, revision string) (paths []string, err error) {
	const maxPages = 50
	for page, listed := 1, 0; page <= maxPages; page++ {
		tree, _, err := a.Git.GetTrees(ctx, ref.Owner, ref.Repo, gitea.ListTreeOptions{Ref: revision, Recursive: true, Page: page})
		if err != nil {
			return nil, err
		}
		for _, entry := range tree.Entries {
			if entry.Type == "blob" {
				paths = append(paths, entry.Path)
			}
		}
		if listed += len(tree.Entries); listed >= tree.TotalCount {
			return paths, nil
		}
	}
	return nil, forge.ErrTooLarge
}

func (a api) Content(ctx context.Context, ref forge.Ref, revision, path string) ([]byte, error) {
	content, _, err := a.Repositories.GetFile(ctx, ref.Owner, ref.Repo, revision, path)
	return content, err
}

func (a api) SetStatus(ctx context.Context, pull forge.PullRequest, status forge.Status) error {
	options := gitea.CreateStatusOption{State: gitea.StatusState(status.State), Description: status.Description, TargetURL: status.URL, Context: forge.StatusName}
	_, _, err := a.Repositories.CreateStatus(ctx, pull.Owner, pull.Repo, pull.Head, options)
	return err
}
