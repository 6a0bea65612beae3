package factionworker

import (
	"context"
	"errors"
	"sync"

	"fleet/internal/bus"
	"fleet/schemas"
)

var errHalted = errors.New("the run was halted")

// halts stops the jobs of runs that are suspended, cancelled or over.
type halts struct {
	bus     *bus.Bus
	mu      sync.Mutex
	running map[*schemas.Job]context.CancelCauseFunc
}

func newHalts(b *bus.Bus) *halts {
	return &halts{bus: b, running: map[*schemas.Job]context.CancelCauseFunc{}}
}

func (h *halts) listen(ctx context.Context) error {
	return h.bus.Listen(ctx, schemas.HaltPrefix+">", h.apply)
}

func (h *halts) apply(halt schemas.Halt) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for job, cancel := range h.running {
		if job.ID.Run == halt.Run && job.Epoch <= halt.Epoch {
			cancel(errHalted)
		}
	}
}

// guard returns a context that ends when the job's run is halted, as it may be already.
func (h *halts) guard(ctx context.Context, job schemas.Job) (guarded context.Context, release func(), err error) {
	guarded, cancel := context.WithCancelCause(ctx)
	h.mu.Lock()
	h.running[&job] = cancel
	h.mu.Unlock()
	release = func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.running, &job)
		cancel(nil)
	}

	message, err := h.bus.Last(ctx, job.ID.Run.HaltSubject())
	if err == nil {
		err = bus.Decode(message, func(halt schemas.Halt) error { h.apply(halt); return nil })
	}
	if err != nil && !errors.Is(err, bus.ErrNotFound) {
		release()
		return nil, nil, err
	}
	return guarded, release, nil
}
