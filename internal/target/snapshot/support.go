package snapshot

import (
	"cmp"
	"context"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/mod/modfile"

	"fleet/internal/target/content"
	"fleet/internal/target/diff"
	"fleet/internal/target/git"
	"fleet/internal/target/settings"
	"fleet/schemas"
)

// maxSupportBytes bounds the files that travel beside the target.
const maxSupportBytes = 16 << 20

const skipNoRoom = "past the limit on uncommitted files outside the target"

// keepAsSupport records a file of Support. The caller holds the mutex.
func (b *builder) keepAsSupport(file schemas.File) {
	if b.supportBytes += len(file.Content); b.supportBytes > maxSupportBytes && file.Content != "" {
		file.Content, file.Skip = "", skipNoRoom
	}
	b.held[file.Path], b.snap.Support = true, append(b.snap.Support, file)
}

// addSupport reads files into Support. An entry of the map that is the zero Entry is a deletion.
func (b *builder) addSupport(ctx context.Context, s *source, entries map[string]git.Entry) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(entries)), func(name string) bool { return b.held[name] || isOwn(name) })
	// Code goes first, so that data and installed packages are what the limit leaves out.
	exists := s.revision().Has
	rank := func(name string) int {
		if !content.IsVendored(name, exists) && (content.IsSource(name) || strings.HasPrefix(path.Base(name), "go.")) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(names, func(a, b string) int { return rank(a) - rank(b) })
	return forEach(ctx, names, func(name string) (err error) {
		b.mutex.Lock()
		full := b.supportBytes > maxSupportBytes
		b.mutex.Unlock()
		file := schemas.File{Path: name, Skip: skipNoRoom}
		if !full || entries[name].Path == "" {
			file, err = s.supportFile(name, entries[name])
		}
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.keepAsSupport(file)
		return err
	})
}

func (s *source) supportFile(name string, entry git.Entry) (schemas.File, error) {
	v, err := s.read(entry)
	d := documentOf(v)
	file := schemas.File{Path: name, Skip: d.opaque}
	switch {
	case !v.exists():
		file.Change = schemas.Deleted
	case d.large():
		file.Skip = cmp.Or(file.Skip, skipLarge)
	default:
		masked, _ := d.mask()
		file.Content = d.layout(masked)
	}
	return file, err
}

// addGoPackages supplies what no commit holds of the Go packages in the target: their other files,
// their module's, and the packages of that module that they import.
func (b *builder) addGoPackages(ctx context.Context, s *source, uncommitted map[string]git.Entry) error {
	var queue, placeholders []string
	for _, file := range b.snap.Files {
		committed := b.snap.Origin.Commit != "" && s.lists(file.Path, uncommitted)
		if path.Ext(file.Path) == ".go" && file.Skip == "" && !committed {
			queue = append(queue, path.Dir(file.Path))
		}
	}
	queue = slices.Compact(slices.Sorted(slices.Values(queue)))
	targets := len(queue)
	needed, visited := map[string]git.Entry{}, map[string]bool{}
	for i := 0; i < len(queue) && len(needed) < MaxFiles && ctx.Err() == nil; i++ {
		folder := queue[i]
		if visited[folder] {
			continue
		}
		visited[folder] = true
		root, module := s.goModule(folder)
		if module == "" {
			continue
		}
		files, embedded, imports := s.goPackage(folder, i < targets)
		placeholders = append(placeholders, embedded...)
		for _, name := range append(files, path.Join(root, "go.mod"), path.Join(root, "go.sum")) {
			if info, err := s.disk.Lstat(name); err == nil && info.Mode().IsRegular() && (b.snap.Origin.Commit == "" || !s.lists(name, uncommitted)) {
				needed[name] = git.Entry{Path: name, Mode: regularMode}
			}
		}
		for _, imported := range imports {
			if rest, inside := settings.Below(module, imported); imported == module {
				queue = append(queue, root)
			} else if inside && fs.ValidPath(rest) {
				queue = append(queue, path.Join(root, rest))
			}
		}
	}
	err := b.addSupport(ctx, s, needed)
	// Analyzers need an embedded file to exist, but not its content, which may be private.
	for _, name := range placeholders {
		if !b.held[name] && b.snap.Origin.Commit == "" {
			b.keepAsSupport(schemas.File{Path: name, Skip: "outside the target"})
		}
	}
	return err
}

// goModule returns the folder and the import path of the module that holds a folder.
func (s *source) goModule(folder string) (root, module string) {
	for _, root := range slices.Backward(settings.FoldersOf([]string{folder + "/."})) {
		if v, _ := s.read(git.Entry{Path: path.Join(root, "go.mod")}); v.exists() {
			return root, modfile.ModulePath([]byte(textOf(v)))
		}
	}
	return "", ""
}

// goPackage lists the files that a folder's package is built from, those it embeds, and its imports.
// What cannot be read is left for the analyzers to report.
func (s *source) goPackage(folder string, withTests bool) (files, embedded, imports []string) {
	entries, _ := fs.ReadDir(s.disk.FS(), folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if !slices.Contains([]string{".go", ".s", ".h"}, path.Ext(name)) || !withTests && strings.HasSuffix(name, "_test.go") {
			continue
		}
		v, _ := s.read(git.Entry{Path: name})
		code := textOf(v)
		files = append(files, name)
		parsed, _ := parser.ParseFile(token.NewFileSet(), name, code, parser.ImportsOnly)
		for _, spec := range parsed.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
		}
		embedded = append(embedded, s.embeddedBy(folder, code)...)
	}
	return files, embedded, imports
}

// embeddedBy lists the files that match the go:embed lines of a file in a folder.
func (s *source) embeddedBy(folder, code string) []string {
	var names []string
	for _, line := range diff.Lines(code) {
		patterns, ok := strings.CutPrefix(strings.TrimSpace(line), "//go:embed ")
		if !ok {
			continue
		}
		for pattern := range strings.FieldsSeq(patterns) {
			pattern = path.Join(folder, strings.TrimPrefix(strings.Trim(pattern, "\"`"), "all:"))
			for _, pattern := range []string{pattern, pattern + "/**"} {
				found, _ := doublestar.Glob(s.disk.FS(), pattern, doublestar.WithFilesOnly(), doublestar.WithNoFollow())
				names = append(names, found...)
			}
		}
	}
	return names
}
