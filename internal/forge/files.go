package forge

import (
	"cmp"
	"context"
	"fmt"
	"strings"
)

// maxListed is where GitHub's list of a pull request's files stops.
const maxListed = 3000

// Listing is a pull request's change as GitHub's list of files gives it.
type Listing struct {
	// Diff has an entry for each listed file, a binary one where GitHub left out the changes.
	Diff string
	// Cut is set when there are more files than GitHub lists.
	Cut bool
}

// Files is for a pull request that is too large for Diff. If there was a push since pull was read,
// it returns ErrSuperseded.
func (c *Client) Files(ctx context.Context, pull PullRequest) (Listing, error) {
	return retry(ctx, c, func() (Listing, error) {
		var diff strings.Builder
		count := 0
		for file, err := range c.github.PullRequests.ListFilesIter(ctx, pull.Owner, pull.Repo, pull.Number, new(fullPages())) {
			if err != nil {
				return Listing{}, fmt.Errorf("listing the files of %s: %w", pull.Ref, err)
			}
			if count++; count > maxListed || diff.Len() > maxDiffBytes {
				return Listing{}, fmt.Errorf("the files of %s are %w", pull.Ref, ErrTooLarge)
			}
			name := file.GetFilename()
			diff.WriteString(fileHeader(file.GetStatus(), cmp.Or(file.GetPreviousFilename(), name), name))
			diff.WriteString(cmp.Or(file.GetPatch(), "GIT binary patch") + "\n")
		}
		cut := count < pull.ChangedFiles || count == maxListed && pull.ChangedFiles != count
		return Listing{Diff: diff.String(), Cut: cut}, c.checkHead(ctx, pull)
	})
}

// fileHeader quotes the names, so that none can start a line of its own.
func fileHeader(status, before, after string) string {
	header := fmt.Sprintf("diff --git %q %q\n", "a/"+after, "b/"+after)
	switch status {
	case "added", "copied":
		return header + "new file mode 100644\n"
	case "removed":
		return header + "deleted file mode 100644\n"
	case "renamed":
		return header + fmt.Sprintf("rename from %q\nrename to %q\n", before, after)
	}
	return header
}

// Paths lists the files of a revision. The error is ErrTooLarge if GitHub lists only some.
func (c *Client) Paths(ctx context.Context, ref Ref, revision string) ([]string, error) {
	return retry(ctx, c, func() ([]string, error) {
		tree, _, err := c.github.Git.GetTree(ctx, ref.Owner, ref.Repo, revision, true)
		if err == nil && tree.GetTruncated() {
			err = ErrTooLarge
		}
		if err != nil {
			return nil, fmt.Errorf("listing the files at %.7s: %w", revision, err)
		}
		var paths []string
		for _, entry := range tree.Entries {
			if entry.GetType() == "blob" {
				paths = append(paths, entry.GetPath())
			}
		}
		return paths, nil
	})
}
