package records

import (
	"context"
	"fmt"

	"fleet/internal/bus"
	"fleet/schemas"
)

const recentPlans = 256

// Plans reads what the dispatcher has planned. A plan is shared, so no reader may change it.
type Plans struct{ decoded *bus.Decoded[schemas.Plan] }

// NewPlans returns the reader.
func NewPlans(b *bus.Bus) Plans { return Plans{b.Decoded[schemas.Plan](recentPlans)} }

// Peek returns a plan if that takes no I/O, and otherwise nil.
func (p Plans) Peek(ref schemas.Ref) *schemas.Plan {
	if plan := p.decoded.Peek(ref); plan != nil && schemas.CheckFormat(plan.Format, schemas.PlanFormat) == nil {
		return plan
	}
	return nil
}

// Load reads a plan.
func (p Plans) Load(ctx context.Context, ref schemas.Ref) (*schemas.Plan, error) {
	plan, err := p.decoded.Load(ctx, ref)
	if err == nil {
		err = schemas.CheckFormat(plan.Format, schemas.PlanFormat)
	}
	if err != nil {
		return nil, fmt.Errorf("the review's plan: %w", err)
	}
	return plan, nil
}
