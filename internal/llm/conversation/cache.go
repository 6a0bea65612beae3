package conversation

import (
	"context"
	"encoding/json"

	"fleet/internal/llm"
)

// Cache stores replies by hex digest. It may lose them.
type Cache interface {
	Get(ctx context.Context, key string) ([]byte, bool)
	Put(ctx context.Context, key string, value []byte)
}

const entryFormat = 1

// entry is one stored turn.
type entry struct {
	key      string
	Format   int          `json:"format"`
	Response llm.Response `json:"response"`
	// Uses are the tool calls that a program made within the turn.
	Uses []programUse `json:"uses,omitempty"`
}

// recall looks up the turn that answers the request as it stands. The key covers every tool result,
// so a replay lasts only while the tools answer as they did.
func (d *dialogue) recall(ctx context.Context) (key string, response llm.Response, found bool) {
	key, err := d.request.Digest(d.model.Identity())
	if d.Cache == nil || err != nil {
		return "", response, false
	}
	var stored entry
	if value, held := d.Cache.Get(ctx, key); !held || json.Unmarshal(value, &stored) != nil || stored.Format != entryFormat {
		return key, response, false
	}
	if !d.stillHold(ctx, stored.Uses) {
		return key, response, false
	}
	d.usage.Replayed++
	d.replayedTokens += stored.Response.Usage.Charged()
	return key, stored.Response, true
}

// remember stores the turns of an accepted conversation. A failed one is never replayed.
func (d *dialogue) remember(ctx context.Context) {
	for _, turn := range d.fresh {
		if value, err := json.Marshal(turn); err == nil && turn.key != "" {
			d.Cache.Put(ctx, turn.key, value)
		}
	}
}
