package pushes_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"fleet/internal/forge/pushes"
	"fleet/schemas"
)

func TestExactlyTheWantedHeadHasAReview(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	mostly := func() bool { return random.IntN(4) > 0 }
	var watch pushes.Watch
	var last pushes.Standing
	live := map[string]pushes.Target{}
	for step := range 2000 {
		id := strconv.Itoa(step)
		now := pushes.Standing{
			Head: strconv.Itoa(random.IntN(2)), BaseBranch: strconv.FormatBool(mostly()),
			Open: mostly(), Draft: !mostly(), Outsider: !mostly(), Labelled: !mostly(),
		}
		var next *pushes.Next
		if watch.Needs(now, false) {
			next = &pushes.Next{ReviewID: id}
		}
		events := watch.Follow(schemas.SharedLane, id, now, next)
		for _, event := range events {
			if event.Type == schemas.TypeReviewSubmitted {
				live[event.About] = now.Target
			} else {
				delete(live, event.About)
			}
		}
		barred := !now.Open || now.Draft || now.Outsider && !now.Labelled
		switch {
		case barred && len(live) > 0, !barred && (len(live) != 1 || live[watch.ReviewID] != now.Target):
			t.Fatalf("step %d: %+v has the reviews %v", step, now, live)
		case now == last && len(events) > 0:
			t.Fatalf("step %d: nothing changed, yet %v", step, events)
		case !watch.Seen(id) || len(watch.Deliveries) > 32:
			t.Fatalf("step %d: deliveries %v", step, watch.Deliveries)
		}
		last = now
	}
}

func TestAskingLetsOneHeadOfAnOutsiderIn(t *testing.T) {
	t.Parallel()
	var watch pushes.Watch
	now := pushes.Standing{Head: "1", Open: true, Outsider: true, Asked: true}
	if !watch.Needs(now, false) {
		t.Fatal("no review starts")
	}
	watch.Follow(schemas.SharedLane, "reply", now, &pushes.Next{ReviewID: "asked"})
	now.Asked = false
	if watch.Follow(schemas.SharedLane, "edit", now, nil); watch.ReviewID != "asked" {
		t.Error("an edit withdrew the review")
	}
	now.Head = "2"
	if watch.Needs(now, false) || len(watch.Follow(schemas.SharedLane, "push", now, nil)) != 1 {
		t.Error("the next push was let in, or left the review running")
	}
}
