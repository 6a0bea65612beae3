package replies

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/internal/forge"
	"fleet/internal/report/render"
	"fleet/internal/store/outcomes"
	"fleet/internal/store/records"
	"fleet/internal/text"
	"fleet/schemas"
)

// The bounds of a question and its answer. Lengths are in characters.
const (
	maxAnswerTokens   = 100_000
	maxAnswerLength   = 2000
	maxCommentLength  = 4000
	maxThreadComments = 10
	// pickupLimit is how long a question waits for a worker, beyond the time that the job may run.
	pickupLimit = time.Minute
)

// explain has a model answer a question from the code. The job is named after the comment, and a job
// runs once, so a repeated event costs nothing.
func (r Responder) explain(ctx context.Context, call forge.Call) (string, error) {
	models := r.Config.ModelsFor(schemas.VerifierSeat)
	if len(models) == 0 {
		return "", refusal("Fleet has no model here to answer with.")
	}
	question, err := r.questionOf(ctx, call)
	if err != nil {
		return "", err
	}
	snap, err := r.Snapshot(ctx, r.Pull, "")
	if err != nil {
		return "", err
	}
	job := schemas.Job{
		ID:   schemas.JobID{Run: schemas.Run{Kind: "question", ID: records.PullKey(r.Pull.Ref) + "-" + call.ID()}, Round: "answer", Seat: schemas.VerifierSeat, Attempt: 1},
		Kind: schemas.ExplainJob, ReplyTo: schemas.PullFollowUpsInbox, Models: models, Origin: snap.Origin, Input: schemas.Inline(question),
		Allowance: min(r.Config.Budget, maxAnswerTokens), Timeout: r.Config.Timeout.Duration,
	}
	if job.Snapshot, err = r.Bus.Store(ctx, &snap); err != nil {
		return "", err
	}
	if err := r.Bus.Publish(ctx, r.Lane.Event(schemas.ModelJobs, schemas.TypeJobIssued, job.ID.Run.ID, job.ID.Key(), job)); err != nil {
		return "", err
	}
	outcome, err := r.await(ctx, job)
	if err != nil {
		return "", err
	}
	if outcome.Status != schemas.JobDone {
		return "", refusal("Fleet could not answer, so ask again later. " + render.Inline(mask(outcome.Error)))
	}
	answer, err := r.Bus.Unpack[string](ctx, outcome.Reply)
	return render.Inline(text.Line(answer, maxAnswerLength)), err
}

func (r Responder) questionOf(ctx context.Context, call forge.Call) (schemas.Question, error) {
	clean := func(comment string) string { return fmt.Sprintf("%.*s", maxCommentLength, mask(comment)) }
	question := schemas.Question{Text: clean(call.Text)}
	for i, comment := range call.Earlier {
		if i == 0 || i > len(call.Earlier)-maxThreadComments {
			question.Thread = append(question.Thread, comment.Author.Login+": "+clean(comment.Body))
		}
	}
	memory, err := r.Forge.Memory(ctx, r.Pull.Ref)
	issues := memory.Findings()
	if memory.Posted != nil {
		issues = slices.Concat(issues, memory.Posted.Report.Dismissed, memory.Posted.Report.Fixed)
	}
	if i := slices.IndexFunc(issues, func(issue schemas.Issue) bool { return call.About(issue.Fingerprint) }); i >= 0 {
		question.Path, question.Line = issues[i].Path, issues[i].Line
	}
	return question, err
}

// await returns the job's outcome, which is a failure if it does not end in time.
func (r Responder) await(ctx context.Context, job schemas.Job) (schemas.Outcome, error) {
	limit := r.Clock.After(job.Timeout + pickupLimit)
	// A cached answer comes at once, and a model's takes many seconds.
	for wait := 25 * time.Millisecond; ; wait = min(wait*5/4, 200*time.Millisecond) {
		record, err := outcomes.New(r.Bus).Get(ctx, job.ID)
		if record.Status != "" || err != nil && !errors.Is(err, bus.ErrNotFound) {
			return record.Outcome, err
		}
		select {
		case <-r.Clock.After(wait):
		case <-limit:
			return schemas.Outcome{Status: schemas.JobLost, Error: "No worker answered in time."}, nil
		case <-ctx.Done():
			return schemas.Outcome{}, context.Cause(ctx)
		}
	}
}
