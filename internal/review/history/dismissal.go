package history

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"fleet/internal/config/tomlfile"
	"fleet/internal/review/contract"
	"fleet/internal/target/settings"
	"fleet/internal/text"
	"fleet/schemas"
)

// MaxDismissals is how many dismissals a Memory holds. More belong in the shared file.
const MaxDismissals = 500

const (
	reasonLength = 500
	nameLength   = 100
)

// Dismissal is a person's decision that an issue needs no fix.
type Dismissal struct {
	Subject
	// Severity is the issue's when it was dismissed. Older dismissals and typed ones have none.
	Severity schemas.Severity `json:"severity,omitempty" toml:"severity,omitempty"`
	Reason   string           `json:"reason" toml:"reason"`
	By       string           `json:"by,omitempty" toml:"by,omitempty"`
	At       time.Time        `json:"at,omitzero" toml:"at,omitempty"`
}

func newDismissal(subject Subject, severity schemas.Severity, reason, by string, at time.Time) Dismissal {
	return Dismissal{subject, severity, text.Line(reason, reasonLength), text.Line(by, nameLength), at.UTC().Truncate(time.Second)}
}

// Dismiss records why an issue needs no fix, in place of any earlier dismissal of it.
func (m *Memory) Dismiss(issue schemas.Issue, reason, by string, at time.Time) (Dismissal, error) {
	d := newDismissal(subjectOf(issue), issue.Severity, reason, by, at)
	if d.Reason == "" {
		return Dismissal{}, fmt.Errorf("dismissing %s takes a reason", issue.ID)
	}
	others, _ := Without(m.Dismissals, d.Fingerprint)
	if len(others) >= MaxDismissals {
		return Dismissal{}, fmt.Errorf("this repository is at the limit of %d private dismissals: undo some, or move them to %s", MaxDismissals, schemas.DismissalsFile)
	}
	others = append(others, d)
	m.Format, m.Dismissals = Format, others
	return d, nil
}

// Undo forgets a dismissal, and reports whether there was one.
func (m *Memory) Undo(fingerprint string) (found bool) {
	m.Dismissals, found = Without(m.Dismissals, fingerprint)
	return found
}

// Without returns a copy of the dismissals that lacks this fingerprint, and whether it was there.
func Without(dismissals []Dismissal, fingerprint string) ([]Dismissal, bool) {
	rest := slices.DeleteFunc(slices.Clone(dismissals), func(d Dismissal) bool { return strings.EqualFold(d.Fingerprint, fingerprint) })
	return rest, len(rest) < len(dismissals)
}

type dismissalsFile struct {
	Format    int         `toml:"format"`
	Dismissed []Dismissal `toml:"dismissed"`
}

// ParseDismissals reads a repository's schemas.DismissalsFile. An entry that a person typed needs
// only finding and reason.
func ParseDismissals(content string) ([]Dismissal, error) {
	var file struct {
		Format    int `toml:"format"`
		Dismissed []struct {
			Dismissal
			At any `toml:"at"`
		} `toml:"dismissed"`
	}
	if err := tomlfile.Decode(schemas.DismissalsFile, []byte(content), &file); err != nil {
		return nil, err
	}
	if file.Format > Format {
		return nil, fmt.Errorf("%s: format %d needs a newer fleet", schemas.DismissalsFile, file.Format)
	}
	var dismissals []Dismissal
	for i, entry := range file.Dismissed {
		d, isDate := entry.Dismissal, false
		if d.At, isDate = dateOf(entry.At); !isDate {
			return nil, fmt.Errorf("%s: [[dismissed]] number %d has the date %q: put the year first, as in 2026-03-31", schemas.DismissalsFile, i+1, fmt.Sprint(entry.At))
		}
		for _, required := range [][2]string{{"finding", d.Text}, {"reason", d.Reason}} {
			if strings.TrimSpace(required[1]) == "" {
				return nil, fmt.Errorf("%s: [[dismissed]] number %d has no %q", schemas.DismissalsFile, i+1, required[0])
			}
		}
		if written := string(d.Severity); written != "" {
			if d.Severity, _ = contract.Severity(written); d.Severity == "" {
				return nil, fmt.Errorf("%s: [[dismissed]] number %d has the severity %q: use S0, S1, S2 or S3", schemas.DismissalsFile, i+1, written)
			}
		}
		if d.Path = strings.TrimSpace(d.Path); d.Path != "" {
			d.Path = path.Clean(strings.ReplaceAll(d.Path, `\`, "/"))
		}
		d.Fingerprint = cmp.Or(strings.ToLower(strings.TrimSpace(d.Fingerprint)), digest(d.Path, d.Text))
		dismissals = append(dismissals, d)
	}
	return dismissals, nil
}

// dateOf reads a TOML date, or one in quotes. With the year last, day and month could be either way round.
func dateOf(value any) (time.Time, bool) {
	written, quoted := value.(string)
	if !quoted {
		date, isDate := value.(time.Time)
		return date, isDate || value == nil
	}
	written = strings.TrimSpace(written)
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-1-2", "2006/1/2"} {
		if date, err := time.Parse(layout, written); err == nil {
			return date, true
		}
	}
	return time.Time{}, written == ""
}

// Shared returns the team's dismissals for a snapshot. A broken file is an error, unless the change
// under review touches it: then there are none, and broken is set.
func Shared(snap *schemas.Snapshot) (dismissals []Dismissal, broken bool, err error) {
	if dismissals, err = ParseDismissals(snap.Dismissals); err != nil && !settings.Touches(snap.Files, schemas.DismissalsFile) {
		return nil, true, settings.BrokenBase(err)
	}
	return dismissals, err != nil, nil
}

// FormatDismissals writes a schemas.DismissalsFile. Entries are sorted by path, so that two branches
// seldom add theirs in one place. Of two with one fingerprint, the later stays.
func FormatDismissals(dismissals []Dismissal) []byte {
	var file strings.Builder
	file.WriteString("# Findings that this team has dismissed. Delete an entry to see its finding again.\n")
	encoder := toml.NewEncoder(&file)
	encoder.Indent = ""
	// Strings, numbers and times always encode, and a Builder never fails.
	_ = encoder.Encode(dismissalsFile{Format, distinct(dismissals)})
	return []byte(file.String())
}

// distinct keeps the last dismissal of each fingerprint, sorted by path and fingerprint.
func distinct(dismissals []Dismissal) []Dismissal {
	sorted := slices.Clone(dismissals)
	slices.Reverse(sorted)
	order := func(a, b Dismissal) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Fingerprint, b.Fingerprint))
	}
	slices.SortStableFunc(sorted, order)
	return slices.CompactFunc(sorted, func(a, b Dismissal) bool { return order(a, b) == 0 })
}
