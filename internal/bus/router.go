package bus

import (
	"context"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"

	"fleet/schemas"
)

// RawRequests is the inbox of the public request subject. Its messages are not decoded.
const RawRequests schemas.Inbox = "requests"

// Route hands an inbox's messages to a handler, at most Slots at a time.
type Route struct {
	Inbox  schemas.Inbox
	Slots  int
	Handle Handler
	// Redact cleans a message before it becomes a dead letter. It may be nil.
	Redact func(body string) string
}

// Service is all that one service does on the bus.
type Service struct {
	Routes     []Route
	Responders []Responder
	// Setup runs before the first message. What it starts lasts until ctx ends, after the drain.
	Setup func(ctx context.Context) error
	// Loops run until their context ends.
	Loops []func(ctx context.Context)
}

// Serve runs services in a lane, and returns once they are listening. The function that it returns
// stops them: it takes no more messages, and gives running handlers the drain time before it
// cancels them.
func (b *Bus) Serve(ctx context.Context, lane schemas.Lane, services ...Service) (stop func(drain time.Duration), err error) {
	handling, stopHandling := context.WithCancel(context.WithoutCancel(ctx))
	pulling, stopPulling := context.WithCancel(handling)
	defer context.AfterFunc(ctx, stopPulling)()

	var running sync.WaitGroup
	var subscribers []*subscriber
	shutdown := func(drain time.Duration) {
		stopPulling()
		defer time.AfterFunc(drain, stopHandling).Stop()
		running.Wait()
		stopHandling()
		if lane != schemas.SharedLane {
			b.deleteConsumers(subscribers)
		}
	}
	defer func() {
		if err != nil {
			shutdown(0)
		}
	}()

	router, err := message.NewRouter(message.RouterConfig{CloseTimeout: time.Hour}, watermill.NopLogger{})
	if err != nil {
		return nil, err
	}
	for _, service := range services {
		if service.Setup != nil {
			if err := service.Setup(handling); err != nil {
				return nil, err
			}
		}
		for _, route := range service.Routes {
			s := newSubscriber(pulling, handling, b, lane, route)
			subscribers = append(subscribers, s)
			b.subscribers.Store(route.Inbox, s)
			router.AddConsumerHandler(s.config.Durable, string(route.Inbox), s, b.handler(route))
		}
		for _, respond := range service.Responders {
			subscription, err := respond(handling, b, lane)
			if err != nil {
				return nil, err
			}
			running.Go(func() {
				<-pulling.Done()
				_ = subscription.Unsubscribe()
			})
		}
		for _, loop := range service.Loops {
			running.Go(func() { loop(pulling) })
		}
	}
	if len(subscribers) == 0 {
		return shutdown, nil
	}
	// The router closes itself once every subscriber has closed its channel.
	failed := make(chan error, 1)
	running.Go(func() { failed <- router.Run(context.WithoutCancel(ctx)) })
	select {
	case <-router.Running():
		return shutdown, nil
	case err := <-failed:
		return nil, err
	}
}

func (b *Bus) deleteConsumers(subscribers []*subscriber) {
	ctx, cancel := b.attempt(context.Background(), time.Second)
	defer cancel()
	var deletions sync.WaitGroup
	for _, s := range subscribers {
		// One that is missed expires by itself.
		deletions.Go(func() { _ = b.js.DeleteConsumer(ctx, s.stream.Name, s.config.Durable) })
	}
	deletions.Wait()
}
