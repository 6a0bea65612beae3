// Package github speaks the API of GitHub and GitHub Enterprise.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v94/github"

	"fleet/internal/forge"
)

// actionsAccount stands behind the token of a workflow.
const actionsAccount = "github-actions[bot]"

type api struct {
	*github.Client
	fallbackAccount string
}

// New returns a client of the host. account is the token's login, for when GitHub won't say.
func New(host forge.Host, account string) (*forge.Client, error) {
	address, web := host.API.String(), host.HTTPClient("Authorization", "Bearer ")
	client, err := github.NewClient(github.WithTransport(web.Transport), github.WithTimeout(web.Timeout),
		github.WithURLs(&address, &address), github.WithDisableRateLimitCheck())
	if err != nil {
		return nil, fmt.Errorf("setting up the GitHub client: %w", err)
	}
	shared := forge.NewClient(host, api{client, cmp.Or(account, actionsAccount)})
	shared.WriteGap = time.Second
	return shared, nil
}

func fullPages() github.ListOptions { return github.ListOptions{PerPage: 100} }

func userOf(user *github.User) forge.User {
	return forge.User{ID: user.GetID(), Login: user.GetLogin()}
}

func (a api) Account(ctx context.Context) (string, error) {
	user, _, err := a.Users.Get(ctx, "")
	if !forge.Denied(err) {
		return user.GetLogin(), err
	}
	// GraphQL answers the Actions and app tokens that /user turns away.
	var data struct{ Viewer struct{ Login string } }
	if err := a.graphQL(ctx, "{viewer{login}}", nil, &data); err != nil && !forge.Denied(err) {
		return "", err
	}
	if data.Viewer.Login == "" {
		return a.fallbackAccount, nil
	}
	// REST spells an app's login with a suffix that no person can register.
	return strings.TrimSuffix(data.Viewer.Login, "[bot]") + "[bot]", nil
}

// graphQL reports the errors that come with a status of 200 as REST would.
func (a api) graphQL(ctx context.Context, query string, variables map[string]any, data any) error {
	// The endpoint is /graphql on github.com and /api/graphql on Enterprise Server.
	endpoint := "graphql"
	if base := a.BaseURL(); strings.HasSuffix(base, "/api/v3/") {
		endpoint = strings.TrimSuffix(base, "v3/") + endpoint
	}
	request, err := a.NewRequest(ctx, http.MethodPost, endpoint, map[string]any{"query": query, "variables": variables})
	if err != nil {
		return err
	}
	answer := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: data}
	if _, err := a.Do(request, &answer); err != nil || len(answer.Errors) == 0 {
		return err
	}
	first := answer.Errors[0]
	status, known := map[string]int{"FORBIDDEN": http.StatusForbidden, "NOT_FOUND": http.StatusNotFound, "RATE_LIMITED": http.StatusTooManyRequests}[first.Type]
	if !known {
		return errors.New(first.Message)
	}
	return &forge.HTTPError{Status: status, Message: first.Message}
}

func (a api) IsWriter(ctx context.Context, ref forge.Ref, user forge.User) (bool, error) {
	if strings.HasSuffix(user.Login, "[bot]") {
		return false, nil
	}
	// The roles maintain and triage are reported as write and read.
	level, _, err := a.Repositories.GetPermissionLevel(ctx, ref.Owner, ref.Repo, user.Login)
	return slices.Contains([]string{"admin", "write"}, level.GetPermission()) && level.GetUser().GetType() != "Bot", err
}

func (a api) PullRequest(ctx context.Context, ref forge.Ref) (forge.PullRequest, error) {
	pull, _, err := a.PullRequests.Get(ctx, ref.Owner, ref.Repo, ref.Number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	base, head := pull.GetBase(), pull.GetHead()
	var labels []string
	for _, label := range pull.Labels {
		labels = append(labels, label.GetName())
	}
	return forge.PullRequest{
		Ref: ref, Title: pull.GetTitle(), Description: pull.GetBody(), URL: pull.GetHTMLURL(),
		Base: base.GetSHA(), Head: head.GetSHA(), BaseBranch: base.GetRef(), HeadRef: fmt.Sprintf("refs/pull/%d/head", ref.Number),
		Fork:   head.GetRepo() == nil || head.GetRepo().GetFullName() != base.GetRepo().GetFullName(),
		Author: userOf(pull.GetUser()), Member: slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, pull.GetAuthorAssociation()),
		Labels: labels, Draft: pull.GetDraft(), Open: pull.GetState() == "open",
	}, nil
}

func (a api) Merged(ctx context.Context, ref forge.Ref) (numbers []int, err error) {
	options := &github.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc", PerPage: 30}
	pulls, _, err := a.PullRequests.List(ctx, ref.Owner, ref.Repo, options)
	for _, pull := range pulls {
		if pull.MergedAt != nil {
			numbers = append(numbers, pull.GetNumber())
		}
	}
	return numbers, err
}

func (a api) SetStatus(ctx context.Context, pull forge.PullRequest, status forge.Status) error {
	request := github.RepoStatus{State: &status.State, Description: &status.Description, Context: new(forge.StatusName)}
	if status.URL != "" {
		request.TargetURL = &status.URL
	}
	_, _, err := a.Repositories.CreateStatus(ctx, pull.Owner, pull.Repo, pull.Head, request)
	return err
}
