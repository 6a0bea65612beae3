package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"fleet/internal/git"
	"fleet/internal/rebuttal"
	"fleet/internal/secrets"
)

// maxScanned bounds a changed file, which is scanned whole.
const maxScanned = 16 << 20

// changes returns the files that a commit touches, and its patch with the secrets masked. A patch
// that JSON cannot carry whole, as it is too large or not UTF-8, is left out: the branch has it.
func (t *worktree) changes(ctx context.Context, commit string) (files []string, patch string, err error) {
	changed, err := t.repo.Between(ctx, t.base, commit)
	if err != nil {
		return nil, "", err
	}
	for _, change := range changed {
		if change.Old.Path != "" && change.New.Path != "" && change.Old.Path != change.New.Path {
			files = append(files, change.Old.Path)
		}
		files = append(files, cmp.Or(change.New.Path, change.Old.Path))
	}
	if patch, err = t.diff(ctx, commit); err != nil || patch == "" || !utf8.ValidString(patch) {
		return files, "", err
	}
	masks, whole, err := t.masks(ctx, changed)
	if err != nil || !whole {
		return files, "", err
	}
	lines := strings.Split(patch, "\n")
	for i, line := range lines {
		if rest, isHunk := strings.CutPrefix(line, "@@ "); isHunk {
			// Git ends a hunk's header with a piece of some earlier line.
			ranges, _, _ := strings.Cut(rest, " @@")
			lines[i] = "@@ " + ranges + " @@"
		} else if masked, secret := masks[line[min(1, len(line)):]]; secret {
			lines[i] = line[:1] + masked
		}
	}
	return files, strings.Join(lines, "\n"), nil
}

func (t *worktree) diff(ctx context.Context, commit string) (string, error) {
	command := t.repo.Command(ctx, "diff-tree", "-p", "--no-renames", t.base, commit)
	out, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", err
	}
	patch, err := io.ReadAll(io.LimitReader(out, rebuttal.MaxPatchBytes+1))
	if len(patch) > rebuttal.MaxPatchBytes {
		_ = command.Process.Kill()
		_ = command.Wait()
		return "", nil
	}
	if err := cmp.Or(err, command.Wait()); err != nil {
		return "", fmt.Errorf("git diff-tree: %w", err)
	}
	return string(patch), nil
}

// masks maps each line that holds a secret to its masked form. It scans whole files, before and
// after, because a hunk may show only the middle of a key.
func (t *worktree) masks(ctx context.Context, changed []git.Change) (masks map[string]string, whole bool, err error) {
	objects, err := t.repo.Objects(ctx)
	if err != nil {
		return nil, false, err
	}
	defer objects.Close()
	masks = map[string]string{}
	for _, change := range changed {
		for _, entry := range []git.Entry{change.Old, change.New} {
			if entry.ID == "" || entry.Mode == git.Submodule {
				continue
			}
			content, err := objects.Read(entry.ID, maxScanned+1)
			if err != nil || len(content) > maxScanned {
				return nil, false, err
			}
			masked, _ := secrets.Mask(entry.Path, string(content))
			after := strings.Split(masked, "\n")
			for i, line := range strings.Split(string(content), "\n") {
				if line != "" && line != after[i] {
					masks[line] = after[i]
				}
			}
		}
	}
	return masks, true, nil
}
