package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"fleet/schemas"
)

const (
	// inlineBytes is the most that a stored record holds of one payload.
	inlineBytes = 32 << 10
	// partBytes is the most content under one key. Parts are read without a consumer, which a
	// requester or a worker may not create, and so take the place of NATS's object store.
	partBytes      = 256 << 10
	recentContents = 256
)

var contentBucket = BucketSpec{Name: "content", Expires: true}

func digest(data []byte) string { return schemas.RefOf(data).Digest }

// Store keeps a value as JSON under its digest.
func (b *Bus) Store(ctx context.Context, value any) (schemas.Ref, error) {
	return b.put(ctx, schemas.Inline(value).Inline)
}

// Load reads a stored value.
func (b *Bus) Load[T any](ctx context.Context, ref schemas.Ref) (T, error) {
	return b.Unpack[T](ctx, schemas.Payload{Ref: ref})
}

// Offload moves a large payload to the store.
func (b *Bus) Offload(ctx context.Context, payload schemas.Payload) (schemas.Payload, error) {
	if len(payload.Inline) <= inlineBytes {
		return payload, nil
	}
	ref, err := b.put(ctx, payload.Inline)
	return schemas.Payload{Ref: ref}, err
}

// Inline undoes Offload.
func (b *Bus) Inline(ctx context.Context, payload schemas.Payload) (schemas.Payload, error) {
	data, err := b.bytes(ctx, payload)
	return schemas.Payload{Inline: data}, err
}

// Unpack reads a payload, wherever it is.
func (b *Bus) Unpack[T any](ctx context.Context, payload schemas.Payload) (value T, err error) {
	data, err := b.bytes(ctx, payload)
	if err == nil {
		err = schemas.Unmarshal(data, &value)
	}
	return value, err
}

func (b *Bus) bytes(ctx context.Context, payload schemas.Payload) ([]byte, error) {
	if payload.Ref.Digest == "" {
		return payload.Inline, nil
	}
	return b.get(ctx, payload.Ref)
}

func partKey(ref schemas.Ref, offset int) string {
	return fmt.Sprintf("%s.%d", ref.Digest, offset/partBytes)
}

// put writes even content that is already there, which restarts its retention period.
func (b *Bus) put(ctx context.Context, data []byte) (schemas.Ref, error) {
	ref := schemas.RefOf(data)
	for offset := 0; offset < ref.Size; offset += partBytes {
		if err := b.Bucket(contentBucket).Put(ctx, partKey(ref, offset), data[offset:min(offset+partBytes, ref.Size)]); err != nil {
			return ref, err
		}
	}
	b.remember(ref, data)
	return ref, nil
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
	b.remember(ref, data)
	return data, nil
}

func (b *Bus) fetch(ctx context.Context, ref schemas.Ref) ([]byte, error) {
	if ref.Pack != "" {
		return b.fetchPacked(ctx, ref)
	}
	var parts [][]byte
	for offset := 0; offset < ref.Size; offset += partBytes {
		part, err := b.Bucket(contentBucket).Get(ctx, partKey(ref, offset))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part.Value)
	}
	return slices.Concat(parts...), nil
}

func (b *Bus) remember(ref schemas.Ref, data []byte) {
	if ref.Size <= partBytes {
		b.recent.Add(ref.Digest, data)
	}
}
