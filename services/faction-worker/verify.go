package factionworker

import (
	"context"

	"fleet/internal/llm/conversation"
	"fleet/internal/review/contract"
	"fleet/internal/review/prompt"
	"fleet/internal/review/verify"
	"fleet/schemas"
)

// verify rules on one batch of claims. It sends the prefix that the factions sent, schema included.
func (w *worker) verify(ctx context.Context, job schemas.Job) (result, error) {
	batch, err := w.bus.Unpack[schemas.Batch](ctx, job.Input)
	if err != nil {
		return result{}, err
	}
	var rulings schemas.Rulings
	made, err := w.discuss(ctx, job, conversation.Spec{
		Brief: prompt.Verifier(batch), Schema: contract.Schema, MaxTurns: verify.MaxTurns,
		Accept: func(text string) (err error) {
			rulings, err = verify.Parse(text, batch.Claims)
			return err
		},
	})
	return result{Result: made, reply: rulings}, err
}
