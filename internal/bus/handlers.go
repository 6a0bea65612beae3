package bus

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"fleet/schemas"
)

// Handler deals with one message, and may see it more than once. After an error the message comes
// again, until it is poison.
type Handler func(context.Context, Message) error

// ErrDeclined leaves a message for another process, or for later, without counting against it.
var ErrDeclined = errors.New("declined")

// RetryAfter is ErrDeclined with a wait of the handler's choice.
type RetryAfter time.Duration

func (l RetryAfter) Error() string { return "declined for " + time.Duration(l).String() }
func (RetryAfter) Unwrap() error   { return ErrDeclined }

type poison struct{ error }

func (p poison) Unwrap() error { return p.error }

// Poison marks an error that no retry will fix. The message becomes a dead letter.
func Poison(err error) error { return poison{err} }

// Decode passes a message's data to use. Data of the wrong shape is poison.
func Decode[T any](message Message, use func(T) error) error {
	var data T
	if err := schemas.Unmarshal(message.Data, &data); err != nil {
		return Poison(fmt.Errorf("data of %s: %w", message.Type, err))
	}
	return use(data)
}

// On makes a handler of a function that takes an event's data.
func On[T any](handle func(context.Context, T) error) Handler {
	return func(ctx context.Context, message Message) error {
		return Decode(message, func(data T) error { return handle(ctx, data) })
	}
}

// ByType chooses a handler by event type. Any other type is poison.
func ByType(handlers map[string]Handler) Handler {
	return func(ctx context.Context, message Message) error {
		handle, known := handlers[message.Type]
		if !known {
			return Poison(fmt.Errorf("unknown event type %q", message.Type))
		}
		return handle(ctx, message)
	}
}

// RecoverPanic turns a panic into poison, so that one message cannot stop a service.
func RecoverPanic(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = Poison(fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	return run()
}

// IsTransient reports whether err comes from an outage or a shutdown, and so says nothing of the message.
func IsTransient(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, ErrUnavailable))
}
