package client

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"fleet/internal/bus"
	"fleet/internal/store/health"
	"fleet/schemas"
)

// Health returns the running processes, the queues, and a warning for each thing that is wrong,
// such as work that waits with no worker. It takes 100 ms, and 400 ms if no server answers.
func (c *Client) Health(ctx context.Context) (schemas.Health, error) {
	found, err := health.Read(ctx, c.bus)
	c.jobsStalled.Store(slices.ContainsFunc(found.Queues.Inboxes, func(queue schemas.Queue) bool { return queue.Inbox == schemas.ModelJobs && queue.Stalled }))
	return found, err
}

// Workers returns every process that runs services, by host and then by age. It takes 300 ms.
func (c *Client) Workers(ctx context.Context) ([]schemas.Process, error) {
	return health.RollCall(ctx, c.bus, health.RollCallLimit)
}

// Queues returns the depth of each shared inbox, and the number of dead letters.
func (c *Client) Queues(ctx context.Context) (schemas.Queues, error) { return c.bus.Queues(ctx) }

// DeadLetters returns up to limit of the messages that no handler could use, the latest first.
func (c *Client) DeadLetters(ctx context.Context, limit int) ([]schemas.StoredLetter, error) {
	messages, err := c.bus.Newest(ctx, bus.Dead, 0, limit)
	letters := make([]schemas.StoredLetter, len(messages))
	for i, message := range messages {
		letters[i] = schemas.StoredLetter{Number: message.Sequence, Time: message.Time}
		if err := json.Unmarshal(message.Data, &letters[i].DeadLetter); err != nil {
			letters[i].Reason = "the dead letter itself cannot be read: " + err.Error()
		}
	}
	return letters, err
}

// Replay hands a dead letter to its service again. If it fails again, it comes back under a new number.
func (c *Client) Replay(ctx context.Context, number uint64) error {
	if err := c.bus.Replay(ctx, number); err != nil {
		return fmt.Errorf("dead letter %d: %w", number, err)
	}
	return nil
}

// warnOfStalls logs why the servers' work is not moving, unless it has done so already. It reports
// whether there is a reason.
func (c *Client) warnOfStalls(ctx context.Context, warned bool) bool {
	ctx, cancel := context.WithTimeout(ctx, health.QuickLimit)
	defer cancel()
	warnings := health.Warnings(ctx, c.bus)
	if !warned {
		for _, warning := range warnings {
			c.bus.Log.Warn(warning)
		}
	}
	return len(warnings) > 0
}
