package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

// A guest is a requester or a worker in a NATS account of its own: see deploy/accounts.conf. It can
// create nothing, so a trusted server prepares what guests use.

// workersLane is where the bus puts what a guest worker sends to the shared lane. Each shared inbox
// reads it too, and accepts from it only the start or end of a job, or the start of a node.
const workersLane schemas.Lane = "workers"

func checkSender(inbox schemas.Inbox, message Message) error {
	allowed := []string{schemas.TypeJobStarted, schemas.TypeJobFinished, schemas.TypeNodeStarted}
	if message.Subject == workersLane.Subject(inbox) && !slices.Contains(allowed, message.Type) {
		return Poison(fmt.Errorf("a worker may not send an event of type %q", message.Type))
	}
	return nil
}

// Provision makes the streams, the store of content and further buckets.
func (b *Bus) Provision(ctx context.Context, buckets ...Bucket) error {
	for _, spec := range streams {
		if _, err := b.stream(ctx, spec); err != nil {
			return err
		}
	}
	for _, bucket := range append(buckets, b.Bucket(contentBucket)) {
		if _, err := bucket.open(ctx); err != nil {
			return err
		}
	}
	return nil
}

// InboxOpener makes the consumers of guests' inboxes. A guest that made its own could have it
// deliver to any subject.
func (b *Bus) InboxOpener() Responder {
	return Respond(schemas.OpenInbox, func(ctx context.Context, inbox schemas.Inbox) (struct{}, error) {
		if !schemas.ValidID(string(inbox)) {
			return struct{}{}, fmt.Errorf("inbox %q: use %s", inbox, schemas.IDRule)
		}
		_, err := b.inStream(ctx, Work, func(ctx context.Context, stream jetstream.Stream) (jetstream.Consumer, error) {
			return stream.CreateConsumer(ctx, b.consumerConfig(schemas.SharedLane, inbox))
		})
		return struct{}{}, err
	})
}

// explainSilence tells a look-up that this user may not make from one that the bus missed.
func (b *Bus) explainSilence(ctx context.Context, err error) error {
	if errors.Is(err, nats.ErrNoResponders) {
		if _, why := b.js.AccountInfo(ctx); forbidden(why) {
			return why
		}
	}
	return err
}

// isInbox reports whether a reply subject is a client's inbox, or NATS's stand-in for a guest's.
func isInbox(subject string) bool {
	return strings.HasPrefix(subject, "_INBOX") || strings.HasPrefix(subject, "_R_.")
}
