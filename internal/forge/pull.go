package forge

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"slices"

	"github.com/google/go-github/v93/github"

	"fleet/schemas"
)

// maxDiffBytes bounds memory: GitHub limits a diff's lines and files, not their length.
const maxDiffBytes = 64 << 20

// Ref names a pull request.
type Ref = schemas.PullRef

// PullRequest is a pull request at one moment. Its title, branch names and labels are untrusted.
type PullRequest struct {
	Ref
	Title, URL string
	// Base and Head are commit ids. Base is on the target branch and may be ahead of the merge base.
	Base, Head             string
	BaseBranch, HeadBranch string
	// Fork is set when the head is in another repository, or in one that was deleted.
	Fork   bool
	Author string
	// Association is GitHub's word for the author's standing: OWNER, MEMBER, CONTRIBUTOR, NONE, ….
	Association string
	Labels      []string
	Draft, Open bool
	// ChangedFiles counts them all, even those that GitHub won't list.
	ChangedFiles int
}

// Outsider reports whether someone with no standing in the repository sent the change from a fork.
func (p PullRequest) Outsider() bool {
	return p.Fork && !slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, p.Association)
}

// Find reads the pull request at an address as a browser shows it, on any of its tabs. It asks only
// the configured API, so that an address cannot choose where the token goes.
func (c *Client) Find(ctx context.Context, address string) (PullRequest, error) {
	site, ref, err := ParseURL(address)
	if err != nil {
		return PullRequest{}, err
	}
	pull, err := c.PullRequest(ctx, ref)
	// Behind a proxy, only the answer tells which site the API serves.
	if site.Host != c.webHost && (err != nil || hostOf(pull.URL) != site.Host) {
		return PullRequest{}, errors.Join(fmt.Errorf("the pull request is on %q, but the configured GitHub host is %s", site.Host, c.webHost), err)
	}
	return pull, err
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
		Fork:   head.GetRepo() == nil || head.GetRepo().GetFullName() != base.GetRepo().GetFullName(),
		Author: pull.GetUser().GetLogin(), Association: pull.GetAuthorAssociation(),
		Labels: labels, Draft: pull.GetDraft(), Open: pull.GetState() == "open", ChangedFiles: pull.GetChangedFiles(),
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
