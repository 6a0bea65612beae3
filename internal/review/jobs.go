package review

import (
	"fmt"
	"slices"
	"strings"

	"fleet/internal/job/ledger"
	"fleet/internal/text"
	"fleet/schemas"
)

const (
	// holdbackShare: at most one part in this many of the budget waits for the verifier.
	holdbackShare = 5
	// Providers cache no prefix shorter than about 1,024 tokens, and the system text is half of that.
	minCachedBundleTokens = 500
)

// Begin puts a plan's first jobs in line.
func (r *Review) Begin(plan *schemas.Plan) {
	r.Target, r.Models = plan.Target, plan.Models
	r.Ledger.Budget, r.Ledger.Timeout = plan.Budget, plan.Timeout
	if plan.Verify {
		r.Ledger.Holdback = plan.Budget / holdbackShare
	}
	if plan.Analyze {
		r.Ledger.Add(ledger.Slot{Round: Analysis, Seat: schemas.AnalyzersSeat})
	}
	for i, bundle := range plan.Bundles {
		for _, seat := range plan.Seats {
			if slices.Contains(bundle.Absent, seat.Faction.ID) {
				continue
			}
			r.Ledger.Add(ledger.Slot{
				Round: Reading, Bundle: i, Seat: seat.Faction.ID, After: seat.Faction.Routing.DependsOn,
				Need: bundle.Tokens + seat.Tokens, Calls: seat.Faction.Budget.MaxTurns,
			})
		}
	}
	if debates(plan) {
		r.Ledger.Add(debateSlot(plan, Framing, schemas.ModeratorSeat, plan.Seats[0]))
	}
}

// job returns the event that sends an issued slot to the workers. Prior is the text that priorContext
// made for it.
func (r *Review) job(plan *schemas.Plan, slot *ledger.Slot, prior string) schemas.Event {
	job := schemas.Job{Origin: plan.Origin, Snapshot: plan.Snapshot, Models: r.Models[slot.Seat], NoCache: plan.NoCache}
	switch slot.Round {
	case Analysis:
		job.Kind, job.Input = schemas.AnalyzeJob, schemas.Inline(Factions(plan))
		return r.Ledger.Event(slot, schemas.AnalyzerJobs, job)
	case Verifying:
		batch := r.Batches[slot.Bundle]
		job.Kind, job.Input, job.Bundle = schemas.VerifyJob, schemas.Payload{Ref: batch.Ref}, plan.Bundles[batch.Bundle].Ref
	default:
		seat, bundle := plan.Seat(slot.Seat), plan.Bundles[slot.Bundle]
		job.Kind, job.Plan, job.Bundle = schemas.ReviewJob, r.Plan, bundle.Ref
		job.Context = strings.TrimSpace(seat.Context + "\n\n" + prior)
		if len(plan.Recalled) > 0 && slot.Bundle == 0 {
			job.Input = schemas.Inline(plan.Recalled)
		}
		job.Follows = bundle.Tokens >= minCachedBundleTokens && r.led(slot)
	}
	return r.Ledger.Event(slot, schemas.ModelJobs, job)
}

// led reports whether an earlier job that is still out sends the same prefix to the same model.
func (r *Review) led(slot *ledger.Slot) bool {
	for _, other := range r.Ledger.InRound(slot.Round) {
		if other == slot {
			break
		}
		if other.Bundle == slot.Bundle && other.InFlight() && r.Models[other.Seat][0] == r.Models[slot.Seat][0] {
			return true
		}
	}
	return false
}

// awaited returns the finished slots whose findings a slot was waiting to read.
func (r *Review) awaited(slot *ledger.Slot) []*ledger.Slot {
	if len(slot.After) == 0 {
		return nil
	}
	return slices.DeleteFunc(r.Ledger.InRound(slot.Round), func(other *ledger.Slot) bool {
		return other.Bundle != slot.Bundle || other.Status != ledger.Done || !slices.Contains(slot.After, other.Seat)
	})
}

// priorContext tells a faction the top finding of each one that it depends on, and not to repeat them.
func priorContext(plan *schemas.Plan, answers []Answer) string {
	if len(answers) == 0 {
		return ""
	}
	var context strings.Builder
	context.WriteString("Prior faction context:\n")
	for _, answer := range answers {
		top := schemas.Finding{Text: "no findings"}
		for _, finding := range answer.findings(plan) {
			if top.Severity == "" || finding.Severity < top.Severity {
				top = finding
			}
		}
		fmt.Fprintf(&context, "- %s: %s\n", plan.Seat(answer.Slot.Seat).Faction.Profile.Name, text.Line(top.Text, 300))
	}
	context.WriteString("Do not repeat or elaborate on what these factions have already flagged. Look for the gaps, from your own independent perspective.")
	return context.String()
}

// Factions returns the definitions of a plan's factions.
func Factions(plan *schemas.Plan) []schemas.Faction {
	factions := make([]schemas.Faction, len(plan.Seats))
	for i, seat := range plan.Seats {
		factions[i] = seat.Faction
	}
	return factions
}
