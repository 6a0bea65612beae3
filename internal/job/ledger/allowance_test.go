package ledger

import (
	"strconv"
	"testing"

	"fleet/schemas"
)

func largeChange(budget int) *Ledger {
	l := ledger(budget)
	for i := range 48 {
		l.Add(Slot{Seat: strconv.Itoa(i), Need: 40_000, Calls: 25})
	}
	return l
}

func TestJobsWaitForEnoughToUseTools(t *testing.T) {
	t.Parallel()
	for l := largeChange(1_600_000); !l.Settled(); {
		for _, slot := range l.Issue(noon) {
			if slot.Allowance < toolCalls*slot.Need {
				t.Fatalf("job %s got %d tokens, with %d spent", slot.Seat, slot.Allowance, l.Spent)
			}
			l.Finish(schemas.Receipt{Job: l.JobID(slot), Status: schemas.JobDone, Usage: schemas.Usage{Input: 100_000, Cached: 85_000, Calls: 4}})
		}
	}
}

func TestLosingEveryJobInFlightLeavesEnoughToReadAll(t *testing.T) {
	t.Parallel()
	const oneCall = 10_000
	for lostWave := range 4 {
		l := largeChange(1_600_000)
		for wave := 0; !l.Settled(); wave++ {
			for _, slot := range l.Issue(noon) {
				if slot.Allowance < oneCall {
					t.Fatalf("after wave %d was lost, job %s got %d tokens", lostWave, slot.Seat, slot.Allowance)
				}
				receipt := schemas.Receipt{Job: l.JobID(slot), Status: schemas.JobDone, Usage: schemas.Usage{Input: oneCall, Calls: 1}}
				if wave == lostWave {
					receipt = schemas.Receipt{Job: receipt.Job, Status: schemas.JobLost}
				}
				l.Finish(receipt)
			}
		}
	}
}
