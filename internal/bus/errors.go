package bus

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var (
	// ErrUnavailable means that the bus did not answer, or had no room. The operation can be tried again.
	ErrUnavailable = errors.New("the bus is unavailable")
	// ErrForbidden means that the bus keeps this user, a requester or a worker, from the operation.
	ErrForbidden = errors.New("this user of the bus may not do that")
	// errNotYet is a stream or consumer that is missing for a moment: one node of a cluster has yet to
	// hear of it, or it must be made again.
	errNotYet = errors.New("it is still being made")
)

// JetStream's error codes that nats.go has no name for.
const (
	codeAccountFull       jetstream.ErrorCode = 10002
	codeNoPeers           jetstream.ErrorCode = 10005
	codeNoResources       jetstream.ErrorCode = 10023
	codeStreamNotCreated  jetstream.ErrorCode = 10049
	codeStoreFailed       jetstream.ErrorCode = 10077
	codeStreamOffline     jetstream.ErrorCode = 10118
	codeConsumerOffline   jetstream.ErrorCode = 10119
	codeDuplicateInFlight jetstream.ErrorCode = 10158
	codeReplicatedCAS     jetstream.ErrorCode = 10164
	codeTooManyRequests   jetstream.ErrorCode = 10167
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

// full reports whether there is no room. A cluster also says "no resources" while it adds replicas.
func (b *Bus) full(err error) bool {
	return hasCode(err, codeStoreFailed, codeStreamNotCreated, codeAccountFull) || !b.clustered && hasCode(err, codeNoResources)
}

func conflict(err error) bool {
	return hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence, codeReplicatedCAS)
}

// forbidden recognises a guest: a user whose account has no JetStream of its own, and imports only
// a few subjects from Fleet's.
func forbidden(err error) bool { return hasCode(err, jetstream.JSErrCodeJetStreamNotEnabledForAccount) }

// retryable reports whether err comes from a restart, an election or a lost connection.
func retryable(err error) bool {
	for _, known := range []error{
		errNotYet, context.Canceled, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrDisconnected,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, jetstream.ErrNoStreamResponse,
		jetstream.ErrAsyncPublishTimeout, jetstream.ErrTooManyStalledMsgs,
	} {
		if errors.Is(err, known) {
			return true
		}
	}
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.Code == 503 ||
		hasCode(err, codeNoPeers, codeStreamOffline, codeConsumerOffline, codeDuplicateInFlight, codeTooManyRequests)
}
