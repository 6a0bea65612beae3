package main

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fleet/internal/app"
	"fleet/internal/config"
	"fleet/internal/host"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [SERVICE…]",
		Short: "Run the services until stopped: " + strings.Join(app.Services, ", "),
	}
	bounds := addSpending(cmd)
	listen := cmd.Flags().String("listen", "", "`HOST:PORT` of the embedded NATS server (default: a loopback port, kept across restarts)")
	httpAddress := cmd.Flags().String("http", "", "`HOST:PORT` of the console and the HTTP interface (default "+app.DefaultHTTP+")")
	cmd.RunE = func(cmd *cobra.Command, services []string) error {
		ctx := cmd.Context()
		parts, err := app.PartsOf(services)
		if err != nil {
			return err
		}
		cfg, _, err := bounds.settings()
		if err != nil {
			return err
		}
		a, err := app.Open(ctx, cfg, app.Options{Server: true, Listen: *listen, Dir: ".", Log: slog.New(slog.NewTextHandler(os.Stderr, nil))})
		if err != nil {
			return err
		}
		defer a.Close()
		if len(services) == 0 {
			services = app.Services
		}
		if slices.Contains(services, app.Worker) {
			if err := a.CheckModels(); err != nil {
				return err
			}
		}
		url, err := a.ServeHTTP(ctx, *httpAddress, services)
		if err != nil {
			return err
		}
		if err := a.Start(ctx, parts...); err != nil {
			return err
		}
		if err := a.AnswerRollCalls(ctx, services); err != nil {
			return err
		}
		if err := a.Announce(url); err != nil {
			return err
		}
		a.Log.Info("ready", "services", strings.Join(services, ","), "http", url)
		<-ctx.Done()
		a.Log.Info("stopping")
		return nil
	}
	return cmd
}

func envCommand() *cobra.Command {
	return &cobra.Command{
		Use: "env", Short: "Print export lines for the running server", Args: cobra.NoArgs,
		Example: `  eval "$(fleet env)"`,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := config.Load(os.Getenv)
			if err != nil {
				return err
			}
			server, err := host.Home(cfg.Home).Server()
			if err == nil {
				fmt.Printf("export NATS_URL=%s\nexport FLEET_URL=%s\nexport FLEET_TOKEN=%s\n", shellWord(server.NATS), shellWord(server.HTTP), shellWord(server.HTTPToken))
			}
			return err
		},
	}
}
