package retention

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"fleet/internal/bus"
	"fleet/schemas"
)

// needs is what unfinished work refers to. It is found in the stored JSON, whatever its type, so a
// new kind of record needs no code here. A false match only keeps something longer.
type needs struct {
	bus *bus.Bus
	// ids are those of unfinished records, and of the runs that they name.
	ids map[string]bool
	// queued are the ids that waiting messages are about.
	queued map[string]bool
	// content has the digests and packs that the followed references name.
	content  map[string]bool
	followed map[schemas.Ref]bool
}

var (
	// refs matches a schemas.Ref, and a CloudEvent's dataref.
	refs = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"(?:digest":"|dataref":"fleet:)([0-9a-f]{64})(?:","size":|/)(\d+)(?:,"pack":"(\w+)"(?:,"offset":(\d+))?)?`)
	})
	ids = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:id|from)":"([\w.-]+)"`) })
)

// readNeeds reads the queue before the records, which is the way that work moves.
func readNeeds(ctx context.Context, b *bus.Bus) (*needs, error) {
	n := &needs{bus: b, ids: map[string]bool{}, queued: map[string]bool{}, content: map[string]bool{}, followed: map[schemas.Ref]bool{}}
	_, err := walk(ctx, b, bus.Work.Name, 1, func(message *jetstream.RawStreamMsg) (bool, error) {
		var event struct{ Subject string }
		_ = json.Unmarshal(message.Data, &event) // A garbled message is about nothing.
		n.queued[event.Subject], n.ids[event.Subject] = true, true
		return true, n.addContent(ctx, message.Data)
	})
	if err != nil {
		return nil, err
	}
	// Each unfinished record has an alarm, whose key is the record's bucket and id.
	alarms, err := b.Bucket(bus.BucketSpec{Name: "active"}).Entries(ctx, ">")
	if err != nil {
		return nil, err
	}
	for _, alarm := range alarms {
		kind, id, _ := strings.Cut(alarm.Key, ".")
		record, err := b.Bucket(bus.BucketSpec{Name: kind}).Get(ctx, id)
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
		n.ids[id] = true
		for _, match := range ids().FindAllSubmatch(record.Value, -1) {
			n.ids[string(match[1])] = true
		}
		if err := n.addContent(ctx, record.Value); err != nil {
			return nil, err
		}
	}
	return n, nil
}

// addContent adds the content that data refers to, and all that this refers to in turn.
func (n *needs) addContent(ctx context.Context, data []byte) error {
	for _, match := range refs().FindAllSubmatch(data, -1) {
		ref := schemas.Ref{Digest: string(match[1]), Pack: string(match[3])}
		ref.Size, _ = strconv.Atoi(string(match[2]))
		ref.Offset, _ = strconv.Atoi(string(match[4]))
		if n.followed[ref] {
			continue
		}
		n.followed[ref], n.content[cmp.Or(ref.Pack, ref.Digest)] = true, true
		content, err := n.bus.Load[json.RawMessage](ctx, ref)
		if bus.IsTransient(ctx, err) {
			return err
		}
		if err := n.addContent(ctx, content); err != nil {
			return err
		}
	}
	return nil
}

// has reports whether a key is needed: a part of content, a record's id, or an outcome or a halt,
// which start with the run's kind and id.
func (n *needs) has(key string, content bool) bool {
	first, rest, _ := strings.Cut(key, ".")
	if content {
		return n.content[first]
	}
	for end := range len(rest) + 1 {
		if end > 0 && (end == len(rest) || rest[end] == '.') && n.ids[rest[:end]] {
			return true
		}
	}
	return n.ids[key]
}
