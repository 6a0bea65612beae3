package bus

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

const (
	source = "/fleet"
	// dataRef is the CloudEvents extension that stands in for data too large for one message.
	dataRef       = "dataref"
	dataRefFormat = "fleet:%64s/%d"
	// envelopeBytes is room for a message's headers and attributes.
	envelopeBytes = 4 << 10
)

// Message is an event that has arrived.
type Message struct {
	Subject string
	// Sequence and Time are the message's place in its stream.
	Sequence uint64
	Time     time.Time
	// Delivery counts from 1.
	Delivery int

	Type  string
	About string
	Data  []byte
	// Header is set only for a raw request, whose Data is the body as it came.
	Header map[string][]string
}

// Publish returns once each event, in order, is stored or has been handled. Publishing one again is harmless.
func (b *Bus) Publish(ctx context.Context, events ...schemas.Event) (err error) {
	for sent := 0; len(events) > 0; events = events[sent:] {
		if sent = leadingJobs(events); sent > 0 {
			err = b.queueJobs(ctx, events[:sent])
		} else {
			sent, err = 1, b.publish(ctx, events[0])
		}
		if err != nil {
			return fmt.Errorf("publish %s: %w", events[0].Type, err)
		}
	}
	return nil
}

func publishOptions(e schemas.Event) []jetstream.PublishOpt {
	options := []jetstream.PublishOpt{jetstream.WithMsgID(digest([]byte(e.ID))[:32]), jetstream.WithRetryAttempts(0)}
	if e.Once {
		// The stream forgets message ids after two minutes, but not that a subject is taken.
		options = append(options, jetstream.WithExpectLastSequencePerSubject(0))
	}
	return options
}

func (b *Bus) publish(ctx context.Context, e schemas.Event) error {
	spec, err := streamFor(e.To)
	if err != nil {
		return err
	}
	message, err := b.encode(ctx, e)
	if err != nil || b.deliverDirectly(ctx, message) {
		return err
	}
	_, err = b.inStream(ctx, spec, func(ctx context.Context, _ jetstream.Stream) (*jetstream.PubAck, error) {
		return b.js.PublishMsg(ctx, message, publishOptions(e)...)
	})
	if e.Once && hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) {
		return nil
	}
	if conflict(err) {
		// Another write to the subject is in flight, and may yet fail.
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// encode makes a structured CloudEvent, with its data inline whenever the server allows that size.
func (b *Bus) encode(ctx context.Context, e schemas.Event) (*nats.Msg, error) {
	cloud := event.New()
	cloud.SetID(e.ID)
	cloud.SetSource(source)
	cloud.SetType(e.Type)
	cloud.SetSubject(e.About)
	cloud.SetTime(time.Now())
	cloud.SetDataContentType(event.ApplicationJSON)

	var err error
	if len(e.Data.Inline)+e.Data.Ref.Size+envelopeBytes <= int(b.conn.MaxPayload()) {
		cloud.DataEncoded, err = b.bytes(ctx, e.Data)
	} else if e.Data, err = b.Offload(ctx, e.Data); err == nil {
		cloud.SetExtension(dataRef, fmt.Sprintf(dataRefFormat, e.Data.Ref.Digest, e.Data.Ref.Size))
	}
	if err != nil {
		return nil, err
	}
	body, err := cloud.MarshalJSON()
	return &nats.Msg{Subject: e.To, Data: body, Header: nats.Header{"Content-Type": {event.ApplicationCloudEventsJSON}}}, err
}

// decode replaces a message's body with the data of the CloudEvent in it.
func (b *Bus) decode(ctx context.Context, message Message) (Message, error) {
	var cloud event.Event
	err := cloud.UnmarshalJSON(message.Data)
	if err == nil {
		err = cloud.Validate()
	}
	if err != nil {
		return message, Poison(fmt.Errorf("not a CloudEvent: %w", err))
	}
	message.Type, message.About, message.Data = cloud.Type(), cloud.Subject(), cloud.Data()
	if link, ok := cloud.Extensions()[dataRef].(string); ok {
		var ref schemas.Ref
		if _, err := fmt.Sscanf(link, dataRefFormat, &ref.Digest, &ref.Size); err != nil {
			return message, Poison(fmt.Errorf("dataref %q: %w", link, err))
		}
		message.Data, err = b.get(ctx, ref)
	}
	return message, err
}

func (b *Bus) unstored(ctx context.Context, subject, eventType string, data any) (*nats.Msg, error) {
	return b.encode(ctx, schemas.Event{ID: rand.Text(), Type: eventType, To: subject, Data: schemas.Inline(data)})
}

// Signal tells whoever listens now. Nothing is stored, so nothing may depend on its arrival.
func (b *Bus) Signal(ctx context.Context, subject, eventType string, data any) {
	if message, err := b.unstored(ctx, subject, eventType, data); err == nil {
		_ = b.conn.PublishMsg(message)
	}
}

// Listen calls hear, one at a time, for the events that pass on a subject until ctx ends.
func (b *Bus) Listen[T any](ctx context.Context, subject string, hear func(T)) error {
	subscription, err := b.conn.Subscribe(subject, func(raw *nats.Msg) {
		var data T
		if message, err := b.decode(ctx, Message{Data: raw.Data}); err == nil && schemas.Unmarshal(message.Data, &data) == nil {
			hear(data)
		}
	})
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	return nil
}
