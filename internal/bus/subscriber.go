package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/nats-io/nats.go/jetstream"

	"fleet/schemas"
)

const (
	// ackWait is how long a dead process keeps a message from the others.
	ackWait   = 5 * time.Second
	heartbeat = time.Second
	pullLimit = 10 * time.Second
	// laneLife is how long a private lane's consumers outlive a process that was killed.
	laneLife = 5 * time.Minute
)

// subscriber is a Watermill subscriber on one JetStream consumer. It pulls only for free slots, and
// keeps each message alive for as long as its handler runs.
type subscriber struct {
	bus    *Bus
	stream Stream
	lane   schemas.Lane
	inbox  schemas.Inbox
	config jetstream.ConsumerConfig
	// Each handler that runs holds a slot.
	slots, directSlots chan struct{}
	out                chan *message.Message
	// pulling ends first at shutdown, and handling after the drain.
	pulling, handling context.Context

	mu       sync.Mutex
	inFlight map[uint64]jetstream.Msg
	stopped  sync.WaitGroup
}

// delivery is what a handler knows of a message beyond its bytes, and what it says of a retry.
type delivery struct {
	message Message
	// direct means that the message is not queued yet. Its sender queues it unless it is handled.
	direct  bool
	retryIn time.Duration
}

type deliveryKey struct{}

func newSubscriber(pulling, handling context.Context, b *Bus, lane schemas.Lane, route Route) *subscriber {
	s := &subscriber{
		bus: b, stream: Work, lane: lane, inbox: route.Inbox, config: b.consumerConfig(lane, route.Inbox),
		slots: make(chan struct{}, route.Slots), directSlots: make(chan struct{}, route.Slots), out: make(chan *message.Message),
		pulling: pulling, handling: handling, inFlight: map[uint64]jetstream.Msg{},
	}
	if route.Inbox == RawRequests {
		s.stream, s.config.FilterSubjects = Intake, nil
	}
	return s
}

func (b *Bus) consumerConfig(lane schemas.Lane, inbox schemas.Inbox) jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{
		Durable:   strings.ReplaceAll(string(lane)+"_"+string(inbox), ".", "_"),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: -1,
		// If a lone node restarts, the consumer is made again and the stream redelivers what is unfinished.
		MemoryStorage: b.Replicas() == 1,
	}
	if lane == schemas.SharedLane {
		config.FilterSubjects = []string{lane.Subject(inbox), workersLane.Subject(inbox)}
	} else {
		config.FilterSubject, config.InactiveThreshold = lane.Subject(inbox), laneLife
	}
	return config
}

// consumer looks a shared consumer up before it makes one, which on a cluster is far more work.
func (s *subscriber) consumer(ctx context.Context) (jetstream.Consumer, error) {
	consumer, err := s.bus.inStream(ctx, s.stream, func(ctx context.Context, stream jetstream.Stream) (jetstream.Consumer, error) {
		if s.lane == schemas.SharedLane {
			if found, err := stream.Consumer(ctx, s.config.Durable); !errors.Is(err, jetstream.ErrConsumerNotFound) {
				return found, s.bus.explainSilence(ctx, err)
			}
		}
		made, err := stream.CreateOrUpdateConsumer(ctx, s.config)
		if forbidden(err) {
			if _, err = s.bus.Ask(ctx, s.lane, schemas.OpenInbox, s.inbox); err == nil {
				made, err = stream.Consumer(ctx, s.config.Durable)
				return made, justMade(err)
			}
		}
		return made, err
	})
	if err != nil {
		return nil, fmt.Errorf("open the inbox %s: %w", s.inbox, err)
	}
	return consumer, nil
}

// Subscribe implements message.Subscriber.
func (s *subscriber) Subscribe(context.Context, string) (<-chan *message.Message, error) {
	consumer, err := s.consumer(s.pulling)
	if err != nil {
		return nil, err
	}
	var handlers sync.WaitGroup
	if err := s.receiveDirectly(&handlers); err != nil {
		return nil, err
	}
	s.stopped.Go(func() {
		defer close(s.out)
		beating, stopBeating := context.WithCancel(context.Background())
		defer stopBeating()
		go s.beat(beating)

		defer handlers.Wait()
		for s.pulling.Err() == nil {
			if err := s.pull(consumer, &handlers); err != nil && s.pulling.Err() == nil {
				pause(s.pulling, retryPause)
				if renewed, err := s.consumer(s.pulling); err == nil {
					consumer = renewed
				}
			}
		}
	})
	return s.out, nil
}

// Close implements message.Subscriber. It waits for the subscriber's contexts to do their work.
func (s *subscriber) Close() error {
	s.stopped.Wait()
	return nil
}

func (s *subscriber) pull(consumer jetstream.Consumer, handlers *sync.WaitGroup) error {
	select {
	case s.slots <- struct{}{}:
		<-s.slots
	case <-s.pulling.Done():
		return nil
	}
	ctx, cancel := s.bus.attempt(s.pulling, pullLimit)
	defer cancel()
	// Only this goroutine takes slots, so those that are free now stay free.
	batch, err := consumer.Fetch(cap(s.slots)-len(s.slots), jetstream.FetchContext(ctx), jetstream.FetchHeartbeat(2*time.Second))
	if err != nil {
		return err
	}
	for received := range batch.Messages() {
		meta, err := received.Metadata()
		if err != nil || !s.track(meta.Sequence.Stream, received) {
			continue
		}
		s.slots <- struct{}{}
		handlers.Go(func() {
			defer func() { <-s.slots }()
			s.deliver(received, meta)
		})
	}
	if err := batch.Error(); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// track reports whether a message is new here. One that comes again mid-handling, after an outage,
// only replaces the address to acknowledge.
func (s *subscriber) track(sequence uint64, received jetstream.Msg) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, known := s.inFlight[sequence]
	s.inFlight[sequence] = received
	return !known
}

func (s *subscriber) untrack(sequence uint64) jetstream.Msg {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.inFlight, sequence)
	return s.inFlight[sequence]
}

func (s *subscriber) deliver(received jetstream.Msg, meta *jetstream.MsgMetadata) {
	d := &delivery{message: Message{
		Subject: received.Subject(), Sequence: meta.Sequence.Stream, Time: meta.Timestamp,
		Delivery: int(meta.NumDelivered), Data: received.Data(),
	}}
	if s.stream == Intake {
		d.message.Header = received.Headers()
	}
	// A lost answer costs only a redelivery.
	if s.route(d) {
		_ = s.untrack(meta.Sequence.Stream).Ack()
	} else {
		_ = s.untrack(meta.Sequence.Stream).NakWithDelay(d.retryIn)
	}
}

// route passes a delivery through the router, and reports whether its handler is done with it.
func (s *subscriber) route(d *delivery) bool {
	routed := message.NewMessage(strconv.FormatUint(d.message.Sequence, 10), d.message.Data)
	routed.SetContext(context.WithValue(s.handling, deliveryKey{}, d))
	s.out <- routed
	select {
	case <-routed.Acked():
		return true
	case <-routed.Nacked():
		return false
	}
}

func (s *subscriber) beat(ctx context.Context) {
	for ; ctx.Err() == nil; pause(ctx, heartbeat) {
		s.mu.Lock()
		for _, received := range s.inFlight {
			_ = received.InProgress()
		}
		s.mu.Unlock()
	}
}
