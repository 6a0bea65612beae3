package merger

import (
	"cmp"
	"context"
	"errors"
	"time"

	"fleet/internal/bus"
	"fleet/internal/deliberation"
	"fleet/internal/deliberation/rebuttal"
	"fleet/internal/store/records"
	"fleet/schemas"
)

// receive takes a packet from a person or an outside node. Sending one again changes nothing.
func (c *chief) receive(ctx context.Context, posting schemas.Posting) (schemas.Acceptance, error) {
	packet, err := rebuttal.Unseal(posting.Envelope)
	if err != nil {
		return answer(packet.TaskID, "", err)
	}
	if packet.Brief != nil {
		found, err := c.reception(ctx, packet.TaskID, posting.Local)
		if err != nil {
			return schemas.Acceptance{}, err
		}
		return c.update(ctx, packet.TaskID, func(r *rebuttal.Record, step *rebuttal.Step) ([]schemas.Event, error) {
			return nil, r.TakeBrief(packet, found, step)
		})
	}
	var late bool
	acceptance, err := c.change(ctx, packet.TaskID, func(r *rebuttal.Record, step *rebuttal.Step) (_ []schemas.Event, err error) {
		late, err = r.Take(packet, step)
		return nil, err
	})
	acceptance.Late = late
	return acceptance, err
}

// reception finds out what the rule for a brief must know. A one-shot's only nodes are its local ones.
func (c *chief) reception(ctx context.Context, id string, local []string) (found rebuttal.Reception, err error) {
	if found.IDUsed, err = decided(ctx, c.bus, schemas.Run{Kind: rebuttal.RunKind, ID: id}); err != nil {
		return found, err
	}
	if c.terms.Lane != schemas.SharedLane {
		found.Known, found.Running = local, local
		return found, nil
	}
	nodes, err := records.Nodes(c.bus).Entries(ctx, ">")
	for _, node := range nodes {
		if found.Known = append(found.Known, node.Key); time.Since(node.Written) < 3*records.NodePulse {
			found.Running = append(found.Running, node.Key)
		}
	}
	return found, err
}

// decided reports whether a run's id has a decision, which outlives the run's own record.
func decided(ctx context.Context, b *bus.Bus, run schemas.Run) (bool, error) {
	_, err := records.Decisions(b).Get(ctx, deliberation.Refer(run).ID)
	if errors.Is(err, bus.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// join makes the chief wait for a machine that has read a brief which lists none.
func (c *chief) join(ctx context.Context, ask schemas.Attendance) (schemas.Acceptance, error) {
	return c.change(ctx, ask.TaskID, func(r *rebuttal.Record, step *rebuttal.Step) ([]schemas.Event, error) {
		err := cmp.Or(rebuttal.CheckName("node", ask.Node), r.CheckLane(step.Lane))
		if err == nil && r.Invites(ask.Node) {
			_, err = r.Join(ask.Node)
		}
		return nil, err
	})
}
