package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fleet/internal/bus"
	"fleet/internal/deliberation"
	"fleet/internal/deliberation/rebuttal"
	"fleet/internal/store/records"
	"fleet/internal/target/secrets"
	"fleet/schemas"
)

// InboxTasks is how many of its latest tasks an inbox shows.
const InboxTasks = 50

// Send gives an envelope to the chief, with its secrets masked. Local names the nodes that this
// process runs. A packet that the chief does not take gives a *schemas.Refused.
func (c *Client) Send(ctx context.Context, envelope schemas.Envelope, local ...string) (schemas.Acceptance, error) {
	packet, err := rebuttal.Unseal(envelope)
	if err == nil && packet.Brief != nil {
		err = c.bus.CheckCapacity(ctx, c.lane)
	}
	if err != nil {
		return schemas.Acceptance{}, err
	}
	var body any
	if err := json.Unmarshal(envelope.Payload.Body, &body); err != nil {
		return schemas.Acceptance{}, err
	}
	envelope.Payload = schemas.Letter{Body: schemas.Inline(secrets.MaskJSON(body)).Inline}
	return accepted(c.bus.Ask(ctx, c.lane, schemas.SendPacket, schemas.Posting{Envelope: envelope, Local: local}))
}

func accepted(acceptance schemas.Acceptance, err error) (schemas.Acceptance, error) {
	if err == nil && acceptance.Refused != nil {
		err = acceptance.Refused
	}
	return acceptance, err
}

// ResumeRebuttal goes on with a rebuttal in this lane.
func (c *Client) ResumeRebuttal(ctx context.Context, id string) (schemas.Acceptance, error) {
	return accepted(c.bus.Ask(ctx, c.lane, schemas.ResumeRebuttal, id))
}

// CancelRebuttal ends a rebuttal that has no decision yet.
func (c *Client) CancelRebuttal(ctx context.Context, id string) (schemas.Acceptance, error) {
	return accepted(c.bus.Ask(ctx, c.lane, schemas.CancelRebuttal, id))
}

func (c *Client) record(ctx context.Context, id string) (r rebuttal.Record, err error) {
	if err = bus.ErrNotFound; schemas.ValidID(id) {
		r, err = records.Rebuttals(c.bus).Get(ctx, id)
	}
	if err != nil {
		err = fmt.Errorf("rebuttal %q: %w", id, err)
	}
	return r, err
}

func (c *Client) task(ctx context.Context, r *rebuttal.Record) (schemas.Rebuttal, error) {
	task, err := records.Task(ctx, c.bus, r)
	if err != nil || task.Status != schemas.AwaitingPerson {
		return task, err
	}
	call, err := c.answered(ctx, task.Decision.Call)
	if err != nil {
		return task, err
	}
	return rebuttal.Answer(task, call), nil
}

// Rebuttal returns a task as it stands, with any answer that a person has given.
func (c *Client) Rebuttal(ctx context.Context, id string) (schemas.Rebuttal, error) {
	r, err := c.record(ctx, id)
	if err != nil {
		return schemas.Rebuttal{}, err
	}
	task, err := c.task(ctx, &r)
	c.markUnattended(ctx, &task, r.Ledger.Lane)
	return task, err
}

// markUnattended tells a task that is running from one whose process was stopped.
func (c *Client) markUnattended(ctx context.Context, task *schemas.Rebuttal, lane schemas.Lane) {
	if !task.Status.Active() || c.bus.Alive(ctx, lane) {
		return
	}
	task.Status, task.Error = schemas.Unattended, "its command was stopped: go on with `fleet rebuttal resume "+task.TaskID+"`"
	if lane == schemas.SharedLane {
		task.Error = "its server is not running: start `fleet serve`"
	}
}

// Rebuttals lists tasks without their packets, the latest first. It reads each one.
func (c *Client) Rebuttals(ctx context.Context) ([]schemas.Rebuttal, error) {
	all, err := records.Rebuttals(c.bus).All(ctx, ">")
	if err != nil {
		return nil, err
	}
	list := make([]schemas.Rebuttal, len(all))
	for i := range all {
		if list[i] = all[i].Summary(); list[i].Status == schemas.AwaitingPerson {
			call, err := c.answered(ctx, deliberation.Refer(all[i].Ledger.Run))
			if err != nil {
				return nil, err
			}
			list[i].Status = rebuttal.PhaseAfter(call)
		}
		c.markUnattended(ctx, &list[i], all[i].Ledger.Lane)
	}
	slices.SortStableFunc(list, func(a, b schemas.Rebuttal) int { return b.Started.Compare(a.Started) })
	return list, nil
}

// AwaitRebuttal returns a task once it no longer waits for its nodes. Until then watch sees how it stands.
func (c *Client) AwaitRebuttal(ctx context.Context, id string, watch func(schemas.Rebuttal)) (schemas.Rebuttal, error) {
	err := poll(ctx, func() (bool, error) {
		r, err := c.record(ctx, id)
		if err == nil {
			watch(r.Summary())
		}
		return !r.Phase.Active(), err
	})
	if err != nil {
		return schemas.Rebuttal{}, err
	}
	return c.Rebuttal(ctx, id)
}

// Inbox returns a node's envelopes, oldest task first, or those of one task if it is named. Reading
// removes nothing. A node that reads a brief which lists no nodes takes part in that task.
func (c *Client) Inbox(ctx context.Context, node, taskID string) ([]schemas.Envelope, error) {
	if err := rebuttal.CheckName("node", node); err != nil {
		return nil, err
	}
	ids, err := c.mailbox(ctx, node, taskID)
	if err != nil {
		return nil, err
	}
	inbox := []schemas.Envelope{}
	for _, id := range ids {
		r, err := c.record(ctx, id)
		if errors.Is(err, bus.ErrNotFound) {
			continue
		}
		if err == nil && r.Invites(node) {
			_, err = c.bus.Ask(ctx, c.lane, schemas.JoinRebuttal, schemas.Attendance{TaskID: id, Node: node})
		}
		var envelopes []schemas.Envelope
		if err == nil {
			envelopes, err = c.envelopes(ctx, &r, node)
		}
		// A task whose packets have passed their retention has nothing more to say.
		if err != nil && !errors.Is(err, bus.ErrNotFound) {
			return nil, err
		}
		inbox = append(inbox, envelopes...)
	}
	return inbox, nil
}

func (c *Client) mailbox(ctx context.Context, node, taskID string) ([]string, error) {
	if taskID != "" {
		return []string{taskID}, nil
	}
	var entries []bus.Entry
	for _, reader := range []string{node, rebuttal.Everyone} {
		more, err := records.Mailboxes(c.bus).Entries(ctx, reader+".>")
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	slices.SortFunc(entries, func(a, b bus.Entry) int { return a.Written.Compare(b.Written) })
	var ids []string
	for _, entry := range entries {
		_, id, _ := strings.Cut(entry.Key, ".")
		ids = append(ids, id)
	}
	ids = deliberation.Distinct(ids)
	return ids[max(0, len(ids)-InboxTasks):], nil
}

func (c *Client) envelopes(ctx context.Context, r *rebuttal.Record, node string) ([]schemas.Envelope, error) {
	task, err := c.task(ctx, r)
	if err != nil {
		return nil, err
	}
	var relayed []schemas.CritiqueRequest
	for _, paper := range r.Relayed {
		if paper.Node == node {
			request, err := c.bus.Load[schemas.CritiqueRequest](ctx, paper.Ref)
			if err != nil {
				return nil, err
			}
			relayed = append(relayed, request)
		}
	}
	return r.Inbox(node, task, relayed), nil
}
