package factionworker

import (
	"context"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/sync/singleflight"

	"fleet/internal/bus"
	"fleet/schemas"
)

// recentSnapshots is small, as only a large snapshot is worth keeping, and its jobs come together.
const recentSnapshots = 2

// snapshots lets a review's jobs share one decoded snapshot, which none of them may change. Without
// that, time and memory would grow with the square of a change's size.
type snapshots struct {
	bus     *bus.Bus
	recent  *expirable.LRU[schemas.Ref, *schemas.Snapshot]
	loading singleflight.Group
}

func newSnapshots(b *bus.Bus) *snapshots {
	return &snapshots{bus: b, recent: expirable.NewLRU[schemas.Ref, *schemas.Snapshot](recentSnapshots, nil, 0)}
}

func (s *snapshots) get(ctx context.Context, ref schemas.Ref) (*schemas.Snapshot, error) {
	if snap, known := s.recent.Get(ref); known {
		return snap, nil
	}
	loaded, err, _ := s.loading.Do(ref.Digest, func() (any, error) {
		// Other jobs wait for this load, so it outlives the one that began it.
		snap, err := s.bus.Load[*schemas.Snapshot](context.WithoutCancel(ctx), ref)
		if err == nil {
			s.recent.Add(ref, snap)
		}
		return snap, err
	})
	return loaded.(*schemas.Snapshot), err
}
