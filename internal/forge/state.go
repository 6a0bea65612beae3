package forge

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-github/v93/github"
)

// A marker is an HTML comment that opens one of Fleet's own comments. Only that place counts: text
// from findings comes later in a body, so it cannot forge one.
const (
	summaryMarker = "fleet:summary:v1"
	findingMarker = "fleet:finding:v1"
)

const (
	// maxPackedState leaves the rest of a comment's 65,536 characters for people.
	maxPackedState = 40_000
	maxState       = 8 << 20
)

func mark(marker, value string) string { return "<!-- " + marker + " " + value + " -->\n\n" }

func marked(marker, body string) (string, bool) {
	rest, ok := strings.CutPrefix(body, "<!-- "+marker+" ")
	value, _, closed := strings.Cut(rest, " -->")
	return value, ok && closed
}

// State returns the state last published on the pull request by this token's account, or nil if
// there is none or the client has no token. Look-alike comments by anyone else are ignored.
func (c *Client) State(ctx context.Context, ref Ref) ([]byte, error) {
	if c.options.Token == "" {
		return nil, nil
	}
	summaries, err := retry(ctx, c, func() ([]*github.IssueComment, error) { return c.summaries(ctx, ref) })
	if err != nil || len(summaries) == 0 {
		return nil, err
	}
	packed, _ := marked(summaryMarker, summaries[0].GetBody())
	state, err := unpack(packed)
	if err != nil {
		return nil, fmt.Errorf("the state in Fleet's summary on %s is damaged; delete that comment to start afresh: %w", ref, err)
	}
	return state, nil
}

// summaries returns Fleet's own summary comments, oldest first. Only racing runners make a second.
func (c *Client) summaries(ctx context.Context, ref Ref) ([]*github.IssueComment, error) {
	account, err := c.account(ctx)
	if err != nil {
		return nil, err
	}
	var own []*github.IssueComment
	for comment, err := range c.github.Issues.ListCommentsIter(ctx, ref.Owner, ref.Repo, ref.Number, &github.IssueListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return nil, fmt.Errorf("reading the comments on %s: %w", ref, err)
		}
		if _, ok := marked(summaryMarker, comment.GetBody()); ok && strings.EqualFold(comment.GetUser().GetLogin(), account) {
			own = append(own, comment)
		}
	}
	return own, nil
}

func fullPages() github.ListOptions { return github.ListOptions{PerPage: 100} }

// pack returns nothing, and ErrTooLarge, for state that doesn't fit.
func pack(state []byte) (string, error) {
	if len(state) == 0 {
		return "", nil
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(state) // Writing to memory cannot fail.
	_ = writer.Close()
	packed := base64.StdEncoding.EncodeToString(compressed.Bytes())
	if len(packed) > maxPackedState || len(state) > maxState {
		return "", fmt.Errorf("the review was posted with the earlier state, as the new one (%d bytes) is %w", len(state), ErrTooLarge)
	}
	return packed, nil
}

func unpack(packed string) ([]byte, error) {
	if packed == "" {
		return nil, nil
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, err
	}
	state, err := io.ReadAll(io.LimitReader(reader, maxState+1))
	if len(state) > maxState {
		return nil, ErrTooLarge
	}
	return state, err
}
