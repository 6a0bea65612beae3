package pull

import (
	"context"
	"errors"

	"fleet/internal/bus"
	"fleet/internal/config"
	"fleet/internal/forge"
	"fleet/internal/forge/summary"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// Record notes where a review is to be posted, so that a later process can finish the job.
func Record(ctx context.Context, b *bus.Bus, review schemas.PullReview) error {
	_, err := records.PullReviews(b).Update(ctx, review.ReviewID, func(record *schemas.PullReview) ([]schemas.Event, error) {
		*record = review
		return nil, nil
	})
	return err
}

// Lookup returns where a review, or the one that it resumes, is posted. The error is bus.ErrNotFound
// for a review that is posted nowhere.
func Lookup(ctx context.Context, b *bus.Bus, reviewID string) (schemas.PullReview, error) {
	for schemas.ValidID(reviewID) {
		review, err := records.PullReviews(b).Get(ctx, reviewID)
		if !errors.Is(err, bus.ErrNotFound) {
			return review, err
		}
		record, err := records.Reviews(b).Get(ctx, reviewID)
		if err != nil {
			return schemas.PullReview{}, err
		}
		reviewID = record.Resumes
	}
	return schemas.PullReview{}, bus.ErrNotFound
}

// Publication gathers what is posted for a report. With an error it still holds the report.
func Publication(ctx context.Context, b *bus.Bus, cfg *config.Config, review schemas.PullReview, report schemas.Report) (forge.Publication, error) {
	p := forge.Publication{
		Head: review.Head, BaseBranch: review.BaseBranch, Gate: cfg.PullRequestsOn(review.Pull.Forge).Gate(), Report: report}
	if review.Gate != nil {
		p.Gate = *review.Gate
	}
	if report.Status == schemas.Rejected {
		return p, nil
	}
	record, err := records.Reviews(b).Get(ctx, report.ReviewID)
	if err != nil {
		return p, err
	}
	plan, err := b.Load[schemas.Plan](ctx, record.Plan)
	if err != nil {
		return p, err
	}
	given, err := records.Past(ctx, b, plan.Origin, plan.History)
	if err != nil {
		return p, err
	}
	snap, err := b.Load[*schemas.Snapshot](ctx, plan.Snapshot)
	if err != nil {
		return p, err
	}
	p.Files, p.Weighed = snap.Files, summary.DismissalIDs(given)
	p.Branch, err = openFindings(ctx, b, report, snap)
	return p, err
}

// ErrReplaced means that the pull request shows a later review.
var ErrReplaced = errors.New("the pull request shows a later review")

// CheckLatest returns ErrReplaced if posting a resumed review would forget what a later one found.
func CheckLatest(ctx context.Context, b *bus.Bus, client *forge.Client, review schemas.PullReview) error {
	memory, err := client.Memory(ctx, review.Pull)
	// Ids start with the time.
	if err != nil || memory.Posted == nil || memory.Posted.Report.ReviewID <= review.ReviewID {
		return err
	}
	shown, err := Lookup(ctx, b, memory.Posted.Report.ReviewID)
	if errors.Is(err, bus.ErrNotFound) || err == nil && shown.ReviewID != review.ReviewID {
		return ErrReplaced
	}
	return err
}

// PostAnswer shows the answer to a Captain's Call on the pull request, or returns ErrReplaced.
func PostAnswer(ctx context.Context, client *forge.Client, ref forge.Ref, answered *schemas.Call) error {
	_, err := client.Amend(ctx, ref, func(memory *summary.Memory) error {
		if !memory.Decide(answered) {
			return ErrReplaced
		}
		return nil
	})
	return err
}
