package factionworker

import (
	"context"
	"encoding/json"

	"fleet/internal/deliberation"
	"fleet/internal/deliberation/debate"
	"fleet/internal/llm/conversation"
	"fleet/internal/review/prompt"
	"fleet/schemas"
)

// deliberationTurns bounds a conversation that weighs a question, and has no faction to set a bound.
const deliberationTurns = 12

// posing makes a conversation of a question. The answer is stored in answer.
func posing[T any](question deliberation.Question[T], answer *T, turns int) conversation.Spec {
	return conversation.Spec{
		Brief: question.Prompt, Schema: json.RawMessage(question.Schema), MaxTurns: turns,
		Accept: func(text string) (err error) {
			*answer, err = question.Read(text)
			return err
		},
	}
}

// frame draws up the options of a debate.
func (w *worker) frame(ctx context.Context, job schemas.Job) (result, error) {
	var motion schemas.Motion
	made, err := w.discuss(ctx, job, posing(debate.Framing(job.Context), &motion, deliberationTurns))
	return result{Result: made, reply: motion}, err
}

// takeStance has one faction choose among them.
func (w *worker) takeStance(ctx context.Context, job schemas.Job) (result, error) {
	motion, err := w.bus.Unpack[schemas.Motion](ctx, job.Input)
	if err != nil {
		return result{}, err
	}
	faction, err := w.faction(ctx, job)
	if err != nil {
		return result{}, err
	}
	var position schemas.Position
	question := debate.Stating(prompt.Brief(*faction, job.Context), motion)
	made, err := w.discuss(ctx, job, posing(question, &position, faction.Budget.MaxTurns))
	return result{Result: made, reply: position}, err
}
