package health

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"fleet/internal/bus"
	"fleet/schemas"
)

// RollCallLimit is how long a busy process may take to answer. Nothing says how many there are.
const RollCallLimit = 300 * time.Millisecond

// Presence answers roll calls with the process, and with what it is doing at that moment.
func Presence(b *bus.Bus, process schemas.Process) bus.Service {
	process.ID, process.PID, process.Started = rand.Text(), os.Getpid(), time.Now()
	process.Host, _ = os.Hostname() // A host with no name is listed without one.
	return bus.Service{Setup: func(ctx context.Context) error {
		return b.Listen(ctx, schemas.RollCallSubject, func(struct{}) {
			process.Slots, process.Busy = b.Activity(schemas.ModelJobs)
			process.Handling = b.Handling()
			b.Signal(ctx, schemas.PresentSubject, schemas.TypePresent, process)
		})
	}}
}

// RollCall returns the processes that answer within the limit, by host and then by age.
func RollCall(ctx context.Context, b *bus.Bus, limit time.Duration) ([]schemas.Process, error) {
	listening, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var mu sync.Mutex
	present := map[string]schemas.Process{}
	err := b.Listen(listening, schemas.PresentSubject, func(process schemas.Process) {
		mu.Lock()
		defer mu.Unlock()
		present[process.ID] = process
	})
	if err != nil {
		return nil, err
	}
	b.Signal(ctx, schemas.RollCallSubject, schemas.TypeRollCall, struct{}{})
	<-listening.Done()

	mu.Lock()
	defer mu.Unlock()
	processes := slices.AppendSeq([]schemas.Process{}, maps.Values(present))
	slices.SortFunc(processes, func(a, b schemas.Process) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), a.Started.Compare(b.Started))
	})
	return processes, context.Cause(ctx)
}
