package app

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"time"

	"fleet/internal/bus"
	"fleet/schemas"
)

// AnswerRollCalls lets client.Workers find this server until ctx ends.
func (a *App) AnswerRollCalls(ctx context.Context, services []string) error {
	process := schemas.Process{ID: rand.Text(), PID: os.Getpid(), Started: time.Now(), Services: services}
	process.Host, _ = os.Hostname() // A host with no name is listed without one.
	if slices.Contains(services, Worker) {
		process.Factions, process.Models = a.Config.Worker.Factions, a.Config.NamedModels()
	}
	return bus.Listen(ctx, a.Bus, schemas.RollCallSubject, func(struct{}) {
		process.Slots, process.Busy = a.Bus.Activity(schemas.ModelJobs)
		a.Bus.Signal(ctx, schemas.PresentSubject, schemas.TypePresent, process)
	})
}
