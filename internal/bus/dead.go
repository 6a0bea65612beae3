package bus

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

func (b *Bus) deadLetter(ctx context.Context, route Route, dead Message, reason error) error {
	letter := schemas.DeadLetter{Subject: dead.Subject, Reason: reason.Error(), Body: string(dead.Data)}
	if route.Redact != nil {
		letter.Body, letter.Reason = route.Redact(letter.Body), route.Redact(letter.Reason)
	}
	return b.Publish(ctx, schemas.Event{
		ID:   fmt.Sprintf("dead/%s/%d/%d", dead.Subject, dead.Sequence, dead.Time.UnixNano()),
		Type: schemas.TypeDeadLetter, To: schemas.DeadPrefix + string(route.Inbox), Data: schemas.Inline(letter),
	})
}

// Replay puts the dead letter with that sequence number back in its inbox, and then removes it.
func (b *Bus) Replay(ctx context.Context, sequence uint64) error {
	message, err := b.stored(ctx, Dead, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, sequence)
	})
	if err != nil {
		return err
	}
	err = Decode(message, func(letter schemas.DeadLetter) error {
		// A worker writes its own dead letters, so one may go only to the inbox that it is filed under.
		inbox := schemas.Inbox(strings.TrimPrefix(message.Subject, schemas.DeadPrefix))
		request := inbox == RawRequests && letter.Subject == schemas.RequestSubject
		if !request && letter.Subject != schemas.SharedLane.Subject(inbox) && letter.Subject != workersLane.Subject(inbox) {
			return fmt.Errorf("it is addressed to %q, which is not the servers' inbox %q", letter.Subject, inbox)
		}
		if request {
			if err := b.CheckCapacity(ctx, schemas.SharedLane); err != nil {
				return err
			}
		}
		_, err := b.retry(ctx, attemptLimit, func(ctx context.Context) (*jetstream.PubAck, error) {
			return b.js.Publish(ctx, letter.Subject, []byte(letter.Body), jetstream.WithMsgID(fmt.Sprint("replay/", sequence)))
		})
		return err
	})
	if err != nil {
		return err
	}
	_, err = b.inStream(ctx, Dead, func(ctx context.Context, stream jetstream.Stream) (any, error) {
		return nil, stream.DeleteMsg(ctx, sequence)
	})
	return err
}
