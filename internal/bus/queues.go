package bus

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

// Queues measures the shared lane, its public requests and the dead letters.
func (b *Bus) Queues(ctx context.Context) (queues schemas.Queues, err error) {
	depths, err := b.Backlog(ctx, schemas.SharedLane)
	if err != nil {
		return queues, err
	}
	served, err := b.served(ctx)
	if err != nil {
		return queues, err
	}
	intake, err := b.info(ctx, Intake)
	if err != nil {
		return queues, err
	}
	dead, err := b.info(ctx, Dead)
	if err != nil {
		return queues, err
	}
	depths[RawRequests], queues.DeadLetters = int(intake.State.Msgs), int(dead.State.Msgs)
	queues.Full = b.refusal(ctx, intake)
	inboxes := slices.AppendSeq(served, maps.Keys(depths))
	slices.Sort(inboxes)
	for _, inbox := range slices.Compact(inboxes) {
		queue := schemas.Queue{Inbox: inbox, Depth: depths[inbox]}
		if queue.Depth > 0 {
			queue.Oldest = b.oldest(ctx, inbox)
		}
		queues.Inboxes = append(queues.Inboxes, queue)
	}
	return queues, nil
}

// oldest returns the time of a shared inbox's first message. It is zero if that has just been handled.
func (b *Bus) oldest(ctx context.Context, inbox schemas.Inbox) time.Time {
	spec, subject := Work, schemas.SharedLane.Subject(inbox)
	if inbox == RawRequests {
		spec, subject = Intake, Intake.Subject
	}
	first, err := b.inStream(ctx, spec, func(ctx context.Context, stream jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return stream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(subject))
	})
	if err != nil {
		return time.Time{}
	}
	return first.Time
}

// served lists the shared inboxes that have a consumer.
func (b *Bus) served(ctx context.Context) ([]schemas.Inbox, error) {
	return b.inStream(ctx, Work, func(ctx context.Context, stream jetstream.Stream) (inboxes []schemas.Inbox, err error) {
		consumers := stream.ListConsumers(ctx)
		for consumer := range consumers.Info() {
			if inbox, shared := sharedInbox(consumer.Config); shared {
				inboxes = append(inboxes, inbox)
			}
		}
		return inboxes, consumers.Err()
	})
}

func sharedInbox(config jetstream.ConsumerConfig) (schemas.Inbox, bool) {
	for _, subject := range config.FilterSubjects {
		if inbox, shared := strings.CutPrefix(subject, schemas.SharedLane.Subject("")); shared {
			return schemas.Inbox(inbox), true
		}
	}
	return "", false
}

// PrivateLane returns the lane of a work subject, unless it is the servers'.
func PrivateLane(subject string) (lane schemas.Lane, private bool) {
	name, _, _ := strings.Cut(strings.TrimPrefix(subject, schemas.WorkPrefix), ".")
	lane = schemas.Lane(name)
	return lane, lane != schemas.SharedLane && lane != workersLane
}

// Activity returns how many of an inbox's messages this process may handle at a time, and how many
// it is handling.
func (b *Bus) Activity(inbox schemas.Inbox) (slots, busy int) {
	if s, serving := b.subscribers.Load(inbox); serving {
		s := s.(*subscriber)
		return cap(s.slots), len(s.slots) + len(s.directSlots)
	}
	return 0, 0
}

// Handling returns each inbox that this process serves, with the number of messages in hand.
func (b *Bus) Handling() map[schemas.Inbox]int {
	handling := map[schemas.Inbox]int{}
	for inbox := range b.subscribers.Range {
		_, handling[inbox.(schemas.Inbox)] = b.Activity(inbox.(schemas.Inbox))
	}
	return handling
}

// Backlog counts the messages that wait, or are being handled, in each of a lane's inboxes.
func (b *Bus) Backlog(ctx context.Context, lane schemas.Lane) (map[schemas.Inbox]int, error) {
	lanes := []schemas.Lane{lane}
	if lane == schemas.SharedLane {
		lanes = append(lanes, workersLane)
	}
	backlog := map[schemas.Inbox]int{}
	for _, lane := range lanes {
		info, err := b.info(ctx, Work, jetstream.WithSubjectFilter(lane.Subject(">")))
		if err != nil {
			return nil, err
		}
		for subject, count := range info.State.Subjects {
			backlog[schemas.Inbox(strings.TrimPrefix(subject, lane.Subject("")))] += int(count)
		}
	}
	return backlog, nil
}

// AwaitEmpty returns once the lane's inboxes hold nothing, and this process handles no message of
// theirs. With none named, it waits for them all.
func (b *Bus) AwaitEmpty(ctx context.Context, lane schemas.Lane, inboxes ...schemas.Inbox) error {
	for wait := time.Millisecond; ; wait = min(2*wait, 100*time.Millisecond) {
		// The handlers come first, as one that is running may yet queue something.
		inHand := b.Handling()
		backlog, err := b.Backlog(ctx, lane)
		if err != nil {
			return err
		}
		busy := false
		for _, counts := range []map[schemas.Inbox]int{inHand, backlog} {
			for inbox, count := range counts {
				busy = busy || count > 0 && (len(inboxes) == 0 || slices.Contains(inboxes, inbox))
			}
		}
		if !busy {
			return nil
		}
		pause(ctx, wait)
	}
}

// PurgeLane drops what is left in a private lane. Its runs can still be resumed from their state.
func (b *Bus) PurgeLane(ctx context.Context, lane schemas.Lane) error {
	_, err := b.inStream(ctx, Work, func(ctx context.Context, stream jetstream.Stream) (any, error) {
		return nil, stream.Purge(ctx, jetstream.WithPurgeSubject(lane.Subject(">")))
	})
	return err
}
