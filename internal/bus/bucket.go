package bus

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The errors of a bucket.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("changed by another writer")
)

// tombstoneLife is how long a deleted key is remembered, for watchers to see it go.
const tombstoneLife = time.Minute

// BucketStreamPrefix and a bucket's name make the name of its stream.
const BucketStreamPrefix = "KV_fleet_"

const keyPrefix = "$KV.fleet_"

// BucketSpec describes a KV bucket.
type BucketSpec struct {
	Name string
	// Expires lets retention drop old entries, unless unfinished work needs them.
	Expires bool
	// Life drops them after a time of the bucket's own.
	Life time.Duration
	// Cache marks a bucket that may lose entries. An embedded store does not sync its writes.
	Cache bool
}

// Bucket is a KV bucket, made when first used.
type Bucket struct {
	bus  *Bus
	spec BucketSpec
}

// Entry is a value in a bucket. A deleted one, which only a watcher sees, has no value.
type Entry struct {
	Key      string
	Value    []byte
	Revision uint64
	Written  time.Time
}

// Bucket returns the bucket of that description.
func (b *Bus) Bucket(spec BucketSpec) Bucket { return Bucket{b, spec} }

func (k Bucket) stream() string { return BucketStreamPrefix + k.spec.Name }

func (k Bucket) subject(key string) string { return keyPrefix + k.spec.Name + "." + key }

// SplitKey returns the bucket and the key that a stored message's subject stands for, if it is an entry.
func SplitKey(subject string) (bucket, key string, isEntry bool) {
	rest, isEntry := strings.CutPrefix(subject, keyPrefix)
	bucket, key, _ = strings.Cut(rest, ".")
	return bucket, key, isEntry
}

func (k Bucket) open(ctx context.Context) (jetstream.KeyValue, error) {
	return inBucket(ctx, k, func(_ context.Context, kv jetstream.KeyValue) (jetstream.KeyValue, error) { return kv, nil })
}

func (k Bucket) find(ctx context.Context) (jetstream.KeyValue, error) {
	name, js := "fleet_"+k.spec.Name, k.bus.js
	kv, err := js.KeyValue(ctx, name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return kv, err
	}
	// This is the stream that CreateKeyValue makes, except that replicas answer no reads:
	// a stale one could make a rule decide to do nothing.
	config := jetstream.StreamConfig{
		Name: k.stream(), Subjects: []string{k.subject(">")}, Replicas: k.bus.Replicas(),
		MaxMsgsPerSubject: 1, MaxAge: k.spec.Life, Discard: jetstream.DiscardNew, Metadata: expiry(k.spec.Expires),
		AllowRollup: true, DenyDelete: true, AllowMsgTTL: true, AllowDirect: k.bus.Embedded(),
	}
	if k.spec.Cache && k.bus.Embedded() {
		config.PersistMode = jetstream.AsyncPersistMode
	}
	if _, err := js.CreateStream(ctx, config); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil, err
	}
	kv, err = js.KeyValue(ctx, name)
	return kv, justMade(err)
}

func inBucket[T any](ctx context.Context, k Bucket, operation func(context.Context, jetstream.KeyValue) (T, error)) (T, error) {
	value, err := k.bus.using(ctx, k.stream(), k.find, operation)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		err = ErrNotFound
	case conflict(err), errors.Is(err, jetstream.ErrKeyExists), errors.Is(err, jetstream.ErrKeyRevisionMismatch):
		err = ErrConflict
	}
	return value, err
}

func entryOf(stored jetstream.KeyValueEntry) Entry {
	entry := Entry{Key: stored.Key(), Revision: stored.Revision(), Written: stored.Created()}
	if stored.Operation() == jetstream.KeyValuePut {
		entry.Value = stored.Value()
	}
	return entry
}

// Get returns a key's entry, or ErrNotFound.
func (k Bucket) Get(ctx context.Context, key string) (Entry, error) {
	return inBucket(ctx, k, func(ctx context.Context, kv jetstream.KeyValue) (Entry, error) {
		stored, err := kv.Get(ctx, key)
		if errors.Is(err, jetstream.ErrKeyNotFound) && !k.spec.Cache {
			err = k.bus.confirmAbsent(ctx, k.stream(), k.subject(key))
		}
		if err != nil {
			return Entry{}, err
		}
		return entryOf(stored), nil
	})
}

// Put writes a value whatever is there.
func (k Bucket) Put(ctx context.Context, key string, value []byte) error {
	_, err := inBucket(ctx, k, func(ctx context.Context, kv jetstream.KeyValue) (uint64, error) { return kv.Put(ctx, key, value) })
	return err
}

// Swap writes a value if the key is still at revision, where 0 means absent. ErrConflict may also
// mean that this very write landed and its acknowledgement was lost.
func (k Bucket) Swap(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	return inBucket(ctx, k, func(ctx context.Context, kv jetstream.KeyValue) (uint64, error) {
		if revision == 0 {
			return kv.Create(ctx, key, value)
		}
		return kv.Update(ctx, key, value, revision)
	})
}

// Delete removes a key if it is still at revision, or in any case if revision is 0.
func (k Bucket) Delete(ctx context.Context, key string, revision uint64) error {
	_, err := inBucket(ctx, k, func(ctx context.Context, kv jetstream.KeyValue) (any, error) {
		return nil, kv.Purge(ctx, key, jetstream.PurgeTTL(tombstoneLife), jetstream.LastRevision(revision))
	})
	return err
}
