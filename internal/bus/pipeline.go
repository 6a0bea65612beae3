package bus

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

// jobsAtOnce keeps the jobs of many runs within what NATS buffers for one stream.
const jobsAtOnce = 8

// leadingJobs counts the jobs at the start of events that may be sent together.
func leadingJobs(events []schemas.Event) (count int) {
	for count < min(len(events), jobsAtOnce) && events[count].Type == schemas.TypeJobIssued {
		count++
	}
	return count
}

// queueJobs sends jobs without waiting for each to be stored before the next. They keep their order
// unless one fails. Then all are sent again, and the stream drops the repeats.
func (b *Bus) queueJobs(ctx context.Context, jobs []schemas.Event) (err error) {
	messages := make([]*nats.Msg, len(jobs))
	for i, job := range jobs {
		if messages[i], err = b.encode(ctx, job); err != nil {
			return err
		}
	}
	_, err = b.inStream(ctx, Work, func(ctx context.Context, _ jetstream.Stream) (_ any, err error) {
		acks := make([]jetstream.PubAckFuture, len(jobs))
		for i, job := range jobs {
			if acks[i], err = b.js.PublishMsgAsync(messages[i], publishOptions(job)...); err != nil {
				return nil, err
			}
		}
		return nil, awaitAll(ctx, acks)
	})
	return err
}

func awaitAll(ctx context.Context, acks []jetstream.PubAckFuture) error {
	for _, ack := range acks {
		select {
		case <-ack.Ok():
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
