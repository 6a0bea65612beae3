package gitlab

import (
	"context"
	"strconv"
	"strings"

	gitlab "gitlab.com/gitlab-org/api/client-go/v3"

	"fleet/internal/forge"
)

// maxTreeEntries bounds a listing, which costs a request for each hundred.
const maxTreeEntries = 5000

// Change lists the files. Past GitLab's diff limits, some have no hunks and the rest are missing.
func (a api) Change(ctx context.Context, ref forge.Ref) (forge.Change, error) {
	request, err := a.mergeRequest(ctx, ref)
	if err != nil {
		return forge.Change{}, err
	}
	var listing strings.Builder
	count := 0
	// Some versions fail on a larger page of diffs.
	options := &gitlab.ListMergeRequestDiffsOptions{PerPage: 30}
	for file, err := range gitlab.Scan2(func(page gitlab.PaginationOptionFunc) ([]*gitlab.MergeRequestDiff, *gitlab.Response, error) {
		return a.MergeRequests.ListMergeRequestDiffs(project(ref), iid(ref), options, gitlab.WithContext(ctx), page)
	}) {
		if err != nil {
			return forge.Change{}, err
		}
		if count++; listing.Len() > forge.MaxResponseBytes {
			return forge.Change{}, forge.ErrTooLarge
		}
		before, after := file.OldPath, file.NewPath
		if file.NewFile {
			before = ""
		} else if file.DeletedFile {
			after = ""
		}
		listing.WriteString(forge.FileDiff(before, after, file.Diff))
	}
	// A list that was cut is counted as "1000+".
	total, _ := strconv.Atoi(request.ChangesCount)
	return forge.Change{Diff: listing.String(), Listed: true, Cut: count < total || strings.HasSuffix(request.ChangesCount, "+")}, nil
}

func (a api) Paths(ctx context.Context, ref forge.Ref, revision string) (paths []string, err error) {
	options := &gitlab.ListTreeOptions{ListOptions: fullPages(), Ref: &revision, Recursive: new(true)}
	entries, err := gitlab.ScanAndCollectN(func(page gitlab.PaginationOptionFunc) ([]*gitlab.TreeNode, *gitlab.Response, error) {
		return a.Repositories.ListTree(project(ref), options, gitlab.WithContext(ctx), page)
	}, maxTreeEntries+1)
	if len(entries) > maxTreeEntries {
		return nil, forge.ErrTooLarge
	}
	for _, entry := range entries {
		if entry.Type == "blob" {
			paths = append(paths, entry.Path)
		}
	}
	return paths, err
}

func (a api) Content(ctx context.Context, ref forge.Ref, revision, path string) ([]byte, error) {
	content, _, err := a.RepositoryFiles.GetRawFile(project(ref), path, &gitlab.GetRawFileOptions{Ref: &revision}, gitlab.WithContext(ctx))
	return content, err
}
