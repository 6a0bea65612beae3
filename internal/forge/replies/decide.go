package replies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fleet/internal/bus"
	"fleet/internal/deliberation"
	"fleet/internal/forge"
	"fleet/internal/forge/command"
	"fleet/internal/forge/pull"
	"fleet/internal/forge/summary"
	"fleet/internal/review"
	"fleet/internal/store/records"
	"fleet/schemas"
)

const noCall = refusal("No Captain's Call is waiting on this pull request.")

// decide answers the Captain's Call that the summary shows.
func (r Responder) decide(ctx context.Context, call forge.Call) (string, error) {
	memory, err := r.Forge.Memory(ctx, r.Pull.Ref)
	if err != nil {
		return "", err
	}
	answered, err := answerOf(call, memory)
	if err != nil {
		return "", err
	}
	if answered, err = r.settleInStore(ctx, memory.Posted.Report.ReviewID, answered); err != nil {
		return "", err
	}
	memory, err = r.Forge.Amend(ctx, r.Pull.Ref, func(memory *summary.Memory) error {
		if !memory.Decide(answered) {
			return noCall
		}
		return nil
	})
	return summary.CallStanding(answered) + " " + statusLine(memory), err
}

// answerOf returns the call as the command would leave it. The first answer stands.
func answerOf(call forge.Call, memory summary.Memory) (*schemas.Call, error) {
	switch {
	case memory.Call() == nil:
		return nil, noCall
	case !memory.Call().Pending():
		return memory.Call(), nil
	case predates(call, memory):
		return nil, refusal("A review was posted after this comment, and the options may have changed. Check the summary, and say it again.")
	}
	options := memory.Posted.Report.Debate.Options
	choice, note := command.CutWord(call.Text)
	option, err := strconv.Atoi(choice)
	if err != nil {
		option = 1 + slices.IndexFunc(options, func(o schemas.Option) bool { return strings.EqualFold(o.ID, choice) })
	}
	if option < 1 || option > len(options) {
		return nil, refusal(fmt.Sprintf("Choose an option from 1 to %d, as in `/fleet decide 1`.", len(options)))
	}
	return &schemas.Call{
		ID: memory.Call().ID, Status: schemas.DecisionApproved, Option: option, Note: fmt.Sprintf("%.1000s", mask(note)),
		DecidedBy: call.Comment.Author.Login, Decided: call.Comment.Created,
	}, nil
}

// settleInStore gives the answer to the escalator if this store has the decision, and returns the
// answer that stands. People can edit the summary, so it is not trusted to name the decision: only a
// review that the store itself ties to this pull request counts.
func (r Responder) settleInStore(ctx context.Context, reviewID string, answered *schemas.Call) (*schemas.Call, error) {
	posted, err := pull.Lookup(ctx, r.Bus, reviewID)
	if errors.Is(err, bus.ErrNotFound) || err == nil && records.PullKey(posted.Pull) != records.PullKey(r.Pull.Ref) {
		return answered, nil
	}
	if err != nil {
		return nil, err
	}
	stored, err := records.Decisions(r.Bus).Get(ctx, deliberation.Refer(schemas.Run{Kind: review.RunKind, ID: reviewID}).ID)
	if errors.Is(err, bus.ErrNotFound) {
		return answered, nil
	}
	decision := stored.Decision
	if err == nil && decision.Status == schemas.DecisionPending {
		answer := schemas.Answer{ID: decision.ID, Approve: true, Option: answered.Option, Note: answered.Note, By: answered.DecidedBy}
		decision, err = r.Bus.Ask(ctx, r.Lane, schemas.AnswerDecision, answer)
	}
	return deliberation.Answered(decision), err
}
