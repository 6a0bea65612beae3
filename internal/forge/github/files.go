package github

import (
	"cmp"
	"context"
	"io/fs"
	"strings"

	"github.com/google/go-github/v94/github"

	"fleet/internal/forge"
)

// maxListed is where GitHub's list of a pull request's files stops.
const maxListed = 3000

// Change falls back on the list of files, as GitHub gives no diff past 300 files or 20,000 lines,
// or when one takes too long to make.
func (a api) Change(ctx context.Context, ref forge.Ref) (forge.Change, error) {
	diff, _, err := a.PullRequests.GetRaw(ctx, ref.Owner, ref.Repo, ref.Number, github.RawOptions{Type: github.Diff})
	if err == nil {
		return forge.Change{Diff: diff}, nil
	}
	pull, _, err := a.PullRequests.Get(ctx, ref.Owner, ref.Repo, ref.Number)
	if err != nil {
		return forge.Change{}, err
	}
	var listing strings.Builder
	count := 0
	for file, err := range a.PullRequests.ListFilesIter(ctx, ref.Owner, ref.Repo, ref.Number, new(fullPages())) {
		if err != nil {
			return forge.Change{}, err
		}
		if count++; count > maxListed || listing.Len() > forge.MaxResponseBytes {
			return forge.Change{}, forge.ErrTooLarge
		}
		before, after := cmp.Or(file.GetPreviousFilename(), file.GetFilename()), file.GetFilename()
		switch file.GetStatus() {
		case "added", "copied":
			before = ""
		case "removed":
			after = ""
		}
		listing.WriteString(forge.FileDiff(before, after, file.GetPatch()))
	}
	cut := count < pull.GetChangedFiles() || count == maxListed && pull.GetChangedFiles() != count
	return forge.Change{Diff: listing.String(), Listed: true, Cut: cut}, nil
}

func (a api) Paths(ctx context.Context, ref forge.Ref, revision string) (paths []string, err error) {
	tree, _, err := a.Git.GetTree(ctx, ref.Owner, ref.Repo, revision, true)
	if err != nil {
		return nil, err
	}
	if tree.GetTruncated() {
		return nil, forge.ErrTooLarge
	}
	for _, entry := range tree.Entries {
		if entry.GetType() == "blob" {
			paths = append(paths, entry.GetPath())
		}
	}
	return paths, nil
}

func (a api) Content(ctx context.Context, ref forge.Ref, revision, path string) ([]byte, error) {
	file, _, _, err := a.Repositories.GetContents(ctx, ref.Owner, ref.Repo, path, &github.RepositoryContentGetOptions{Ref: revision})
	switch {
	case err != nil:
		return nil, err
	case file.GetType() != "file":
		return nil, fs.ErrNotExist
	case file.GetEncoding() == "none":
		// The file is past 1 MB.
		return nil, forge.ErrTooLarge
	}
	content, err := file.GetContent()
	return []byte(content), err
}
