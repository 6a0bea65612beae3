// Package forge reads pull requests from GitHub or GitHub Enterprise and publishes reviews on them.
//
// A review of a pull request takes these steps:
//
//	client, err := forge.New(forge.Options{APIURL: apiURL, Token: token})
//	pull, err := client.Find(ctx, address)
//	diff, err := client.Diff(ctx, pull)       // on ErrTooLarge, fetch pull.GitRef() and diff with git
//	state, err := client.State(ctx, pull.Ref) // what the last review left for this one
//	…
//	err = client.Publish(ctx, pull, forge.Publication{Report: report, Files: files, Threshold: schemas.S1, State: next})
package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v93/github"
	"golang.org/x/sync/semaphore"
)

// The errors that callers act on. Test for them with errors.Is.
var (
	// ErrTooLarge: GitHub won't serve this diff or file, or the state is past its limit.
	ErrTooLarge = errors.New("too large for GitHub's API")
	// ErrRefused: the token may not post, as on a fork's pull request. Show the report elsewhere.
	ErrRefused = errors.New("GitHub refused the post")
	// ErrSuperseded: the pull request has a newer head than the one under review.
	ErrSuperseded = errors.New("the pull request has a newer commit")
)

// Options come from the operator, never from a repository or a request.
type Options struct {
	// APIURL is https://api.github.com when empty. For Enterprise Server it is https://HOST/api/v3.
	APIURL string
	// Token may be empty, to read public pull requests.
	Token string
	// Account is the token's login, such as "github-actions[bot]". It counts only when GitHub
	// won't say whose the token is.
	Account string
	// Wait pauses between writes and before retries. When nil it really waits.
	Wait func(context.Context, time.Duration) error
}

// Client talks to one GitHub host. It is safe for concurrent use; share one, so that writes stay serial.
type Client struct {
	github  *github.Client
	options Options
	webHost string

	// publishing admits one Publish at a time, and guards lastWrite.
	publishing *semaphore.Weighted
	lastWrite  time.Time

	mu    sync.Mutex
	login string
}

// New returns a client. It makes no request.
func New(options Options) (*Client, error) {
	api := cmp.Or(options.APIURL, "https://api.github.com")
	parsed, err := url.Parse(api)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("the GitHub API URL must look like https://api.github.com or https://HOST/api/v3")
	}
	settings := []github.ClientOptionsFunc{
		github.WithURLs(&api, &api), github.WithTimeout(time.Minute), github.WithUserAgent("fleet"),
		// Limits are waited out in retry, on the caller's clock.
		github.WithDisableRateLimitCheck(),
	}
	if options.Token = strings.TrimSpace(options.Token); options.Token != "" {
		settings = append(settings, github.WithAuthToken(options.Token))
	}
	client, err := github.NewClient(settings...)
	if err != nil {
		return nil, fmt.Errorf("setting up the GitHub client: %w", err)
	}
	if options.Wait == nil {
		options.Wait = sleep
	}
	host := strings.ToLower(parsed.Host)
	if strings.Trim(parsed.Path, "/") == "" {
		host = strings.TrimPrefix(host, "api.")
	}
	return &Client{github: client, options: options, webHost: host, publishing: semaphore.NewWeighted(1)}, nil
}

// account returns the token's login. Only comments by that account are Fleet's own.
func (c *Client) account(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.login != "" {
		return c.login, nil
	}
	user, _, err := c.github.Users.Get(ctx, "")
	login := user.GetLogin()
	if denied(err) {
		login, err = c.viewer(ctx)
	}
	if err != nil && !denied(err) {
		return "", fmt.Errorf("asking whose the token is: %w", err)
	}
	if c.login = cmp.Or(login, c.options.Account); c.login == "" {
		return "", errors.New("GitHub won't say whose the token is, so Fleet cannot tell its own comments: name the account")
	}
	return c.login, nil
}

// viewer asks GraphQL, which answers the Actions and app tokens that /user turns away.
func (c *Client) viewer(ctx context.Context) (string, error) {
	// The endpoint is /graphql on github.com and /api/graphql on Enterprise Server.
	endpoint := "graphql"
	if base := c.github.BaseURL(); strings.HasSuffix(base, "/api/v3/") {
		endpoint = strings.TrimSuffix(base, "v3/") + endpoint
	}
	request, err := c.github.NewRequest(ctx, http.MethodPost, endpoint, map[string]string{"query": "{viewer{login}}"})
	if err != nil {
		return "", err
	}
	var answer struct {
		Data struct{ Viewer struct{ Login string } }
	}
	if _, err := c.github.Do(request, &answer); err != nil || answer.Data.Viewer.Login == "" {
		return "", err
	}
	// Such a token is an app's. REST spells its login with a suffix that no person can register.
	return strings.TrimSuffix(answer.Data.Viewer.Login, "[bot]") + "[bot]", nil
}
