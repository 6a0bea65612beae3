package app

import (
	"context"
	"time"

	"fleet/schemas"
)

const raiseLimit = time.Minute

// StartDecisions runs DecisionParts, unless it already has. A plain review never pays for their start.
func (a *App) StartDecisions(ctx context.Context) error {
	a.deciding.Lock()
	defer a.deciding.Unlock()
	if a.decides {
		return nil
	}
	err := a.Start(ctx, DecisionParts...)
	a.decides = err == nil
	return err
}

// Raise returns once the decision that a debate or a rebuttal left to a person can be answered.
func (a *App) Raise(ctx context.Context, call *schemas.Call) error {
	if !call.Pending() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, raiseLimit)
	defer cancel()
	err := a.StartDecisions(ctx)
	if err == nil {
		err = a.Client.AwaitRaised(ctx, call)
	}
	if err == nil {
		_ = a.SettleDecisions(ctx) // The decision is stored, so only a notice of it can be late.
	}
	return err
}
