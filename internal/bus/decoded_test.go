package bus_test

import (
	"errors"
	"testing"

	"fleet/internal/bus"
	"fleet/internal/bus/bustest"
	"fleet/schemas"
)

func TestProcessDecodesAStoredValueOnce(t *testing.T) {
	t.Parallel()
	b := bustest.New(t)
	ref := schemas.RefOf(schemas.Inline("plan").Inline)
	if _, err := b.Decoded[string](2).Load(t.Context(), ref); !errors.Is(err, bus.ErrNotFound) || b.Decoded[string](2).Peek(ref) != nil {
		t.Fatalf("before it is stored, the error is %v", err)
	}
	if _, err := b.Store(t.Context(), "plan"); err != nil {
		t.Fatal(err)
	}
	loaded, err := b.Decoded[string](2).Load(t.Context(), ref)
	if err != nil || *loaded != "plan" || b.Decoded[string](2).Peek(ref) != loaded {
		t.Errorf("a second reader does not share the value, error %v", err)
	}
}
