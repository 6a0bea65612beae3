package review

import (
	"cmp"
	"fmt"
	"slices"

	"fleet/internal/job/ledger"
	"fleet/internal/review/verify"
	"fleet/internal/text"
	"fleet/schemas"
)

// StoredBatch is a stored batch of claims, and the bundle that goes with it.
type StoredBatch struct {
	Ref    schemas.Ref `json:"ref"`
	Bundle int         `json:"bundle,omitempty"`
}

// verified reports whether the verifier has had its turn.
func (r *Review) verified() bool { return len(r.Ledger.InRound(Verifying)) > 0 }

// verify puts the verifier in line for each batch, with all that is left of the budget. A slot's
// Bundle numbers its batch.
func (r *Review) verify(plan *schemas.Plan, batches []StoredBatch) {
	r.Batches, r.Ledger.Holdback = batches, 0
	for i, batch := range batches {
		need := plan.Bundles[batch.Bundle].Tokens + plan.Seats[0].Tokens + text.Tokens(batch.Ref.Size)
		r.Ledger.Add(ledger.Slot{Round: Verifying, Bundle: i, Seat: schemas.VerifierSeat, Need: need, Calls: verify.MaxTurns})
	}
}

// upgrade drops the verification that a review of format version 1 had begun. That one ruled on
// groups of findings, so it is done again.
func (r *Review) upgrade() {
	r.Ledger.Slots = slices.DeleteFunc(r.Ledger.Slots, func(slot ledger.Slot) bool { return slot.Round == "verify" })
}

// accountForVerifier adds the verifier's cost to a report, and says what it left undone.
func (r *Review) accountForVerifier(report *schemas.Report) {
	slots := r.Ledger.InRound(Verifying)
	if len(slots) == 0 {
		return
	}
	cost, failures, reason := schemas.Cost{}, 0, ""
	for _, slot := range slots {
		cost.Model, cost.Usage, cost.DurationMS = cmp.Or(cost.Model, slot.Model), cost.Usage.Plus(slot.Usage), cost.DurationMS+slot.DurationMS
		if slot.Status != ledger.Done {
			failures, reason = failures+1, cmp.Or(reason, slot.Error)
		}
	}
	report.Verifier = &cost
	if failures == len(slots) {
		report.Notices = append(report.Notices, "The findings are unverified, because the verifier failed: "+reason)
	} else if failures > 0 {
		report.Notices = append(report.Notices, fmt.Sprintf("Some findings are unverified, because the verifier failed on %d of %d batches: %s", failures, len(slots), reason))
	}
}
