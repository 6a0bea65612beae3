package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

// Requester asks for reviews on the public subjects, as any NATS client would.
type Requester struct {
	*nats.Conn
	stream jetstream.JetStream
	// waiting holds a channel for the result of each review, by id.
	waiting sync.Map
}

// Connect returns a requester on the server's bus.
func (s *Server) Connect() (*Requester, error) {
	conn, err := nats.Connect(s.NATS)
	if err != nil {
		return nil, err
	}
	r := &Requester{Conn: conn}
	if r.stream, err = jetstream.New(conn); err == nil {
		_, err = conn.Subscribe(schemas.ResultPrefix+">", func(message *nats.Msg) {
			if result, awaited := r.waiting.LoadAndDelete(strings.TrimPrefix(message.Subject, schemas.ResultPrefix)); awaited {
				result.(chan []byte) <- message.Data
			}
		})
	}
	return r, err
}

// Submit returns once a request for a review of the files, by path, is stored. The function that it
// returns waits for the result, which must be a complete review.
func (r *Requester) Submit(ctx context.Context, id string, files map[string]string) (wait func() error, err error) {
	var listed []map[string]string
	for path, content := range files {
		listed = append(listed, map[string]string{"path": path, "content": content})
	}
	request, err := json.Marshal(map[string]any{"id": id, "files": listed})
	if err != nil {
		return nil, err
	}
	result := make(chan []byte, 1)
	r.waiting.Store(id, result)
	_, err = r.stream.Publish(ctx, schemas.RequestSubject, request)
	return func() error {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case data := <-result:
			var event struct {
				Data struct{ Status, Error string }
			}
			if err := json.Unmarshal(data, &event); err != nil || event.Data.Status == string(schemas.Complete) {
				return err
			}
			return fmt.Errorf("review %s is %s: %s", id, event.Data.Status, event.Data.Error)
		}
	}, err
}

// Review submits a request and waits for its result.
func (r *Requester) Review(ctx context.Context, id string, files map[string]string) error {
	wait, err := r.Submit(ctx, id, files)
	if err != nil {
		return err
	}
	return wait()
}

// Code returns lines of JavaScript, which no built-in analyzer reads. Its names hold the seed, so
// that no cache can answer for one file from another.
func Code(seed string, lines int) string {
	var code strings.Builder
	for i := range lines / 4 {
		fmt.Fprintf(&code, "export function total_%s_%d(orders, limit) {\n", seed, i)
		fmt.Fprintf(&code, "  const open = orders.filter((order) => order.age < limit + %d);\n", i)
		code.WriteString("  return open.reduce((sum, order) => sum + order.price * order.count, 0);\n}\n")
	}
	return code.String()
}
