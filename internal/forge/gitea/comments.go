package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	gitea "gitea.dev/sdk"

	"fleet/internal/forge"
	"fleet/schemas"
)

func commentOf(c *gitea.Comment) forge.Comment {
	return forge.Comment{ID: c.ID, Author: userOf(c.Poster), Body: c.Body, URL: c.HTMLURL, Created: c.Created}
}

// Comments needs one request, as this list has no pages.
func (a api) Comments(ctx context.Context, ref forge.Ref) (comments []forge.Comment, err error) {
	listed, _, err := a.Issues.ListIssueComments(ctx, ref.Owner, ref.Repo, index(ref), gitea.ListIssueCommentOptions{Page: -1})
	for _, comment := range listed {
		comments = append(comments, commentOf(comment))
	}
	return comments, err
}

func (a api) AddComment(ctx context.Context, ref forge.Ref, body string) (forge.Comment, error) {
	comment, _, err := a.Issues.CreateIssueComment(ctx, ref.Owner, ref.Repo, index(ref), gitea.CreateIssueCommentOption{Body: body})
	if err != nil {
		return forge.Comment{}, err
	}
	return commentOf(comment), nil
}

func (a api) EditComment(ctx context.Context, ref forge.Ref, id int64, body string) error {
	_, _, err := a.Issues.EditIssueComment(ctx, ref.Owner, ref.Repo, id, gitea.EditIssueCommentOption{Body: body})
	return err
}

func (a api) DeleteComment(ctx context.Context, ref forge.Ref, id int64) error {
	_, err := a.Issues.DeleteIssueComment(ctx, ref.Owner, ref.Repo, id)
	return err
}

// Threads groups the comments of all reviews by line, as Gitea's diff page does. A thread's ID is
// that line, as the JSON of a new comment on it.
func (a api) Threads(ctx context.Context, ref forge.Ref) (threads []forge.Thread, err error) {
	comments, err := a.reviewComments(ctx, ref)
	slices.SortFunc(comments, func(a, b *gitea.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	position := map[string]int{}
	for _, c := range comments {
		id := string(schemas.Inline(gitea.CreatePullReviewComment{Path: c.Path, OldLineNum: int64(c.OldLineNum), NewLineNum: int64(c.LineNum)}).Inline)
		if _, started := position[id]; !started {
			position[id], threads = len(threads), append(threads, forge.Thread{ID: id})
		}
		thread := &threads[position[id]]
		thread.Comments = append(thread.Comments, forge.Comment{ID: c.ID, Author: userOf(c.Reviewer), Body: c.Body, URL: c.HTMLURL, Created: c.Created})
	}
	return threads, err
}

func (a api) reviewComments(ctx context.Context, ref forge.Ref) (comments []*gitea.PullReviewComment, err error) {
	// The server may cut a page short, so only an empty one is the end.
	for page := 1; ; page++ {
		options := gitea.ListPullReviewsOptions{Page: page, PageSize: 50}
		reviews, _, err := a.PullRequests.ListPullReviews(ctx, ref.Owner, ref.Repo, index(ref), options)
		if err != nil || len(reviews) == 0 {
			return comments, err
		}
		for _, review := range reviews {
			if review == nil || review.State == gitea.ReviewStatePending || review.CodeCommentsCount == 0 {
				continue
			}
			listed, _, err := a.PullRequests.ListPullReviewComments(ctx, ref.Owner, ref.Repo, index(ref), review.ID)
			if err != nil {
				return nil, err
			}
			comments = append(comments, listed...)
		}
	}
}

// AddThreads puts each comment on its last line, as Gitea has no ranges.
func (a api) AddThreads(ctx context.Context, pull forge.PullRequest, body string, comments []forge.Inline) error {
	review := gitea.CreatePullReviewOptions{State: gitea.ReviewStateComment, Body: body, CommitID: pull.Head}
	for _, at := range comments {
		comment := gitea.CreatePullReviewComment{Path: at.Path, Body: at.Body, NewLineNum: int64(at.Last)}
		if at.Removed {
			comment.OldLineNum, comment.NewLineNum = comment.NewLineNum, 0
		}
		review.Comments = append(review.Comments, comment)
	}
	_, _, err := a.PullRequests.CreatePullReview(ctx, pull.Owner, pull.Repo, index(pull.Ref), review)
	return err
}

// Reply falls back on a review with one comment on the same line, for a server with no endpoint for replies.
func (a api) Reply(ctx context.Context, ref forge.Ref, thread forge.Thread, body string) error {
	last := thread.Comments[len(thread.Comments)-1]
	_, _, err := a.PullRequests.CreatePullReviewCommentReply(ctx, ref.Owner, ref.Repo, index(ref), last.ID, gitea.CreatePullReviewCommentReplyOptions{Body: body})
	if !unknownEndpoint(err) {
		return err
	}
	var comment gitea.CreatePullReviewComment
	if err := json.Unmarshal([]byte(thread.ID), &comment); err != nil {
		return err
	}
	comment.Body = body
	review := gitea.CreatePullReviewOptions{State: gitea.ReviewStateComment, Comments: []gitea.CreatePullReviewComment{comment}}
	_, _, err = a.PullRequests.CreatePullReview(ctx, ref.Owner, ref.Repo, index(ref), review)
	return err
}

func (a api) EditInThread(ctx context.Context, ref forge.Ref, _ forge.Thread, id int64, body string) error {
	return a.EditComment(ctx, ref, id, body)
}

// Resolve does nothing on a server with no endpoint for it, such as Gitea 1.25.
func (a api) Resolve(ctx context.Context, ref forge.Ref, thread forge.Thread, resolved bool) error {
	change := a.PullRequests.UnresolvePullReviewComment
	if resolved {
		change = a.PullRequests.ResolvePullReviewComment
	}
	if _, err := change(ctx, ref.Owner, ref.Repo, thread.Comments[0].ID); !unknownEndpoint(err) {
		return err
	}
	return nil
}

func unknownEndpoint(err error) bool {
	return forge.HTTPStatus(err) == http.StatusNotFound || forge.HTTPStatus(err) == http.StatusMethodNotAllowed
}

// SuggestionInfo is empty, as Gitea has no suggestions.
func (api) SuggestionInfo(schemas.Edit) string { return "" }
