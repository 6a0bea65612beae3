// Package export saves documents for people under a project's .fleet folder. Fleet never reads
// them back as state.
package export

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"fleet/internal/report/render"
	"fleet/schemas"
)

const (
	folderName = ".fleet"
	lastFile   = "state/last.txt"
)

// Write saves the report, each faction's own account, and the review's id as the last one. It
// returns the report's path. Writing a review again replaces its files.
func Write(root string, report schemas.Report) (path string, err error) {
	defer func() { err = describe(root, err) }()
	id := url.PathEscape(report.ReviewID)
	if !fs.ValidPath(id) || id == "." {
		return "", fmt.Errorf("the review id %q cannot name a folder", report.ReviewID)
	}
	var markdown bytes.Buffer
	if err := render.Write(&markdown, report, "markdown"); err != nil {
		return "", err
	}
	folder, err := create(root)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	name, err := saveReport(folder, report, markdown.Bytes())
	if err == nil {
		err = saveAccounts(folder, "state/"+id, report)
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(root, folderName, name), overwrite(folder, lastFile, []byte(report.ReviewID+"\n"))
}

// saveReport takes the report's name by creating the file, which only one of several processes can do.
func saveReport(folder *os.Root, report schemas.Report, markdown []byte) (string, error) {
	if err := folder.MkdirAll("reports", 0o755); err != nil {
		return "", err
	}
	name := choose(folder, report)
	err := writeNew(folder, name, markdown)
	if errors.Is(err, fs.ErrExist) {
		name = choose(folder, report)
		err = replace(folder, name, markdown)
	}
	return name, err
}

func saveAccounts(folder *os.Root, dir string, report schemas.Report) error {
	if err := folder.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	accounts, err := folder.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer accounts.Close()
	for _, faction := range report.Factions {
		name, account := url.PathEscape(faction.ID)+".md", []byte(render.FactionMarkdown(report, faction))
		if err = writeNew(accounts, name, account); errors.Is(err, fs.ErrExist) {
			err = replace(accounts, name, account)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Last returns the id of the last review saved under root, or "" if there is none.
func Last(root string) string {
	folder, err := open(root)
	if err != nil {
		return ""
	}
	defer folder.Close()
	id, _ := folder.ReadFile(lastFile)
	return strings.TrimSpace(string(id))
}

// Path returns where Write saved the report, or would save it now.
func Path(root string, report schemas.Report) string {
	name, _ := reportNames(report)
	if folder, err := open(root); err == nil {
		defer folder.Close()
		name = choose(folder, report)
	}
	return filepath.Join(root, folderName, name)
}

// File saves another document, such as "briefs/monday.md", under .fleet and returns its path.
func File(root, name string, content []byte) (string, error) {
	if !fs.ValidPath(name) {
		return "", describe(root, fmt.Errorf("%q is not a path inside the folder", name))
	}
	folder, err := create(root)
	if err != nil {
		return "", describe(root, err)
	}
	defer folder.Close()
	return filepath.Join(root, folderName, name), describe(root, replace(folder, name, content))
}

// reportNames gives the report's usual name, and one for when another review has that.
func reportNames(report schemas.Report) (usual, spare string) {
	slug := cmp.Or(render.Slug(report.Target), render.Slug(report.Topic), "review")
	stem := "reports/" + cmp.Or(report.Started, report.Finished).Format("2006-01-02-1504") + "-" + slug
	return stem + ".md", fmt.Sprintf("%s-%.4x.md", stem, sha256.Sum256([]byte(report.ReviewID)))
}

func choose(folder *os.Root, report schemas.Report) string {
	usual, spare := reportNames(report)
	if _, err := folder.Lstat(spare); err == nil {
		return spare
	}
	info, err := folder.Lstat(usual)
	if err != nil {
		return usual
	}
	if info.Mode().IsRegular() {
		if content, err := folder.ReadFile(usual); err == nil && bytes.Contains(content, owner(report)) {
			return usual
		}
	}
	return spare
}

func owner(report schemas.Report) []byte { return []byte("\n" + render.ReviewLine(report) + "\n") }
