package app

import (
	"context"
	"sync"
	"time"

	"fleet/schemas"
)

const raiseLimit = time.Minute

// deciding holds, for each App that needed them, the one start of its DecisionParts.
var deciding sync.Map

// StartDecisions runs DecisionParts, unless it already has. A plain review never pays for their start.
func (a *App) StartDecisions(ctx context.Context) error {
	start, _ := deciding.LoadOrStore(a, sync.OnceValue(func() error { return a.Start(ctx, DecisionParts...) }))
	return start.(func() error)()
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
