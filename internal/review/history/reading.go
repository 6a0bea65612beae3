package history

import (
	"crypto/sha256"
	"slices"

	"fleet/internal/target/diff"
	"fleet/schemas"
)

// Reuse decides which files of a change need no reading, as the branch's last review read them on
// the same terms. It returns their paths, sorted, and the reading to remember if this review is complete.
func (b Branch) Reuse(snap *schemas.Snapshot, terms string) (paths []string, reading schemas.Reading) {
	read := map[string]bool{}
	if b.Reading.Terms == terms {
		for _, known := range slices.Concat(b.Reading.Fresh, b.Reading.Reused) {
			read[known] = true
		}
	}
	files := slices.DeleteFunc(slices.Clone(snap.Files), func(file schemas.File) bool { return file.Skip != "" })
	digests := make([]string, len(files))
	for i, file := range files {
		digests[i] = digestChange(file)
	}
	// With nothing new, the last review is planned again, so that its cached replies answer for free.
	if !slices.ContainsFunc(digests, func(d string) bool { return !read[d] }) {
		for _, fresh := range b.Reading.Fresh {
			delete(read, fresh)
		}
	}
	reading.Terms = terms
	for i, file := range files {
		if read[digests[i]] {
			paths, reading.Reused = append(paths, file.Path), append(reading.Reused, digests[i])
		} else {
			reading.Fresh = append(reading.Fresh, digests[i])
		}
	}
	if len(reading.Fresh) == 0 {
		// A file has left the change, which may break any of the others.
		return nil, schemas.Reading{Terms: terms, Fresh: digests}
	}
	slices.Sort(paths)
	return paths, reading
}

// digestChange covers a file's content and what the change does to it, wherever its hunks start.
func digestChange(file schemas.File) string {
	// The long parts are hashed as they are, since digest would quote them first.
	content, changed := sha256.Sum256([]byte(file.Content)), sha256.New()
	for _, hunk := range file.Hunks {
		changed.Write([]byte(diff.Join(hunk.Lines)))
	}
	return digest(file.Path, file.OldPath, string(file.Change), file.Note, file.Summary, string(changed.Sum(content[:])))
}
