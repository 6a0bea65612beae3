package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-github/v93/github"
)

// maxDiffBytes bounds memory: GitHub limits a diff's lines and files, not their length.
const maxDiffBytes = 64 << 20

// Ref names a pull request.
type Ref struct {
	Owner, Repo string
	Number      int
}

func (r Ref) String() string { return fmt.Sprintf("%s/%s#%d", r.Owner, r.Repo, r.Number) }

// GitRef is where the base repository keeps the head, a fork's too.
func (r Ref) GitRef() string { return fmt.Sprintf("refs/pull/%d/head", r.Number) }

// PullRequest is a pull request at one moment. Its title, branch names and labels are untrusted.
type PullRequest struct {
	Ref
	Title, URL string
	// Base and Head are commit ids. Base is on the target branch and may be ahead of the merge base.
	Base, Head             string
	BaseBranch, HeadBranch string
	// CloneURL is the base repository's.
	CloneURL string
	// Fork is set when the head is in another repository, or in one that was deleted.
	Fork   bool
	Author string
	// Association is GitHub's word for the author's standing: OWNER, MEMBER, CONTRIBUTOR, NONE, ….
	Association string
	Labels      []string
	Draft, Open bool
}

// Outsider reports whether someone with no standing in the repository sent the change from a fork.
func (p PullRequest) Outsider() bool {
	return p.Fork && !slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, p.Association)
}

// ParseURL reads a pull request's address as a browser shows it, on any of its tabs. It refuses
// every host but the configured one, so that an address cannot choose where the token goes.
func (c *Client) ParseURL(address string) (Ref, error) {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	errShape := fmt.Errorf("a pull request's URL looks like https://%s/OWNER/REPO/pull/NUMBER", c.webHost)
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return Ref{}, errShape
	}
	parts := regexp.MustCompile(`^/(\w[\w-]*)/(\.*[\w-][\w.-]*)/pull/([1-9]\d{0,8})(/.*|\.diff|\.patch)?$`).FindStringSubmatch(parsed.Path)
	if parts == nil {
		return Ref{}, errShape
	}
	if host := strings.ToLower(parsed.Host); host != c.webHost && host != "www."+c.webHost {
		return Ref{}, fmt.Errorf("the pull request is on %q, but the configured GitHub host is %s: set the API URL to use another", host, c.webHost)
	}
	number, err := strconv.Atoi(parts[3])
	return Ref{Owner: parts[1], Repo: parts[2], Number: number}, err
}

// PullRequest reads a pull request as it stands.
func (c *Client) PullRequest(ctx context.Context, ref Ref) (PullRequest, error) {
	return retry(ctx, c, func() (PullRequest, error) { return c.read(ctx, ref) })
}

func (c *Client) read(ctx context.Context, ref Ref) (PullRequest, error) {
	pull, _, err := c.github.PullRequests.Get(ctx, ref.Owner, ref.Repo, ref.Number)
	if status(err) == http.StatusNotFound {
		return PullRequest{}, fmt.Errorf("%s doesn't exist, or needs a token that can read it: %w", ref, err)
	}
	if err != nil {
		return PullRequest{}, fmt.Errorf("reading %s: %w", ref, err)
	}
	return convert(ref, pull)
}

func convert(ref Ref, pull *github.PullRequest) (PullRequest, error) {
	base, head := pull.GetBase(), pull.GetHead()
	// The ids go on to git's command line.
	if commit := regexp.MustCompile(`^[0-9a-f]{7,64}$`); !commit.MatchString(base.GetSHA()) || !commit.MatchString(head.GetSHA()) {
		return PullRequest{}, fmt.Errorf("GitHub gave no base and head commits for %s", ref)
	}
	var labels []string
	for _, label := range pull.Labels {
		labels = append(labels, label.GetName())
	}
	return PullRequest{
		Ref: ref, Title: pull.GetTitle(), URL: pull.GetHTMLURL(),
		Base: base.GetSHA(), Head: head.GetSHA(), BaseBranch: base.GetRef(), HeadBranch: head.GetRef(),
		CloneURL: base.GetRepo().GetCloneURL(),
		Fork:     head.GetRepo() == nil || head.GetRepo().GetFullName() != base.GetRepo().GetFullName(),
		Author:   pull.GetUser().GetLogin(), Association: pull.GetAuthorAssociation(),
		Labels: labels, Draft: pull.GetDraft(), Open: pull.GetState() == "open",
	}, nil
}

// checkHead returns ErrSuperseded if the pull request has moved on.
func (c *Client) checkHead(ctx context.Context, pull PullRequest) error {
	now, err := c.read(ctx, pull.Ref)
	if err == nil && now.Head != pull.Head {
		return fmt.Errorf("%w: %.7s replaces %.7s", ErrSuperseded, now.Head, pull.Head)
	}
	return err
}

// Diff returns the unified diff from the merge base to pull.Head. Past 300 files or 20,000 lines it
// returns ErrTooLarge, never a part. If there was a push since pull was read, it returns ErrSuperseded.
func (c *Client) Diff(ctx context.Context, pull PullRequest) (string, error) {
	return retry(ctx, c, func() (string, error) {
		diff, err := c.download(ctx, pull.Ref)
		if status(err) == http.StatusNotAcceptable || len(diff) > maxDiffBytes {
			return "", fmt.Errorf("the diff of %s is %w", pull.Ref, ErrTooLarge)
		}
		if err != nil {
			return "", fmt.Errorf("reading the diff of %s: %w", pull.Ref, err)
		}
		if err := c.checkHead(ctx, pull); err != nil {
			return "", err
		}
		return string(diff), nil
	})
}

func (c *Client) download(ctx context.Context, ref Ref) ([]byte, error) {
	request, err := c.github.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s/pulls/%d", ref.Owner, ref.Repo, ref.Number), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.github.v3.diff")
	response, err := c.github.BareDo(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(io.LimitReader(response.Body, maxDiffBytes+1))
}

// Content returns a file at a revision, which may be a fork's head. The error is fs.ErrNotExist if
// there is no regular file at the path, and ErrTooLarge past GitHub's 1 MB.
func (c *Client) Content(ctx context.Context, ref Ref, revision, path string) ([]byte, error) {
	content, err := retry(ctx, c, func() (string, error) {
		if !fs.ValidPath(path) {
			return "", errors.New("the path leaves the repository")
		}
		file, _, _, err := c.github.Repositories.GetContents(ctx, ref.Owner, ref.Repo, path, &github.RepositoryContentGetOptions{Ref: revision})
		switch {
		case status(err) == http.StatusNotFound, err == nil && file.GetType() != "file":
			return "", fs.ErrNotExist
		case err != nil:
			return "", err
		case file.GetEncoding() == "none":
			return "", ErrTooLarge
		}
		return file.GetContent()
	})
	if err != nil {
		return nil, fmt.Errorf("reading %q at %.7s: %w", path, revision, err)
	}
	return []byte(content), nil
}
