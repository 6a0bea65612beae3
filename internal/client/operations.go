package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"fleet/internal/bus"
	"fleet/schemas"
)

// rollCallLimit is how long servers get to answer. Nothing says how many there are.
const rollCallLimit = 300 * time.Millisecond

// Workers returns every running server process, by host and then by age. It takes 300 ms.
func (c *Client) Workers(ctx context.Context) ([]schemas.Process, error) {
	listening, cancel := context.WithTimeout(ctx, rollCallLimit)
	defer cancel()
	var mu sync.Mutex
	present := map[string]schemas.Process{}
	err := bus.Listen(listening, c.bus, schemas.PresentSubject, func(process schemas.Process) {
		mu.Lock()
		defer mu.Unlock()
		present[process.ID] = process
	})
	if err != nil {
		return nil, err
	}
	c.bus.Signal(ctx, schemas.RollCallSubject, schemas.TypeRollCall, struct{}{})
	<-listening.Done()

	mu.Lock()
	defer mu.Unlock()
	processes := slices.AppendSeq([]schemas.Process{}, maps.Values(present))
	slices.SortFunc(processes, func(a, b schemas.Process) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), a.Started.Compare(b.Started))
	})
	return processes, context.Cause(ctx)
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
