package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

// Stream describes a stream that Fleet keeps. Each is made when first used.
type Stream struct {
	Name    string
	Subject string
	// Queue deletes each message once it is handled.
	Queue bool
	// LastOnly keeps one message for each subject.
	LastOnly bool
}

// The streams of the pipeline.
var (
	// Intake is the only place that holds a raw request.
	Intake  = Stream{Name: "FLEET_INTAKE", Subject: schemas.RequestSubject, Queue: true}
	Work    = Stream{Name: "FLEET_WORK", Subject: schemas.WorkPrefix + ">", Queue: true}
	Results = Stream{Name: "FLEET_RESULTS", Subject: schemas.ResultPrefix + ">"}
	Halts   = Stream{Name: "FLEET_HALTS", Subject: schemas.HaltPrefix + ">", LastOnly: true}
	Dead    = Stream{Name: "FLEET_DEAD", Subject: schemas.DeadPrefix + ">"}
)

var streams = []Stream{Intake, Work, Results, Halts, Dead}

func streamFor(subject string) (Stream, error) {
	for _, stream := range streams {
		if strings.HasPrefix(subject, strings.TrimSuffix(stream.Subject, ">")) {
			return stream, nil
		}
	}
	return Stream{}, fmt.Errorf("no stream takes the subject %q", subject)
}

// inStream runs an idempotent operation on a stream until the bus answers it.
func (b *Bus) inStream[T any](ctx context.Context, spec Stream, operation func(context.Context, jetstream.Stream) (T, error)) (T, error) {
	return b.using(ctx, spec.Name, func(ctx context.Context) (jetstream.Stream, error) { return b.findStream(ctx, spec) }, operation)
}

func (b *Bus) stream(ctx context.Context, spec Stream) (jetstream.Stream, error) {
	return b.inStream(ctx, spec, func(_ context.Context, stream jetstream.Stream) (jetstream.Stream, error) { return stream, nil })
}

// findStream looks before it creates, so that a client with no right to create streams can use them.
func (b *Bus) findStream(ctx context.Context, spec Stream) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, spec.Name)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	config := jetstream.StreamConfig{
		Name: spec.Name, Subjects: []string{spec.Subject}, Replicas: b.Replicas(), Metadata: expiry(!spec.Queue),
		// Direct reads are far cheaper, but on a cluster a replica that lags could answer them.
		AllowDirect: b.Embedded() && !spec.Queue,
	}
	if spec.Queue {
		config.Retention, config.Discard = jetstream.WorkQueuePolicy, jetstream.DiscardNew
	}
	if spec == Intake {
		config.MaxMsgs = b.queueLimit()
	}
	if spec.LastOnly {
		config.MaxMsgsPerSubject = 1
	}
	if stream, err = b.js.CreateStream(ctx, config); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		stream, err = b.js.Stream(ctx, spec.Name)
	}
	return stream, justMade(err)
}

// justMade is for the error of looking up something that was made a moment ago.
func justMade(err error) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) {
		return errNotYet
	}
	return err
}

// expiresKey marks a stream whose old messages may go. NATS's own age limit is not used for that,
// since it would also drop what unfinished work needs.
const expiresKey = "fleet.expires"

func expiry(expires bool) map[string]string {
	return map[string]string{expiresKey: strconv.FormatBool(expires)}
}

// Expires reports whether retention applies to a stream.
func Expires(config jetstream.StreamConfig) bool { return config.Metadata[expiresKey] == "true" }

// Last returns the newest message on a subject, or ErrNotFound.
func (b *Bus) Last(ctx context.Context, subject string) (Message, error) {
	spec, err := streamFor(subject)
	if err != nil {
		return Message{}, err
	}
	return b.stored(ctx, spec, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		message, err := stream.GetLastMsgForSubject(ctx, subject)
		// A result that reads as missing would be waited for without end.
		if spec == Results && errors.Is(err, jetstream.ErrMsgNotFound) {
			err = b.confirmAbsent(ctx, spec.Name, subject)
		}
		return message, err
	})
}

// Newest returns up to limit of a stream's messages, newest first, from just before the sequence
// number before. Zero starts at the end.
func (b *Bus) Newest(ctx context.Context, spec Stream, before uint64, limit int) ([]Message, error) {
	info, err := b.info(ctx, spec)
	if err != nil {
		return nil, err
	}
	sequence := info.State.LastSeq
	if before > 0 {
		sequence = min(sequence, before-1)
	}
	var messages []Message
	for ; sequence >= max(info.State.FirstSeq, 1) && len(messages) < limit; sequence-- {
		message, err := b.stored(ctx, spec, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
			return stream.GetMsg(ctx, sequence)
		})
		if _, garbled := errors.AsType[poison](err); garbled || errors.Is(err, ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	return messages, nil
}

func (b *Bus) stored(ctx context.Context, spec Stream, get func(context.Context, jetstream.Stream) (*jetstream.RawStreamMsg, error)) (Message, error) {
	raw, err := b.inStream(ctx, spec, get)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Message{}, ErrNotFound
	}
	if err != nil {
		return Message{}, err
	}
	return b.decode(ctx, Message{Subject: raw.Subject, Sequence: raw.Sequence, Time: raw.Time, Data: raw.Data})
}

func (b *Bus) info(ctx context.Context, spec Stream, options ...jetstream.StreamInfoOpt) (*jetstream.StreamInfo, error) {
	return b.inStream(ctx, spec, func(ctx context.Context, _ jetstream.Stream) (*jetstream.StreamInfo, error) {
		// Info writes to the handle that it is called on, so the shared one won't do.
		stream, err := b.js.Stream(ctx, spec.Name)
		if err != nil {
			return nil, err
		}
		if len(options) == 0 {
			return stream.CachedInfo(), nil
		}
		return stream.Info(ctx, options...)
	})
}

// Streams describes all of Fleet's streams, those of its buckets too.
func (b *Bus) Streams(ctx context.Context) ([]*jetstream.StreamInfo, error) {
	return b.retry(ctx, 2*attemptLimit, func(ctx context.Context) (found []*jetstream.StreamInfo, err error) {
		all := b.js.ListStreams(ctx)
		for info := range all.Info() {
			if Owns(info.Config.Name) {
				found = append(found, info)
			}
		}
		return found, all.Err()
	})
}

// Owns reports whether a stream is Fleet's, in an account that may hold others.
func Owns(stream string) bool {
	return strings.HasPrefix(stream, "FLEET_") || strings.HasPrefix(stream, BucketStreamPrefix)
}

// Size is the bytes that streams hold, counting one replica.
func Size(streams []*jetstream.StreamInfo) (bytes int64) {
	for _, stream := range streams {
		bytes += int64(stream.State.Bytes)
	}
	return bytes
}

func (b *Bus) update(ctx context.Context, config jetstream.StreamConfig) error {
	_, err := b.retry(ctx, attemptLimit, func(ctx context.Context) (jetstream.Stream, error) { return b.js.UpdateStream(ctx, config) })
	if err != nil {
		return fmt.Errorf("update %s: %w", config.Name, err)
	}
	return nil
}

// Replicate gives every stream the number of copies that the options name, if they name one.
func (b *Bus) Replicate(ctx context.Context) error {
	if b.options.Replicas == 0 {
		return nil
	}
	streams, err := b.Streams(ctx)
	for _, stream := range streams {
		if err == nil && stream.Config.Replicas != b.options.Replicas {
			stream.Config.Replicas = b.options.Replicas
			err = b.update(ctx, stream.Config)
		}
	}
	return err
}
