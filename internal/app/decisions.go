package app

import (
	"context"
	"slices"

	"fleet/internal/bus"
	"fleet/schemas"
	"fleet/services/escalator"
)

var (
	// DecisionParts are what a one-shot runs to raise a decision and tell people. It ends with SettleDecisions.
	DecisionParts = []Part{
		{Escalator, func(a *App) (bus.Service, error) { return escalator.Decisions(a.Bus, a.Lane, a.Clock, a.Config), nil }},
		{Briefer, noticeBriefer},
	}
	// AnswerParts are what a one-shot runs to answer one: DecisionParts, the review pipeline, and each
	// part whose inbox an escalation may name in Notify.
	AnswerParts = slices.Concat(DecisionParts, ReviewParts, orderParts, []Part{Chief})
)

// SettleDecisions waits until this process's decisions are stored, their actions have ended, each
// notice has had its first try, and the further inboxes are empty too.
func (a *App) SettleDecisions(ctx context.Context, further ...schemas.Inbox) error {
	return a.Settle(ctx, slices.Concat(further, []schemas.Inbox{schemas.EscalatorInbox, schemas.ActionsInbox, schemas.BriefingInbox, schemas.DeliveriesInbox})...)
}

// NoticeCrashes does for a one-shot what a server does by itself: it tells people of each action
// whose process vanished while it ran.
func (a *App) NoticeCrashes(ctx context.Context) error {
	if !a.Private() {
		return nil
	}
	if err := a.Client.ExpireActions(ctx); err != nil {
		return err
	}
	return a.SettleDecisions(ctx)
}
