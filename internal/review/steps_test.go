package review_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"fleet/internal/job/ledger"
	"fleet/internal/review"
	"fleet/schemas"
)

// run is a review with no bus: its jobs' outcomes are in a map.
type run struct {
	review.Review
	plan     *schemas.Plan
	outcomes map[schemas.JobID]schemas.Outcome
	fault    error
	results  []string
}

func admit() *run {
	r := &run{plan: threeFactions(), outcomes: map[schemas.JobID]schemas.Outcome{}}
	r.plan.Seats[2].Faction.Routing.DependsOn = []string{"chief"}
	_ = r.apply(func(next *review.Review, in *review.Inputs) ([]schemas.Event, error) {
		return next.Admit(schemas.Admission{ID: "r"}, "first", in)
	})
	return r
}

// apply gives a rule only what it asks for, and discards its changes until it has all of that.
func (r *run) apply(rule func(*review.Review, *review.Inputs) ([]schemas.Event, error)) error {
	in := &review.Inputs{Now: time.Unix(1, 0).UTC(), Outcomes: map[schemas.JobID]schemas.Outcome{}}
	for range 5 {
		next := r.Review
		next.Ledger.Slots = slices.Clone(next.Ledger.Slots)
		events, err := rule(&next, in)
		need, lacks := errors.AsType[*review.Need](err)
		if err == nil {
			r.Review = next
			for _, event := range events {
				if event.Type == schemas.TypeReviewResult {
					r.results = append(r.results, string(event.Data.Inline))
				}
			}
		}
		if !lacks {
			return err
		}
		for _, job := range need.Outcomes {
			in.Outcomes[job], in.Fault = r.outcomes[job], r.fault
		}
		switch {
		case need.Plan != nil:
			in.Plan = r.plan
		case need.Snapshot != nil:
			in.Snapshot = &schemas.Snapshot{}
		case need.Conclude != nil:
			in.Conclusion = new(need.Conclude.Conclude(r.plan, need.Evidence, in.Now))
		}
	}
	panic("the rule goes on asking for inputs")
}

func (r *run) inFlight() (jobs []schemas.JobID) {
	for _, slot := range r.Ledger.Slots {
		if slot.InFlight() {
			jobs = append(jobs, r.Ledger.JobID(&slot))
		}
	}
	return jobs
}

func (r *run) settle(job schemas.JobID) schemas.Receipt {
	receipt := schemas.Receipt{Job: job, Status: schemas.JobDone, Findings: 1}
	reply := fmt.Sprintf(`{"summary": "Read.", "findings": [{"FINDING": "Fault %d of %s", "S_LEVEL": "S2"}]}`, job.Bundle, job.Seat)
	r.outcomes[job] = schemas.Outcome{Receipt: receipt, Reply: schemas.Payload{Inline: []byte(reply)}}
	return receipt
}

func (r *run) finish(job schemas.JobID) {
	receipt := r.settle(job)
	_ = r.apply(func(next *review.Review, in *review.Inputs) ([]schemas.Event, error) {
		next.Ledger.Finish(receipt)
		return next.Proceed(in)
	})
}

func (r *run) finishAll() *run {
	for len(r.inFlight()) > 0 {
		r.finish(r.inFlight()[0])
	}
	return r
}

func TestReceiptsInAnyOrderAndRepeatedGiveOneAndTheSameResult(t *testing.T) {
	t.Parallel()
	want := admit().finishAll()
	if want.Status != schemas.Complete || want.Findings == 0 {
		t.Fatalf("the result in order: %s", want.results)
	}
	rapid.Check(t, func(t *rapid.T) {
		r := admit()
		var heard []schemas.JobID
		for !r.Over() {
			heard = append(heard, rapid.SampledFrom(r.inFlight()).Draw(t, "job"))
			r.finish(heard[len(heard)-1])
			r.finish(rapid.SampledFrom(heard).Draw(t, "repeat"))
		}
		if !slices.Equal(r.results, want.results) {
			t.Fatalf("got %s, want %s", r.results, want.results)
		}
	})
}

func TestAReplyThatIsGoneFailsTheReviewWithTheReason(t *testing.T) {
	t.Parallel()
	r := admit()
	r.fault = errors.New("the content is gone")
	if r.finishAll(); r.Status != schemas.Failed || len(r.results) != 1 || !strings.Contains(r.results[0], "the content is gone") {
		t.Errorf("%s: %s", r.Status, r.results)
	}
}

func TestOnlyAnAbandonedReviewIsAdoptedAndItsFinishedJobsStand(t *testing.T) {
	t.Parallel()
	r := admit()
	ask := review.Resumption{Lane: "second", Budget: 1000, Models: r.Models, Unreported: []schemas.Receipt{r.settle(r.inFlight()[0])}}
	resume := func(next *review.Review, in *review.Inputs) ([]schemas.Event, error) { return next.Resume(ask, in) }
	if err := r.apply(resume); err == nil || r.Ledger.Lane != "first" {
		t.Fatalf("a running review went to the lane %s, error %v", r.Ledger.Lane, err)
	}
	ask.Abandoned = "first"
	if err := r.apply(resume); err != nil || r.Ledger.Lane != "second" || r.Ledger.Slots[0].Status != ledger.Done {
		t.Fatalf("%+v, error %v", r.Ledger, err)
	}
	// A second caller found the same lane abandoned, just before the first one adopted it.
	if ask.Lane = "third"; r.apply(resume) == nil || r.finishAll().Status != schemas.Complete {
		t.Errorf("%s in the lane %s", r.Status, r.Ledger.Lane)
	}
}
