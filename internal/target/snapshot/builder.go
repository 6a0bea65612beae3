package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"fleet/internal/target/secrets"
	"fleet/internal/target/settings"
	"fleet/internal/text"
	"fleet/schemas"
)

var (
	errTooManyFiles = fmt.Errorf("the target has more than %d files: review it in parts", MaxFiles)
	errTooLarge     = fmt.Errorf("the target has more than %d MiB of text: review it in parts", MaxTotalBytes>>20)
)

// builder collects a snapshot. Files may be added to it concurrently.
type builder struct {
	settings settings.Settings
	// base is the revision that the settings come from. It is nil for content from a request.
	base *lenient
	// statement and messages, of the commits from the oldest on, make up the snapshot's Intent.
	statement string
	messages  []string

	mutex sync.Mutex
	snap  schemas.Snapshot
	// held marks the paths in Files or Support whose content needs no further reading.
	held                    map[string]bool
	fileBytes, supportBytes int
}

func newBuilder(topic, statement string) (*builder, error) {
	if len(topic) > MaxTopicBytes {
		return nil, fmt.Errorf("the topic is longer than the limit of %d MiB", MaxTopicBytes>>20)
	}
	b := &builder{statement: statement, held: map[string]bool{}}
	b.snap.Topic, b.snap.Secrets = secrets.Mask("", strings.TrimSpace(text.Decode([]byte(topic))))
	b.snap.Description = text.Line(b.snap.Topic, descriptionLength)
	for i := range b.snap.Secrets {
		b.snap.Secrets[i].Line = 0
	}
	return b, nil
}

// add records a file of the target. If no reviewer reads its content and no commit holds it, the
// content moves to Support.
func (b *builder) add(file schemas.File, hits []schemas.Finding, uncommitted bool) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if file.Skip != "" || file.Summary != "" {
		if uncommitted && file.Change != schemas.Deleted {
			support := schemas.File{Path: file.Path, Content: file.Content}
			if file.Content == "" {
				support.Skip = file.Skip
			}
			b.keepAsSupport(support)
		}
		file.Content, file.Hunks = "", nil
	}
	b.held[file.Path] = true
	b.snap.Files, b.snap.Secrets = append(b.snap.Files, file), append(b.snap.Secrets, hits...)
	b.fileBytes += len(file.Content)
	for _, hunk := range file.Hunks {
		for _, line := range hunk.Lines {
			if file.Partial || line[0] == '-' {
				b.fileBytes += len(line)
			}
		}
	}
	if b.fileBytes > MaxTotalBytes {
		return errTooLarge
	}
	return nil
}

// notice adds a sentence for the top of the report. It is not for concurrent use.
func (b *builder) notice(format string, args ...any) {
	b.snap.Notices = append(b.snap.Notices, text.Line(fmt.Sprintf(format, args...), noticeLength))
}

// requireFiles refuses a target that turned out to be empty.
func (b *builder) requireFiles() error {
	if len(b.snap.Files) == 0 {
		return fmt.Errorf("%w: the target is empty (%s)", ErrNoChanges, b.snap.Description)
	}
	return nil
}

func (b *builder) finish() (schemas.Snapshot, error) {
	// Only a change to a broken settings file is reviewed in spite of it.
	if b.settings.Broken != nil {
		if !settings.Touches(b.snap.Files, settings.File) {
			return schemas.Snapshot{}, settings.BrokenBase(b.settings.Broken)
		}
		b.snap.Description = settings.WithoutBroken(b.snap.Description, settings.File)
	}
	if err := b.proposeFactions(); err != nil {
		return schemas.Snapshot{}, err
	}
	b.snap.Intent = intentOf(b.statement, b.messages)
	b.sort()
	var inexact []string
	for _, file := range b.snap.Files {
		if strings.Contains(file.Note, noteInexact) {
			inexact = append(inexact, file.Path)
		}
	}
	if len(inexact) > 0 {
		b.notice("Reviewers saw some bytes as escapes in %s: the text is not UTF-8. Declare its encoding in .gitattributes, as in `*.php encoding=cp1251`.", listOf(inexact))
	}
	return b.snap, nil
}

func (b *builder) sort() {
	byPath := func(a, b schemas.File) int { return cmp.Compare(a.Path, b.Path) }
	slices.SortFunc(b.snap.Files, byPath)
	slices.SortFunc(b.snap.Support, byPath)
	slices.SortFunc(b.snap.Secrets, func(a, b schemas.Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Check, b.Check))
	})
}

// forEach works through items on every core, and stops at the first error.
func forEach[T any](ctx context.Context, items []T, do func(T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	for _, item := range items {
		if running.Err() != nil {
			break
		}
		group.Go(func() error { return do(item) })
	}
	err := group.Wait()
	return cmp.Or(ctx.Err(), err)
}
