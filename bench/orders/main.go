// Command orders measures a server that holds 1,000 standing orders: what it takes when idle, and
// how soon a level 4 alert leaves after its result.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"fleet/bench/internal/rig"
)

const (
	orders = 1000
	alerts = 20
	// startUp lets the server look at each order once, which is not idleness.
	startUp = 10 * time.Second
	idleFor = 30 * time.Second
)

// The tool's last act is to touch a file, whose time is then that of the result.
const settings = `
[tools.probe]
command = ["sh", "-c", "echo '{\"percent\": 99}'; touch ~/result"]
reversibility = "reversible"

[notify.pager]
type = "webhook"
secret_env = "PAGER_SECRET"
url = %q
no_briefs = true
`

const order = `id = "watch-%d"
objective = "Watch a disk"
schedule = {type = "interval", config = "%d minutes"}
task.tool = "probe"
escalation.conditions = [{when = "output.percent > 90", level = 4}]
`

func main() { rig.Main(measure) }

func measure(ctx context.Context, r *rig.Rig) error {
	arrivals := make(chan time.Time, alerts)
	pager := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrivals <- time.Now() }))
	defer pager.Close()
	user, err := r.NewUser()
	if err != nil {
		return err
	}
	user = user.With("PAGER_SECRET=benchmark")
	if err := errors.Join(user.Configure(fmt.Sprintf(settings, pager.URL)), addOrders(ctx, user)); err != nil {
		return err
	}
	server, err := user.Serve(ctx)
	if err != nil {
		return err
	}
	defer server.Stop()
	before, errBefore := usageAfter(ctx, server, startUp)
	after, errAfter := usageAfter(ctx, server, idleFor)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return err
	}

	delays := make([]time.Duration, alerts)
	for i := range delays {
		if delays[i], err = alertDelay(ctx, user.With("FLEET_SERVER="+server.NATS), i, arrivals); err != nil {
			return err
		}
	}
	table := rig.NewTable(fmt.Sprintf("A server with %d standing orders", orders), "Measure", "Figure", "Target")
	table.Row("Idle, % of one core", 100*rig.Ratio(after.CPU-before.CPU, after.Wall-before.Wall), "under 1")
	table.Row("Peak memory", rig.Megabytes(after.Peak), "")
	table.Row("Result to level 4 alert, median", rig.Percentile(delays, 50), "")
	table.Row(fmt.Sprintf("Result to level 4 alert, worst of %d", alerts), rig.Percentile(delays, 100), "under 1s")
	table.Print()
	return nil
}

func addOrders(ctx context.Context, user *rig.User) error {
	args := []string{"orders", "add"}
	for i := range orders {
		name := fmt.Sprintf("%d.toml", i)
		if err := user.Write(name, fmt.Sprintf(order, i, 60+i)); err != nil {
			return err
		}
		args = append(args, name)
	}
	_, err := user.Fleet(ctx, args...)
	return err
}

func usageAfter(ctx context.Context, server *rig.Server, wait time.Duration) (rig.Usage, error) {
	select {
	case <-time.After(wait):
		return server.Usage()
	case <-ctx.Done():
		return rig.Usage{}, ctx.Err()
	}
}

func alertDelay(ctx context.Context, user *rig.User, n int, arrivals <-chan time.Time) (time.Duration, error) {
	if _, err := user.Exec(ctx, rig.Command{Args: []string{"orders", "run", fmt.Sprint("watch-", n)}, Exits: []int{4}}); err != nil {
		return 0, err
	}
	result, err := os.Stat(filepath.Join(user.Home, "result"))
	if err != nil {
		return 0, err
	}
	select {
	case arrived := <-arrivals:
		return arrived.Sub(result.ModTime()), nil
	case <-time.After(30 * time.Second):
		return 0, errors.New("no alert came")
	}
}
