// Package published downloads versions of Go, Python and npm packages with their ordinary clients.
// It runs none of their code.
package published

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"

	"fleet/bench/internal/rig"
)

// Package is a name in an ecosystem: go, python or npm.
type Package struct{ Ecosystem, Name string }

var (
	source = regexp.MustCompile(`\.(go|py|js)$|^(go\.mod|go\.sum|package\.json)$`)
	test   = regexp.MustCompile(`(^|/)(tests?|testdata|_?examples?)/|_test\.go$|(^|/)test\.js$`)
)

// Sources returns a version's code by path, without its tests, examples, changelog and other prose.
func (p Package) Sources(ctx context.Context, version string) (map[string]string, error) {
	files, err := p.Files(ctx, version)
	maps.DeleteFunc(files, func(path, _ string) bool { return !source.MatchString(path) || test.MatchString(path) })
	return files, err
}

// Files returns all of a version's files by path.
func (p Package) Files(ctx context.Context, version string) (map[string]string, error) {
	dir, err := p.Dir(ctx, version)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	})
}

// Dir returns the folder that holds a version as it was published.
func (p Package) Dir(ctx context.Context, version string) (string, error) {
	cache, err := rig.Cache(p.Ecosystem, p.Name)
	if err != nil {
		return "", err
	}
	spec, dir := p.Name+"@"+version, filepath.Join(cache, version)
	switch p.Ecosystem {
	case "go":
		var module struct{ Dir string }
		out, err := rig.Tool(ctx, cache, "go", "mod", "download", "-json", spec)
		if err == nil {
			err = json.Unmarshal([]byte(out), &module)
		}
		return module.Dir, err
	case "python":
		return dir, Once(dir, func() error {
			_, err := rig.Tool(ctx, dir, "python3", "-m", "pip", "install", "--no-deps", "--no-compile", "--only-binary=:all:", "--target=.", p.Name+"=="+version)
			return err
		})
	case "npm":
		return dir, Once(dir, func() error {
			archive, err := rig.Tool(ctx, dir, "npm", "pack", "--silent", "--ignore-scripts", spec)
			if err == nil {
				_, err = rig.Tool(ctx, dir, "tar", "-xzf", archive, "--strip-components=1")
			}
			return err
		})
	}
	return "", fmt.Errorf("%s: the ecosystem %q is none of go, python and npm", p.Name, p.Ecosystem)
}

// Once fills an empty folder, unless an earlier run finished doing so.
func Once(dir string, fill func() error) error {
	mark := dir + ".complete"
	if _, err := os.Stat(mark); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o644)
}
