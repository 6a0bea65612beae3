package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"fleet/internal/app"
	"fleet/internal/bus/host"
	"fleet/internal/config"
	"fleet/internal/frontend/httpapi"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [SERVICE…]",
		Short: "Run the services until stopped: " + strings.Join(app.Services, ", "),
	}
	bounds := addSpending(cmd)
	listen := cmd.Flags().String("listen", "", "`HOST:PORT` of the embedded NATS server (default: a loopback port, kept across restarts)")
	httpAddress := cmd.Flags().String("http", "", "`HOST:PORT` of the console and the HTTP interface (default "+httpapi.DefaultAddress+")")
	factions := cmd.Flags().StringSlice("faction", nil, "let the faction worker take only the jobs of the faction `ID`; repeatable")
	logFormat := &choice{allowed: []string{"text", "json"}}
	cmd.Flags().Var(logFormat, "log-format", "how to write the log (default text)")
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
		if len(services) == 0 {
			services = app.Services
		}
		working := slices.Contains(services, app.Worker)
		if len(*factions) > 0 {
			if !working {
				return errors.New("--faction is for the faction-worker service")
			}
			cfg.Worker.Factions = *factions
		}
		if cfg.Server == "" {
			tuneForTheStore()
		}
		a, err := app.Open(ctx, cfg, app.Options{Server: true, Listen: *listen, Dir: ".", Log: serverLog(cmp.Or(logFormat.value, cfg.LogFormat))})
		if err != nil {
			return err
		}
		defer a.Close()
		if working {
			if err := cmp.Or(a.CheckModels(), a.CheckFactions()); err != nil {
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
		if err := a.Announce(url); err != nil {
			return err
		}
		a.Log.Info("ready", "services", strings.Join(services, ","), "http", url)
		<-ctx.Done()
		a.Log.Info("stopping", "drain", cfg.Worker.Drain.String())
		return nil
	}
	return cmd
}

// tuneForTheStore sets up Go's runtime for a process that runs NATS, unless the operator has.
func tuneForTheStore() {
	// A stream that waits for the disk keeps one of the scheduler's slots, and a core would idle meanwhile.
	const syncingStreams = 4
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + syncingStreams)
	}
	// Most of the heap is copies of messages, which die at once.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}

func serverLog(format string) *slog.Logger {
	if format == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, nil))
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
