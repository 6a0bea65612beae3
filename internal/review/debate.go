package review

import (
	"cmp"
	"fmt"
	"slices"

	"fleet/internal/deliberation"
	"fleet/internal/deliberation/debate"
	"fleet/internal/job/ledger"
	"fleet/schemas"
)

// The further rounds of a debate. Framing runs beside Reading, so that no faction shapes the
// options. The challenges between Stating and Resolving need no job.
const (
	Framing   = "frame"
	Stating   = "position"
	Resolving = "resolution"
)

// Stance is a faction's position in one round.
type Stance struct {
	Slot     *ledger.Slot
	Position schemas.Position
}

func debates(plan *schemas.Plan) bool {
	return plan.Mode == schemas.DebateMode && len(plan.Bundles) > 0
}

// debateSlot needs room for the first bundle, or for what stands in for several, and for the notes.
func debateSlot(plan *schemas.Plan, name, id string, seat schemas.Seat) ledger.Slot {
	const argumentTokens = 3000
	return ledger.Slot{Round: name, Seat: id, Need: plan.Bundles[0].Tokens + seat.Tokens + argumentTokens, Calls: seat.Faction.Budget.MaxTurns}
}

// argue puts a debate's next round in line, once the last has ended. It reports whether there is one.
func (r *Review) argue(plan *schemas.Plan, evidence Evidence) bool {
	if !debates(plan) || r.silenced() != nil {
		return false
	}
	next := Stating
	if len(r.Ledger.InRound(Stating)) > 0 {
		if next = Resolving; len(r.Ledger.InRound(Resolving)) > 0 || len(debate.Challenges(evidence.sides(plan))) == 0 {
			return false
		}
	}
	for _, seat := range plan.Seats {
		r.Ledger.Add(debateSlot(plan, next, seat.Faction.ID, seat))
	}
	return true
}

// silenced returns the first of a debate's jobs that gave no answer. All must report.
func (r *Review) silenced() *ledger.Slot {
	i := slices.IndexFunc(r.Ledger.Slots, func(slot ledger.Slot) bool {
		return slot.Status != ledger.Done && slot.Round != Analysis && slot.Round != Verifying
	})
	if i < 0 {
		return nil
	}
	return &r.Ledger.Slots[i]
}

// argues reports whether a slot belongs to a debate, and so needs debateJob.
func argues(slot *ledger.Slot) bool {
	return slot.Round == Framing || slot.Round == Stating || slot.Round == Resolving
}

// debateJob returns the event that sends a debate's slot to the workers. A first position is made
// from the motion and the faction's own reading, and from nothing that another faction said.
func (r *Review) debateJob(plan *schemas.Plan, slot *ledger.Slot, evidence Evidence) schemas.Event {
	job := schemas.Job{Origin: plan.Origin, Snapshot: plan.Snapshot, NoCache: plan.NoCache}
	room := plan.BundleBytes / 8
	if len(plan.Bundles) == 1 || slot.Round == Framing {
		job.Bundle = plan.Bundles[0].Ref
	}
	if len(plan.Bundles) > 1 {
		var paths []string
		for _, bundle := range plan.Bundles {
			paths = append(paths, bundle.Paths...)
		}
		job.Context = debate.Outline(plan.Topic, paths, room)
	}
	if slot.Round == Framing {
		job.Kind, job.Models = schemas.FrameJob, r.Models[plan.Seats[0].Faction.ID]
		return r.Ledger.Event(slot, schemas.ModelJobs, job)
	}
	if job.Bundle.Digest == "" {
		room = plan.BundleBytes / 2
	}
	job.Kind, job.Models, job.Plan = schemas.StanceJob, r.Models[slot.Seat], r.Plan
	job.Input, job.Context = schemas.Inline(evidence.Motion), job.Context+evidence.notesOf(plan, slot.Seat, room)
	job.Follows = job.Bundle.Digest != "" && plan.Bundles[0].Tokens >= minCachedBundleTokens && r.led(slot)
	if slot.Round == Resolving {
		job.Context += debate.Confronting(*evidence.position(Stating, slot.Seat), debate.Challenges(evidence.sides(plan)), Factions(plan))
	}
	return r.Ledger.Event(slot, schemas.ModelJobs, job)
}

func (e Evidence) notesOf(plan *schemas.Plan, seat string, room int) string {
	var summaries []string
	var findings []schemas.Finding
	for _, answer := range e.Answers {
		if answer.Slot.Seat == seat {
			summaries, findings = append(summaries, answer.Reply.Summary), append(findings, answer.findings(plan)...)
		}
	}
	return debate.Notes(summaries, findings, room)
}

func (e Evidence) position(name, seat string) *schemas.Position {
	for _, stance := range e.Stances {
		if stance.Slot.Round == name && stance.Slot.Seat == seat {
			return &stance.Position
		}
	}
	return nil
}

func (e Evidence) sides(plan *schemas.Plan) []schemas.Side {
	var sides []schemas.Side
	for _, seat := range plan.Seats {
		id := seat.Faction.ID
		sides = append(sides, schemas.Side{Faction: id, Before: e.position(Stating, id), After: e.position(Resolving, id)})
	}
	return sides
}

// resolve adds the debate to a report, and fails the report if a round did not finish.
func (r *Review) resolve(report *schemas.Report, plan *schemas.Plan, evidence Evidence) {
	d := debate.Resolve(r.Ledger.Run, evidence.Motion, evidence.sides(plan))
	for _, slot := range r.Ledger.InRound(Framing) {
		d.Moderator = slot.Cost
	}
	report.Debate, report.Dissent = d, append(report.Dissent, debate.Dissent(d)...)
	if slot := r.silenced(); slot != nil {
		report.Status, report.Reviewed = schemas.Failed, false
		report.Error = cmp.Or(report.Error, fmt.Sprintf("no quorum: all must report in a debate, and %s did not in the %s round: %s", slot.Seat, slot.Round, slot.Error))
	}
}

// refer returns the event that puts a report's Captain's Call to a person, if it has one.
func (r *Review) refer(lane schemas.Lane, report schemas.Report) []schemas.Event {
	if report.Call() == nil {
		return nil
	}
	return []schemas.Event{deliberation.Raise(lane, r.Ledger.Run, debate.Escalation(report))}
}
