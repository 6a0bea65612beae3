package app

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"time"

	"fleet/internal/bus"
	"fleet/schemas"
)

// CheckFactions respells a worker's choice of factions. An unknown one may be a slip, or a faction
// that only a repository or the dispatcher's host defines.
func (a *App) CheckFactions() error {
	t, err := a.toolkit()
	if err != nil {
		return err
	}
	chosen := a.Config.Worker.Factions
	for i := range chosen {
		chosen[i] = strings.ToLower(strings.TrimSpace(chosen[i]))
		if !slices.ContainsFunc(t.catalog.All(), func(known schemas.Faction) bool { return known.ID == chosen[i] }) {
			a.Log.Warn("this host defines no such faction, so the worker may never get a job for it", "faction", chosen[i])
		}
	}
	return nil
}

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
