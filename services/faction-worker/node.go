package factionworker

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/internal/config"
	"fleet/internal/deliberation"
	"fleet/internal/deliberation/rebuttal"
	"fleet/internal/job/ledger"
	"fleet/internal/llm/conversation"
	"fleet/internal/store/records"
	"fleet/internal/target/git"
	"fleet/schemas"
	"fleet/services/faction-worker/internal/tree"
	"fleet/services/faction-worker/internal/worktree"
)

// nodeSlots leaves room for critiques beside a long operation.
const nodeSlots = 8

// Nodes returns a worker for the nodes in its operator's config, each with an inbox of its own.
func Nodes(b *bus.Bus, lane schemas.Lane, options Options) (bus.Service, error) {
	if len(options.Config.Nodes) == 0 {
		return bus.Service{}, nil
	}
	for _, name := range slices.Sorted(maps.Keys(options.Config.Nodes)) {
		if err := checkNode(options.Config.Node(name), options); err != nil {
			return bus.Service{}, fmt.Errorf("node %s: %w", name, err)
		}
	}
	w := newWorker(b, lane, options)
	service := w.service()
	for name := range options.Config.Nodes {
		service.Routes = append(service.Routes, w.route(schemas.NodeInbox(name), nodeSlots))
	}
	if lane == schemas.SharedLane {
		listen := service.Setup
		service.Setup = func(ctx context.Context) error { return errors.Join(listen(ctx), w.introduce(ctx)) }
		service.Loops = append(service.Loops, w.keepHeartbeat)
	}
	return service, nil
}

// checkNode finds at the start what would otherwise fail in the middle of a task.
func checkNode(node config.Node, options Options) error {
	if node.Model == "" {
		return errors.New("a rebuttal needs a model: name one with --model PROVIDER/NAME, FLEET_MODEL, or `model` in the node's table")
	}
	for _, name := range append([]string{node.Model}, node.Reviewers...) {
		if err := options.Models.Check(name); err != nil && len(options.Config.FallbackModels) == 0 {
			return err
		}
	}
	if node.Repository == "" {
		if len(node.Agent) > 0 {
			return errors.New("its agent has no repository to work in: set `repository`, or pass --repo")
		}
		return nil
	}
	if _, err := git.Open(context.Background(), node.Repository); err != nil {
		return fmt.Errorf("repository %s: %w", node.Repository, err)
	}
	return nil
}

// introduce tells the chief that these nodes take jobs.
func (w *worker) introduce(ctx context.Context) error {
	err := w.heartbeat(ctx)
	for name := range w.Config.Nodes {
		err = errors.Join(err, w.bus.Publish(ctx, w.lane.Event(schemas.RebuttalInbox, schemas.TypeNodeStarted, name, schemas.NewID(time.Now()), name)))
	}
	return err
}

func (w *worker) heartbeat(ctx context.Context) (err error) {
	for name := range w.Config.Nodes {
		err = errors.Join(err, records.Nodes(w.bus).Put(ctx, name, []byte(name)))
	}
	return err
}

func (w *worker) keepHeartbeat(ctx context.Context) {
	for {
		select {
		case <-time.After(records.NodePulse):
			_ = w.heartbeat(ctx) // The next one makes up for it.
		case <-ctx.Done():
			return
		}
	}
}

// nodeJob is a node at one step of a task.
type nodeJob struct {
	*worker
	rebuttal.Surgery
	node config.Node
	job  schemas.Job
}

// nodeStep does one step of a node's work. Models, repository and commands all come from this worker's
// operator: the job names none.
func (w *worker) nodeStep(ctx context.Context, job schemas.Job) (result, error) {
	name, seat := job.ID.Seat, job.ID.Bundle%2
	if _, known := w.Config.Nodes[name]; !known {
		return result{}, fmt.Errorf("this worker runs no node %q", name)
	}
	input, err := w.bus.Unpack[schemas.Surgery](ctx, job.Input)
	if err != nil {
		return result{}, err
	}
	c := &nodeJob{worker: w, node: w.Config.Node(name), job: job}
	if err := c.load(ctx, input); err != nil {
		return result{}, err
	}
	switch job.Kind {
	case schemas.InvestigateJob:
		return consult(ctx, c, c.node.Reviewers[seat], c.Investigation(seat))
	case schemas.ExamineJob:
		return consult(ctx, c, c.node.Reviewers[seat], c.Examination(seat))
	case schemas.OperateJob:
		return c.operate(ctx, input.Started)
	case schemas.VerdictJob:
		made, err := consult(ctx, c, c.node.Model, c.Judgement())
		verdict, _ := made.reply.(schemas.Verdict)
		verdict.HeadSurgeon, verdict.Timestamp = made.Model, time.Now().UTC().Format(time.RFC3339)
		made.reply = verdict
		return made, err
	}
	verdict, err := w.bus.Load[schemas.Verdict](ctx, input.Verdict)
	if err != nil {
		return result{}, err
	}
	return consult(ctx, c, c.node.Model, c.Critique(verdict))
}

// load reads the task and the node's earlier steps.
func (c *nodeJob) load(ctx context.Context, input schemas.Surgery) (err error) {
	c.Node, c.Focus = c.job.ID.Seat, c.node.Focus
	c.Brief, err = c.bus.Load[schemas.TaskBrief](ctx, input.Brief)
	for _, id := range input.Earlier {
		if err != nil {
			break
		}
		switch seat := id.Bundle % 2; schemas.JobKind(id.Round) {
		case schemas.InvestigateJob:
			c.Diagnoses[seat], err = c.outcomes.Reply[schemas.Diagnosis](ctx, id)
		case schemas.ExamineJob:
			c.Examinations[seat], err = c.outcomes.Reply[schemas.Examination](ctx, id)
		case schemas.OperateJob:
			c.Work, err = c.outcomes.Reply[schemas.Verdict](ctx, id)
		}
	}
	return err
}

// consult puts a question to one of the node's models, with read-only tools on its repository's HEAD.
func consult[T any](ctx context.Context, c *nodeJob, model string, question deliberation.Question[T]) (result, error) {
	var answer T
	spec := posing(question, &answer, deliberationTurns)
	spec.System, spec.Shared = rebuttal.SurgerySystem, c.Task()
	spec.Models, spec.Allowance = config.Review{Model: model, FallbackModels: c.Config.FallbackModels}.ModelsFor(""), min(c.job.Allowance, c.Config.Budget)
	files, err := c.files(ctx)
	if err != nil {
		return result{}, fmt.Errorf("the node's repository: %w", err)
	}
	if files != nil {
		defer files.Close()
		spec.Tools = tree.Tools(func(context.Context) (*tree.Tree, error) { return files, nil })
	}
	limited, cancel := context.WithTimeout(ctx, c.Config.Timeout.Duration)
	defer cancel()
	made, err := conversation.Run(limited, c.Models, spec)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = errors.New(ledger.TimedOut(c.Config.Timeout.Duration))
	}
	return result{Result: made, reply: answer}, err
}

// files returns nil for a node with no code to read.
func (c *nodeJob) files(ctx context.Context) (*tree.Tree, error) {
	if c.node.Repository == "" {
		return nil, nil
	}
	repo, err := git.Open(ctx, c.node.Repository)
	if err != nil {
		return nil, err
	}
	commit, _, err := repo.Head(ctx)
	if err != nil || commit == "" {
		return nil, err
	}
	return tree.Open(&schemas.Snapshot{Origin: schemas.Origin{Commit: commit}}, repo.Root), nil
}

func (c *nodeJob) operate(ctx context.Context, started time.Time) (result, error) {
	if len(c.node.Agent) == 0 || c.node.Repository == "" {
		return result{reply: schemas.Verdict{}}, nil
	}
	work, err := worktree.Operation{
		Repository: c.node.Repository, Branch: "feature/" + c.job.ID.Run.ID + "-" + c.Node, Owner: "task of " + started.UTC().Format(time.RFC3339Nano),
		Agent: c.node.Agent, Test: c.node.Test, Env: c.node.Env, Getenv: c.Config.Getenv, Prompt: c.AgentPrompt(), Scope: c.Brief.Scope,
	}.Run(ctx)
	return result{reply: work}, err
}
