package github

import (
	"cmp"
	"context"
	"strconv"

	"github.com/google/go-github/v94/github"

	"fleet/internal/forge"
	"fleet/schemas"
)

func commentOf(c *github.IssueComment) forge.Comment {
	return forge.Comment{ID: c.GetID(), Author: userOf(c.GetUser()), Body: c.GetBody(), URL: c.GetHTMLURL(), Created: c.GetCreatedAt().Time}
}

func (a api) Comments(ctx context.Context, ref forge.Ref) (comments []forge.Comment, err error) {
	for comment, err := range a.Issues.ListCommentsIter(ctx, ref.Owner, ref.Repo, ref.Number, &github.IssueListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return nil, err
		}
		comments = append(comments, commentOf(comment))
	}
	return comments, nil
}

func (a api) AddComment(ctx context.Context, ref forge.Ref, body string) (forge.Comment, error) {
	comment, _, err := a.Issues.CreateComment(ctx, ref.Owner, ref.Repo, ref.Number, github.IssueCommentRequest{Body: body})
	return commentOf(comment), err
}

func (a api) EditComment(ctx context.Context, ref forge.Ref, id int64, body string) error {
	_, _, err := a.Issues.UpdateComment(ctx, ref.Owner, ref.Repo, id, github.IssueCommentRequest{Body: body})
	return err
}

func (a api) DeleteComment(ctx context.Context, ref forge.Ref, id int64) error {
	_, err := a.Issues.DeleteComment(ctx, ref.Owner, ref.Repo, id)
	return err
}

// Threads groups the review comments, each of which names the first of its thread.
func (a api) Threads(ctx context.Context, ref forge.Ref) (threads []forge.Thread, err error) {
	index := map[int64]int{}
	options := &github.PullRequestListCommentsOptions{ListOptions: fullPages()}
	for c, err := range a.PullRequests.ListCommentsIter(ctx, ref.Owner, ref.Repo, ref.Number, options) {
		if err != nil {
			return nil, err
		}
		first := cmp.Or(c.GetInReplyTo(), c.GetID())
		if _, started := index[first]; !started {
			index[first], threads = len(threads), append(threads, forge.Thread{ID: strconv.FormatInt(first, 10)})
		}
		thread := &threads[index[first]]
		thread.Comments = append(thread.Comments, forge.Comment{
			ID: c.GetID(), Author: userOf(c.GetUser()), Body: c.GetBody(), URL: c.GetHTMLURL(), Created: c.GetCreatedAt().Time,
		})
	}
	return threads, nil
}

func (a api) AddThreads(ctx context.Context, pull forge.PullRequest, body string, comments []forge.Inline) error {
	// COMMENT leaves the gate to the commit status, and works on the account's own pull requests.
	review := github.PullRequestReviewRequest{CommitID: &pull.Head, Event: new("COMMENT"), Body: &body}
	for _, at := range comments {
		side := "RIGHT"
		if at.Removed {
			side = "LEFT"
		}
		comment := &github.DraftReviewComment{Path: at.Path, Body: at.Body, Side: &side, Line: &at.Last}
		if at.First < at.Last {
			comment.StartSide, comment.StartLine = &side, &at.First
		}
		review.Comments = append(review.Comments, comment)
	}
	_, _, err := a.PullRequests.CreateReview(ctx, pull.Owner, pull.Repo, pull.Number, review)
	return err
}

func (a api) Reply(ctx context.Context, ref forge.Ref, thread forge.Thread, body string) error {
	_, _, err := a.PullRequests.CreateCommentInReplyTo(ctx, ref.Owner, ref.Repo, ref.Number, body, thread.Comments[0].ID)
	return err
}

func (a api) EditInThread(ctx context.Context, ref forge.Ref, _ forge.Thread, id int64, body string) error {
	_, _, err := a.PullRequests.UpdateComment(ctx, ref.Owner, ref.Repo, id, github.UpdatePullRequestCommentRequest{Body: body})
	return err
}

const threadsQuery = `query($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id comments(first: 1) { nodes { fullDatabaseId } } }
  } } }
}`

// Resolve needs GraphQL, as REST knows only a thread's comments.
func (a api) Resolve(ctx context.Context, ref forge.Ref, thread forge.Thread, resolved bool) error {
	mutation := "resolveReviewThread"
	if !resolved {
		mutation = "unresolveReviewThread"
	}
	variables := map[string]any{"owner": ref.Owner, "repo": ref.Repo, "number": ref.Number}
	for {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads threadPage }
			}
		}
		if err := a.graphQL(ctx, threadsQuery, variables, &data); err != nil {
			return err
		}
		page := data.Repository.PullRequest.ReviewThreads
		for _, node := range page.Nodes {
			if first := node.Comments.Nodes; len(first) > 0 && first[0].FullDatabaseID == thread.ID {
				return a.graphQL(ctx, "mutation($id: ID!) { "+mutation+"(input: {threadId: $id}) { thread { id } } }", map[string]any{"id": node.ID}, nil)
			}
		}
		if !page.PageInfo.HasNextPage {
			return nil
		}
		variables["after"] = page.PageInfo.EndCursor
	}
}

type threadPage struct {
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
	Nodes []struct {
		ID       string
		Comments struct {
			Nodes []struct{ FullDatabaseID string }
		}
	}
}

func (api) SuggestionInfo(schemas.Edit) string { return "suggestion" }
