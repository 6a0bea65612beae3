package content

import (
	"path"
	"slices"
	"strings"
)

// installMarkers maps the name of a folder to the files that a package manager leaves in it.
var installMarkers = map[string][]string{
	"vendor":           {"modules.txt", "composer/installed.json"},
	"node_modules":     {".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml"},
	"Pods":             {"Manifest.lock"},
	".venv":            {"pyvenv.cfg"},
	"venv":             {"pyvenv.cfg"},
	"bower_components": nil, "site-packages": nil, "third_party": nil, "third-party": nil, "_vendor": nil,
}

// packageMarkers show that a folder inside one of those is a copy of someone else's package.
var packageMarkers = []string{"LICENSE", "LICENSE.txt", "LICENSE.md", "LICENSE-MIT", "COPYING", ".cargo-checksum.json", ".bower.json"}

// IsInstalled reports whether a package manager filled a folder. exists tells whether a file is there.
func IsInstalled(folder string, exists func(name string) bool) bool {
	return slices.ContainsFunc(installMarkers[path.Base(folder)], func(marker string) bool { return exists(folder + "/" + marker) })
}

// IsVendored reports whether a file belongs to a copy of another project. A folder's name is not enough:
// a package manager's file must be in it, or a package below it must have a licence of its own.
func IsVendored(name string, exists func(name string) bool) bool {
	folder, below := "", ""
	for part := range strings.SplitSeq(path.Dir(name), "/") {
		folder = path.Join(folder, part)
		has := func(marker string) bool { return exists(folder + "/" + marker) }
		if IsInstalled(folder, exists) || below != "" && slices.ContainsFunc(packageMarkers, has) || below == "node_modules" && has("package.json") {
			return true
		}
		if _, holdsPackages := installMarkers[part]; holdsPackages {
			below = part
		}
	}
	return false
}
