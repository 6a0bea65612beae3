package merger

import (
	"context"
	"errors"
	"time"

	"fleet/internal/bus"
	"fleet/schemas"
)

// admissionWait is how long a withdrawal waits for a review that it may have overtaken.
const admissionWait = time.Hour

// withdrawn cancels a review for another service.
func (m *reviews) withdrawn(ctx context.Context, message bus.Message) error {
	return bus.Decode(message, func(ask schemas.ReviewWithdrawn) error {
		_, err := m.store.Get(ctx, ask.ReviewID)
		switch {
		case err == nil:
			_, err = m.cancel(ctx, ask.ReviewID)
		case errors.Is(err, bus.ErrNotFound) && m.clock.Since(message.Time) < admissionWait:
			err = bus.ErrDeclined
		}
		return err
	})
}
