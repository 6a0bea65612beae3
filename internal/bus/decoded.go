package bus

import (
	"context"
	"reflect"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"

	"fleet/schemas"
)

// Decoded keeps the stored values of one type that a process has read last. Its callers share each
// value, so none of them may change it.
type Decoded[T any] struct {
	bus     *Bus
	recent  *expirable.LRU[string, *T]
	loading singleflight.Group
}

// Decoded returns the process's one cache of T. The first caller sets its size.
func (b *Bus) Decoded[T any](size int) *Decoded[T] {
	cache, _ := b.decoded.LoadOrStore(reflect.TypeFor[T](), &Decoded[T]{bus: b, recent: expirable.NewLRU[string, *T](size, nil, 0)})
	return cache.(*Decoded[T])
}

// Peek returns a value if that takes no I/O, and otherwise nil.
func (d *Decoded[T]) Peek(ref schemas.Ref) *T {
	value, _ := d.recent.Get(ref.Digest)
	return value
}

// Load reads a stored value.
func (d *Decoded[T]) Load(ctx context.Context, ref schemas.Ref) (*T, error) {
	if value := d.Peek(ref); value != nil {
		return value, nil
	}
	loaded, err, shared := d.loading.Do(ref.Digest, func() (any, error) { return d.read(ctx, ref) })
	if err != nil && shared {
		// The caller that began the load may have been cancelled.
		return d.read(ctx, ref)
	}
	return loaded.(*T), err
}

func (d *Decoded[T]) read(ctx context.Context, ref schemas.Ref) (*T, error) {
	value, err := d.bus.Load[T](ctx, ref)
	if err != nil {
		return nil, err
	}
	d.recent.Add(ref.Digest, &value)
	return &value, nil
}
