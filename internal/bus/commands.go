package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"fleet/schemas"
)

const (
	answerLimit = time.Minute
	// absenceLimit lets a service reconnect before it is taken to be gone.
	absenceLimit = 2 * time.Second
)

// ErrNoService means that nothing in the lane answers a command.
var ErrNoService = errors.New("no running service answers")

// Refusal is a service's reason for not carrying out a command.
type Refusal string

func (r Refusal) Error() string { return string(r) }

type answer[Out any] struct {
	Value Out    `json:"value"`
	Error string `json:"error,omitempty"`
}

// Ask sends a command and waits for its answer. It may be sent twice, so commands are idempotent.
func (b *Bus) Ask[In, Out any](ctx context.Context, lane schemas.Lane, command schemas.Command[In, Out], input In) (Out, error) {
	var absentSince time.Time
	return b.retry(ctx, answerLimit, func(ctx context.Context) (Out, error) {
		value, err := b.askOnce(ctx, lane, command, input)
		if errors.Is(err, nats.ErrNoResponders) {
			if absentSince.IsZero() {
				absentSince = time.Now()
			} else if time.Since(absentSince) > absenceLimit {
				err = fmt.Errorf("%w %s: is `fleet serve` running with all its services, and may this user of the bus ask that?", ErrNoService, command)
			}
		}
		return value, err
	})
}

// Alive reports whether a merger serves the lane at this moment.
func (b *Bus) Alive(ctx context.Context, lane schemas.Lane) bool {
	ctx, cancel := b.attempt(ctx, absenceLimit)
	defer cancel()
	_, err := b.askOnce(ctx, lane, schemas.PingMerger, struct{}{})
	return err == nil
}

func (b *Bus) askOnce[In, Out any](ctx context.Context, lane schemas.Lane, command schemas.Command[In, Out], input In) (Out, error) {
	var reply answer[Out]
	question, err := b.unstored(ctx, command.Subject(lane), "fleet."+string(command)+".v1", input)
	if err != nil {
		return reply.Value, err
	}
	raw, err := b.conn.RequestMsgWithContext(ctx, question)
	if err != nil {
		return reply.Value, err
	}
	message, err := b.decode(ctx, Message{Data: raw.Data})
	if err == nil {
		err = schemas.Unmarshal(message.Data, &reply)
	}
	if err == nil && reply.Error != "" {
		err = Refusal(reply.Error)
	}
	return reply.Value, err
}

// Responder answers one command.
type Responder func(ctx context.Context, b *Bus, lane schemas.Lane) (*nats.Subscription, error)

// Respond answers a command with handle. One of the lane's processes gets each question.
func Respond[In, Out any](command schemas.Command[In, Out], handle func(context.Context, In) (Out, error)) Responder {
	return func(ctx context.Context, b *Bus, lane schemas.Lane) (*nats.Subscription, error) {
		respond := func(raw *nats.Msg) {
			var reply answer[Out]
			message, err := b.decode(ctx, Message{Data: raw.Data})
			if err == nil {
				err = RecoverPanic(func() error {
					return Decode(message, func(input In) (err error) {
						reply.Value, err = handle(ctx, input)
						return err
					})
				})
			}
			if err != nil {
				reply.Error = err.Error()
			}
			// An answer goes only to an inbox, or an asker could have this service publish for it.
			if isInbox(raw.Reply) {
				b.Signal(ctx, raw.Reply, "fleet.answer.v1", reply)
			}
		}
		return b.conn.QueueSubscribe(command.Subject(lane), "fleet", func(raw *nats.Msg) { go respond(raw) })
	}
}
