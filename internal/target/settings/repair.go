package settings

import (
	"fmt"
	"slices"

	"fleet/schemas"
)

// Touches reports whether a change edits, moves or deletes the file at path.
func Touches(files []schemas.File, path string) bool {
	return slices.ContainsFunc(files, func(file schemas.File) bool {
		return file.Change != schemas.Whole && (file.Path == path || file.OldPath == path)
	})
}

// BrokenBase adds the way out to an error in one of a repository's settings files.
func BrokenBase(err error) error {
	return fmt.Errorf("%w. In a repository, settings come from the base revision: review the change that repairs this file, or commit the repair there first", err)
}

// WithoutBroken describes a change that is reviewed without the settings file that it repairs.
func WithoutBroken(description, path string) string {
	return description + ", reviewed without the base's broken " + path
}
