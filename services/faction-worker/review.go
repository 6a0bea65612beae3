package factionworker

import (
	"context"

	"fleet/internal/llm/conversation"
	"fleet/internal/review/contract"
	"fleet/internal/review/prompt"
	"fleet/schemas"
	"fleet/services/faction-worker/internal/tree"
)

// review has one faction read one bundle.
func (w *worker) review(ctx context.Context, job schemas.Job) (result, error) {
	faction, err := w.faction(ctx, job)
	if err != nil {
		return result{}, err
	}
	var answer schemas.Reply
	made, err := w.discuss(ctx, job, conversation.Spec{
		Brief: prompt.Brief(*faction, job.Context), Schema: contract.Schema, MaxTurns: faction.Budget.MaxTurns,
		Accept: func(text string) (err error) {
			answer, err = contract.ParseReview(text)
			return err
		},
	})
	if err == nil && (len(answer.Findings) > 0 || job.Input.Inline != nil || job.Input.Ref.Digest != "") {
		err = w.consultTree(ctx, job, &answer)
	}
	return result{made, answer, len(answer.Findings)}, err
}

// faction returns the definition of the faction that does a job.
func (w *worker) faction(ctx context.Context, job schemas.Job) (*schemas.Faction, error) {
	if job.Faction != nil {
		return job.Faction, nil
	}
	plan, err := w.plans.Load(ctx, job.Plan)
	if err != nil {
		return nil, err
	}
	return &plan.Seat(job.ID.Seat).Faction, nil
}

// consultTree adds to a reply what the merger needs to know of the repository.
func (w *worker) consultTree(ctx context.Context, job schemas.Job, answer *schemas.Reply) error {
	snap, err := w.snapshots.Load(ctx, job.Snapshot)
	if err != nil {
		return err
	}
	files := tree.Open(snap, w.Root(snap.Origin.Repository))
	defer files.Close()
	answer.Excerpts = excerpts(ctx, snap, files, *answer)
	if recalled, err := w.bus.Unpack[[]string](ctx, job.Input); err == nil {
		answer.Gone = files.Lacks(ctx, recalled)
	}
	return nil
}

// discuss holds a conversation that starts with the prefix that all of a bundle's jobs share.
func (w *worker) discuss(ctx context.Context, job schemas.Job, spec conversation.Spec) (conversation.Result, error) {
	spec.System = prompt.System
	if job.Bundle.Digest != "" {
		material, err := w.bus.Load[schemas.Bundle](ctx, job.Bundle)
		if err != nil {
			return conversation.Result{}, err
		}
		spec.Shared = material.Text
		if len(material.Paths) == 0 {
			// A review of a topic reads no code.
			return w.converse(ctx, job, spec)
		}
	}
	return w.converseWithTools(ctx, job, spec)
}

// analyze runs the analyzers of all the review's factions, which share one load of the code.
func (w *worker) analyze(ctx context.Context, job schemas.Job) (result, error) {
	factions, err := w.bus.Unpack[[]schemas.Faction](ctx, job.Input)
	if err != nil {
		return result{}, err
	}
	snap, err := w.snapshots.Load(ctx, job.Snapshot)
	if err != nil {
		return result{}, err
	}
	files := tree.Open(snap, w.Root(snap.Origin.Repository))
	defer files.Close()
	analysis := w.Analyzers.Run(ctx, snap, files, factions)
	return result{reply: analysis, findings: len(analysis.Findings)}, ctx.Err()
}
