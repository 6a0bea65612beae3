package bus

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

const (
	// inlineBytes is the most that a stored record holds of one payload.
	inlineBytes = 32 << 10
	// Content up to smallBytes takes one write to a bucket; the object store takes several.
	smallBytes     = 256 << 10
	recentContents = 128
	objectLimit    = 2 * time.Minute
)

var smallContent = BucketSpec{Name: "content", Expires: true}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Store keeps a value as JSON under its digest.
func (b *Bus) Store(ctx context.Context, value any) (schemas.Ref, error) {
	return b.put(ctx, schemas.Inline(value).Inline)
}

// Load reads a stored value.
func Load[T any](ctx context.Context, b *Bus, ref schemas.Ref) (T, error) {
	return Unpack[T](ctx, b, schemas.Payload{Ref: ref})
}

// Shrink moves a large payload to the store.
func (b *Bus) Shrink(ctx context.Context, payload schemas.Payload) (schemas.Payload, error) {
	if len(payload.Inline) <= inlineBytes {
		return payload, nil
	}
	ref, err := b.put(ctx, payload.Inline)
	return schemas.Payload{Ref: ref}, err
}

// Unpack reads a payload, wherever it is.
func Unpack[T any](ctx context.Context, b *Bus, payload schemas.Payload) (value T, err error) {
	data, err := b.bytes(ctx, payload)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func (b *Bus) bytes(ctx context.Context, payload schemas.Payload) ([]byte, error) {
	if payload.Ref.Digest == "" {
		return payload.Inline, nil
	}
	return b.get(ctx, payload.Ref)
}

// put writes even content that is already there, which restarts its retention period.
func (b *Bus) put(ctx context.Context, data []byte) (schemas.Ref, error) {
	ref := schemas.Ref{Digest: digest(data), Size: len(data)}
	if ref.Size <= smallBytes {
		b.recent.Add(ref.Digest, data)
		return ref, b.Bucket(smallContent).Put(ctx, ref.Digest, data)
	}
	objects, err := b.objects(ctx)
	if err != nil {
		return ref, err
	}
	_, err = retry(ctx, b, objectLimit, func(ctx context.Context) (*jetstream.ObjectInfo, error) {
		// Writing an object again deletes the chunks that a reader may be on, so a fresh one is left alone.
		if info, err := objects.GetInfo(ctx, ref.Digest); err == nil && time.Since(info.ModTime) < time.Hour {
			return info, nil
		}
		return objects.PutBytes(ctx, ref.Digest, data)
	})
	return ref, err
}

func (b *Bus) get(ctx context.Context, ref schemas.Ref) ([]byte, error) {
	if data, ok := b.recent.Get(ref.Digest); ok {
		return data, nil
	}
	data, err := b.fetch(ctx, ref)
	if err == nil && digest(data) != ref.Digest {
		err = errors.New("it does not match its digest")
	}
	if err != nil {
		return nil, fmt.Errorf("stored content %.12s: %w", ref.Digest, err)
	}
	if ref.Size <= smallBytes {
		b.recent.Add(ref.Digest, data)
	}
	return data, nil
}

func (b *Bus) fetch(ctx context.Context, ref schemas.Ref) ([]byte, error) {
	if ref.Size <= smallBytes {
		entry, err := b.Bucket(smallContent).Get(ctx, ref.Digest)
		return entry.Value, err
	}
	objects, err := b.objects(ctx)
	if err != nil {
		return nil, err
	}
	data, err := retry(ctx, b, objectLimit, func(ctx context.Context) ([]byte, error) { return objects.GetBytes(ctx, ref.Digest) })
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		err = ErrNotFound
	}
	return data, err
}

func (b *Bus) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	const name = "fleet_objects"
	return open(ctx, b, name, func(ctx context.Context) (jetstream.ObjectStore, error) {
		objects, err := b.js.ObjectStore(ctx, name)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			return b.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: b.options.Replicas, TTL: b.options.Retention})
		}
		return objects, err
	})
}
