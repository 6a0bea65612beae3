package forge

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/google/go-github/v93/github"
)

// A marker is an HTML comment that opens one of Fleet's own comments. Only that place counts: text
// from findings comes later in a body, so it cannot forge one.
const (
	summaryMarker = "fleet:summary:v1"
	partMarker    = "fleet:state:v1"
	findingMarker = "fleet:finding:v1"
)

const (
	// maxPackedState leaves the rest of a comment's 65,536 characters for people.
	maxPackedState = 40_000
	// partLength is how much of a larger state each of its own comments holds.
	partLength = 64_000
	maxState   = 8 << 20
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
	own, err := retry(ctx, c, func() (ownComments, error) { return c.comments(ctx, ref) })
	if err != nil || len(own.summaries) == 0 {
		return nil, err
	}
	state, err := unpack(own.join(own.value()))
	if err != nil {
		return nil, fmt.Errorf("the state in Fleet's summary on %s is damaged; delete that comment to start afresh: %w", ref, err)
	}
	return state, nil
}

// ownComments are Fleet's comments on the conversation, oldest first. Only racing runners make a
// second summary. Parts hold a state that is too large for the summary.
type ownComments struct{ summaries, parts []*github.IssueComment }

func (c *Client) comments(ctx context.Context, ref Ref) (own ownComments, err error) {
	account, err := c.account(ctx)
	if err != nil {
		return own, err
	}
	for comment, err := range c.github.Issues.ListCommentsIter(ctx, ref.Owner, ref.Repo, ref.Number, &github.IssueListCommentsOptions{ListOptions: fullPages()}) {
		if err != nil {
			return own, fmt.Errorf("reading the comments on %s: %w", ref, err)
		}
		if !strings.EqualFold(comment.GetUser().GetLogin(), account) {
			continue
		}
		if _, ok := marked(summaryMarker, comment.GetBody()); ok {
			own.summaries = append(own.summaries, comment)
		} else if _, ok := marked(partMarker, comment.GetBody()); ok {
			own.parts = append(own.parts, comment)
		}
	}
	return own, nil
}

// value is what the summary's marker holds: the packed state, or else the name of its parts.
func (o ownComments) value() string {
	if len(o.summaries) == 0 {
		return ""
	}
	value, _ := marked(summaryMarker, o.summaries[0].GetBody())
	return value
}

// partsPrefix starts the name of a state's parts. Base64 has no colon.
const partsPrefix = "parts:"

// split returns the value for the summary's marker, and those for the parts.
func split(packed string) (value string, parts []string) {
	if len(packed) <= maxPackedState {
		return packed, nil
	}
	value = fmt.Sprintf("%s%.8x", partsPrefix, sha256.Sum256([]byte(packed)))
	for chunk := range slices.Chunk([]byte(packed), partLength) {
		parts = append(parts, fmt.Sprintf("%s:%d:%s", value, len(parts), chunk))
	}
	return value, parts
}

// join undoes split. With a part missing, the result fails to unpack.
func (o ownComments) join(value string) string {
	if !strings.HasPrefix(value, partsPrefix) {
		return value
	}
	var packed strings.Builder
	for i := 0; ; i++ {
		chunk, found := o.part(fmt.Sprintf("%s:%d:", value, i))
		if !found {
			return cmp.Or(packed.String(), value)
		}
		packed.WriteString(chunk)
	}
}

// part returns what follows the prefix in the part that starts with it.
func (o ownComments) part(prefix string) (string, bool) {
	for _, comment := range o.parts {
		value, _ := marked(partMarker, comment.GetBody())
		if rest, ok := strings.CutPrefix(value, prefix); ok {
			return rest, true
		}
	}
	return "", false
}

// spares lists the comments that are of no use once the summary holds value.
func (o ownComments) spares(value string) []*github.IssueComment {
	stale := slices.DeleteFunc(slices.Clone(o.parts), func(comment *github.IssueComment) bool {
		part, _ := marked(partMarker, comment.GetBody())
		return strings.HasPrefix(part, value+":")
	})
	return append(stale, o.summaries[min(1, len(o.summaries)):]...)
}

// Fits reports whether the summary alone can hold a state.
func Fits(state []byte) bool {
	packed, err := pack(state)
	return err == nil && len(packed) <= maxPackedState
}

func fullPages() github.ListOptions { return github.ListOptions{PerPage: 100} }

// pack returns nothing, and ErrTooLarge, for state past the limit.
func pack(state []byte) (string, error) {
	if len(state) == 0 {
		return "", nil
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(state) // Writing to memory cannot fail.
	_ = writer.Close()
	packed := base64.StdEncoding.EncodeToString(compressed.Bytes())
	if len(state) > maxState {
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
