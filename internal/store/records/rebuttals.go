package records

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/internal/deliberation/rebuttal"
	"fleet/internal/store/state"
	"fleet/schemas"
)

// Rebuttals are written by the merger, and keyed by task id.
func Rebuttals(b *bus.Bus) *state.Store[rebuttal.Record] {
	return state.New[rebuttal.Record](b, state.Kind{Name: "rebuttals", Format: 1, Expires: true})
}

// Mailboxes has a key, "reader.task", for each task that concerns a reader. The merger writes it.
func Mailboxes(b *bus.Bus) bus.Bucket {
	return b.Bucket(bus.BucketSpec{Name: "mailboxes", Expires: true})
}

// NodePulse is how often a node writes its key in Nodes.
const NodePulse = 10 * time.Second

// Nodes has a key for each of Fleet's own nodes in the shared lane. Each node writes its own.
func Nodes(b *bus.Bus) bus.Bucket { return b.Bucket(bus.BucketSpec{Name: "nodes", Expires: true}) }

// Task returns a rebuttal with its packets, each list in the order of the machines' names.
func Task(ctx context.Context, b *bus.Bus, r *rebuttal.Record) (task schemas.Rebuttal, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the packets of task %s: %w", r.ID, err)
		}
	}()
	task = r.Summary()
	if task.Brief, err = b.Load[schemas.TaskBrief](ctx, r.Brief); err != nil {
		return task, err
	}
	for _, node := range r.Nodes {
		if node.Verdict == nil {
			continue
		}
		verdict, err := b.Load[schemas.Verdict](ctx, node.Verdict.Ref)
		if err != nil {
			return task, err
		}
		verdict.Late = node.Verdict.Late
		task.Verdicts = append(task.Verdicts, verdict)
	}
	for _, paper := range r.Critiques {
		critique, err := b.Load[schemas.Critique](ctx, paper.Ref)
		if err != nil {
			return task, err
		}
		critique.Late = paper.Late
		task.Critiques = append(task.Critiques, critique)
	}
	slices.SortFunc(task.Verdicts, func(a, b schemas.Verdict) int { return cmp.Compare(a.Machine, b.Machine) })
	slices.SortFunc(task.Critiques, func(a, b schemas.Critique) int {
		return cmp.Or(cmp.Compare(a.Reviewing, b.Reviewing), cmp.Compare(a.From, b.From))
	})
	if r.Decision.Digest != "" {
		task.Decision, err = b.Load[*schemas.ChiefDecision](ctx, r.Decision)
	}
	return task, err
}
