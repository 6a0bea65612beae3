package client

import (
	"context"
	"errors"

	"fleet/internal/bus"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// Origin says where a review's target came from. It is empty for a request that was sent over the
// bus or rejected, and for a review that has expired.
func (c *Client) Origin(ctx context.Context, id string) (schemas.Origin, error) {
	if !schemas.ValidID(id) {
		return schemas.Origin{}, nil
	}
	report, err := records.Report(ctx, c.bus, id)
	if !errors.Is(err, bus.ErrNotFound) {
		return report.Origin, err
	}
	var plan schemas.Plan
	r, err := records.Reviews(c.bus).Get(ctx, id)
	if err == nil && r.Plan.Digest != "" {
		plan, err = c.bus.Load[schemas.Plan](ctx, r.Plan)
	}
	if errors.Is(err, bus.ErrNotFound) {
		err = nil
	}
	return plan.Origin, err
}
