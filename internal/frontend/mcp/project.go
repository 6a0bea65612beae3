package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/orders/order"
	"fleet/internal/report/summary"
	"fleet/internal/review"
	"fleet/schemas"
)

// A store serves many projects, and an agent sees only the one that it was started in.

func (t *tools) ownsReview(ctx context.Context, id string) (bool, error) {
	origin, err := t.app.Client.Origin(ctx, id)
	return t.app.Project().Has(origin.Repository), err
}

// ownReviews returns up to limit of the project's reviews, the latest first.
func (t *tools) ownReviews(ctx context.Context, limit int) ([]summary.Review, error) {
	project := t.app.Project()
	return t.app.Client.Latest(ctx, limit, func(r summary.Review) bool { return project.Has(r.Repository) })
}

// resolve returns the id of one of the project's reviews, by default the latest.
func (t *tools) resolve(ctx context.Context, in idInput) (string, error) {
	if id := cmp.Or(strings.TrimSpace(in.ID), "last"); id != "last" {
		owned, err := t.ownsReview(ctx, id)
		if err == nil && !owned {
			err = fmt.Errorf("the project %s has no review %q", t.app.Root(), id)
		}
		return id, err
	}
	latest, err := t.ownReviews(ctx, 1)
	if len(latest) == 0 {
		return "", cmp.Or(err, fmt.Errorf("the project %s has no reviews yet", t.app.Root()))
	}
	return latest[0].ReviewID, nil
}

// orders leaves out those that read another repository.
func (t *tools) orders(ctx context.Context) ([]schemas.OrderState, error) {
	all, err := t.app.Client.Orders(ctx)
	return slices.DeleteFunc(all, func(o schemas.OrderState) bool {
		repository := cmp.Or(o.Task.Review, o.Task.Repository)
		return repository != "" && !t.app.Project().Has(repository)
	}), err
}

// decisions keeps only the id and level of one that may quote another project.
func (t *tools) decisions(ctx context.Context) ([]schemas.Decision, error) {
	orders, err := t.orders(ctx)
	if err != nil {
		return nil, err
	}
	pending, err := t.app.Client.Decisions(ctx)
	for i := 0; err == nil && i < len(pending); i++ {
		d, owned := pending[i], false
		switch d.Source.Kind {
		case review.RunKind:
			owned, err = t.ownsReview(ctx, d.Source.ID)
		case order.RunKind:
			owned = slices.ContainsFunc(orders, func(o schemas.OrderState) bool { return o.ID == d.Source.ID })
		}
		if !owned {
			pending[i] = schemas.Decision{Status: d.Status,
				ID: d.ID, Level: d.Level, Source: d.Source, Situation: "It may concern another project. A person can read it with `fleet decisions show`."}
		}
	}
	return pending, err
}
