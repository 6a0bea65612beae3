package factionworker

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"fleet/internal/llm/conversation"
	"fleet/internal/orders/action"
	"fleet/internal/orders/order"
	"fleet/internal/orders/supervisor"
	"fleet/internal/target/git"
	"fleet/internal/target/mirror"
	"fleet/internal/target/snapshot"
	"fleet/schemas"
)

// task does one run of an order. It trusts only this worker's own config to say what a tool may do.
func (w *worker) task(ctx context.Context, job schemas.Job) (result, error) {
	assignment, err := w.bus.Unpack[schemas.Assignment](ctx, job.Input)
	if err != nil {
		return result{}, err
	}
	o := assignment.Order
	switch tool, known := w.Config.Tools[o.Task.Tool]; {
	case len(assignment.Blame) > 0:
		authors, err := w.blame(ctx, assignment)
		return result{reply: schemas.TaskResult{Status: schemas.RunDone, Authors: authors}}, err
	case o.Task.Agent:
		return w.pursue(ctx, job, assignment)
	case o.Task.Review != "":
		taken, err := w.takeNewCommits(ctx, assignment)
		return result{reply: taken}, err
	case known && !order.Direct(o.Authority, tool):
		return result{reply: schemas.TaskResult{Status: schemas.RunStaged}}, nil
	}
	output, err := action.Box{Config: w.Config}.Run(ctx, schemas.ToolRequest{Tool: o.Task.Tool})
	if err != nil && ctx.Err() == nil {
		// The cause goes in the reply, as a job's own error is too short to hold it.
		return result{reply: schemas.TaskResult{Status: schemas.RunFailed, Summary: err.Error()}}, nil
	}
	return result{reply: order.ToolResult(output)}, err
}

// openRepository fetches an order's repository, and returns it with the commit at the tip of the order's branch.
func (w *worker) openRepository(ctx context.Context, task schemas.Task) (*git.Repo, string, error) {
	name, tip := cmp.Or(task.Review, task.Repository), cmp.Or(task.Branch, "HEAD")
	repository, known := w.Config.Repositories[name]
	if !known {
		return nil, "", fmt.Errorf("%s has no [repositories.%s]", w.Config.File, name)
	}
	dir := cmp.Or(repository.Path, w.Root(name))
	if repository.Path == "" {
		fetched, err := mirror.Fetch(ctx, dir, mirror.Remote{URL: repository.URL}, tip)
		if err != nil {
			return nil, "", errors.New(action.Mask(err.Error()))
		}
		tip = fetched[0]
	}
	repo, err := git.Open(ctx, dir)
	if err == nil {
		tip, err = repo.Resolve(ctx, tip)
	}
	if err != nil {
		return nil, "", fmt.Errorf("repository %s: %w", name, err)
	}
	return repo, tip, nil
}

// blame returns the author of each of an assignment's places, or "" where git knows none.
func (w *worker) blame(ctx context.Context, a schemas.Assignment) ([]string, error) {
	repo, _, err := w.openRepository(ctx, a.Order.Task)
	if err != nil {
		return nil, err
	}
	commit, err := repo.Resolve(ctx, a.Seen.To)
	authors := make([]string, len(a.Blame))
	for i := 0; err == nil && i < len(authors); i++ {
		authors[i], _ = repo.Author(ctx, commit, a.Blame[i].Path, a.Blame[i].Line)
		err = ctx.Err()
	}
	return authors, err
}

// newCommits returns what has landed since the last run: at first, the latest commit. If nothing
// has, it returns what the last run saw.
func (w *worker) newCommits(ctx context.Context, a schemas.Assignment) (*git.Repo, schemas.Commits, error) {
	repo, tip, err := w.openRepository(ctx, a.Order.Task)
	if err != nil {
		return nil, a.Seen, err
	}
	// No range can start before a repository's first commit, so that one is read again by itself.
	if a.Seen.To == "" && a.Unread.To != "" {
		if first, err := repo.Resolve(ctx, a.Unread.To); err == nil {
			tip = first
		}
	}
	if tip == a.Seen.To {
		return repo, a.Seen, nil
	}
	// After a rewrite of history, what is new starts where the two part.
	from, err := repo.Resolve(ctx, cmp.Or(a.Seen.To, tip))
	if err == nil {
		from, err = repo.MergeBase(ctx, from, tip)
	}
	if err != nil || a.Seen.To == "" {
		from, err = repo.Parent(ctx, tip)
	}
	return repo, schemas.Commits{From: from, To: tip}, err
}

func unchanged(seen schemas.Commits) schemas.TaskResult {
	return schemas.TaskResult{Status: schemas.RunUnchanged, Seen: seen, Summary: fmt.Sprintf("Nothing new to read, at commit %.12s.", seen.To)}
}

func (w *worker) takeNewCommits(ctx context.Context, a schemas.Assignment) (schemas.TaskResult, error) {
	repo, seen, err := w.newCommits(ctx, a)
	if err != nil || seen == a.Seen {
		return unchanged(seen), err
	}
	target := snapshot.Target{Dir: repo.Root, Repository: a.Order.Task.Review, Commit: seen.To}
	if seen.From != "" {
		target.Commit, target.Base, target.Head = "", seen.From, seen.To
	}
	snap, err := snapshot.Take(ctx, target)
	if errors.Is(err, snapshot.ErrNoChanges) {
		return unchanged(seen), nil
	}
	if err != nil {
		return schemas.TaskResult{Status: schemas.RunFailed, Summary: err.Error(), Seen: seen}, ctx.Err()
	}
	snap.Description = fmt.Sprintf("%s up to %.12s", a.Order.Task.Review, seen.To)
	snap.Origin.Branch = order.Origin(a.Order).Branch
	ref, err := w.bus.Store(ctx, &snap)
	return schemas.TaskResult{Snapshot: ref, Seen: seen}, err
}

// supervise has a model look across orders' runs.
func (w *worker) supervise(ctx context.Context, job schemas.Job) (result, error) {
	shown, err := w.bus.Unpack[schemas.Dossier](ctx, job.Input)
	if err != nil {
		return result{}, err
	}
	var counsel schemas.Counsel
	made, err := w.converse(ctx, job, conversation.Spec{
		System: supervisor.System, Brief: string(schemas.Inline(shown).Inline), Schema: supervisor.Schema, MaxTurns: 1,
		Accept: func(answer string) (err error) {
			counsel, err = supervisor.Read(answer, shown)
			return err
		},
	})
	return result{Result: made, reply: counsel}, err
}
