package factionworker

import (
	"context"
	"errors"
	"sync"
	"time"

	"fleet/internal/bus"
	"fleet/internal/llm/conversation"
	"fleet/internal/store/outcomes"
	"fleet/schemas"
	"fleet/services/faction-worker/internal/tree"
)

const lacksRepository = "A worker did not have the repository, so it could read only the files in the snapshot."

// converse holds a job's conversation, within its allowance and through the cache of replies.
func (w *worker) converse(ctx context.Context, job schemas.Job, spec conversation.Spec) (conversation.Result, error) {
	if len(job.Models) == 0 {
		return conversation.Result{}, errors.New("the job names no model")
	}
	spec.Models, spec.Allowance = job.Models, job.Allowance
	spec.Cache = replyCache{bucket: w.bus.Bucket(outcomes.Replies), writeOnly: job.NoCache}
	spec.OnBusy = func(model string, pause time.Duration, cause error) {
		w.bus.Log.Warn("the provider is busy; waiting to try again", "seat", job.ID.Seat, "model", model, "wait", pause.Round(time.Second), "cause", cause)
	}
	// A job that fails, or needs no call, releases its followers too.
	spec.OnFirstToken = sync.OnceFunc(func() { w.prefixes.announce(ctx, job, cached) })
	defer spec.OnFirstToken()
	spec.BeforeFirstCall = func(ctx context.Context) {
		if job.Follows {
			w.prefixes.await(ctx, job)
		} else {
			w.prefixes.announce(ctx, job, sent)
		}
	}
	return conversation.Run(ctx, w.Models, spec)
}

// converseWithTools is converse with read-only tools on the job's snapshot.
func (w *worker) converseWithTools(ctx context.Context, job schemas.Job, spec conversation.Spec) (conversation.Result, error) {
	root := w.Root(job.Origin.Repository)
	var opened *tree.Tree
	open := sync.OnceValues(func() (*tree.Tree, error) {
		snap, err := w.snapshots.Load(ctx, job.Snapshot)
		if err == nil {
			opened = tree.Open(snap, root)
		}
		return opened, err
	})
	spec.Tools = tree.Tools(func(context.Context) (*tree.Tree, error) { return open() })
	spec.ReadOnlyTools = true
	made, err := w.converse(ctx, job, spec)
	if job.Origin.Commit != "" && (root == "" || opened != nil && !opened.Whole(ctx)) {
		made.Notes = append(made.Notes, lacksRepository)
	}
	if opened != nil {
		opened.Close()
	}
	return made, err
}

// replyCache treats every failure as a miss, which costs a call and nothing else.
type replyCache struct {
	bucket bus.Bucket
	// writeOnly makes a fresh review replace the stored replies, so that the next one cannot go back to them.
	writeOnly bool
}

func (c replyCache) Get(ctx context.Context, key string) ([]byte, bool) {
	if c.writeOnly {
		return nil, false
	}
	entry, err := c.bucket.Get(ctx, key)
	return entry.Value, err == nil
}

func (c replyCache) Put(ctx context.Context, key string, value []byte) {
	_ = c.bucket.Put(ctx, key, value)
}
