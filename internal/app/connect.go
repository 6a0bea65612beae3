package app

import (
	"context"
	"errors"
	"strings"

	"fleet/internal/bus"
	"fleet/internal/host"
)

func (a *App) connect(ctx context.Context) (err error) {
	options := bus.Options{URL: a.Config.Server, Retention: a.Config.Store.Retention.Duration, Log: a.Log}
	if strings.HasPrefix(options.URL, "http") {
		return errors.New("FLEET_SERVER is the URL of the bus, not of the console: use the NATS_URL that `fleet env` prints")
	}
	if options.URL != "" {
		a.Bus, err = bus.Connect(options)
		return err
	}
	if a.host, err = host.Open(host.Home(a.Config.Home)); err != nil {
		return err
	}
	if a.Server {
		if err := a.host.Serve(ctx, a.Listen); err != nil {
			return err
		}
	}
	options.NATS = a.host.Options()
	if a.Bus, err = bus.Connect(options); err != nil {
		return err
	}
	return a.host.YieldToServers(a.Bus.Conn())
}
