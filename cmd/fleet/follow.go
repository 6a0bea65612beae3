package main

import (
	"context"
	"os"
	"time"

	"fleet/internal/app"
	"fleet/internal/export"
	"fleet/internal/render"
	"fleet/schemas"
)

const suspendLimit = 5 * time.Second

// follow shows a review's progress, then prints and saves its report. Ctrl-C suspends the review.
func follow(ctx context.Context, a *app.App, id string, output *reporting) (schemas.Report, error) {
	width, live := terminal(os.Stderr)
	progress := render.NewProgress(os.Stderr, live, width)
	report, err := a.Client.Wait(ctx, id, progress.Update)
	progress.Close()
	if ctx.Err() != nil {
		return report, suspend(ctx, a, id)
	}
	if err != nil {
		say("fleet: %v\nTo go on with the review:\n  fleet resume %s", err, id)
		return report, exitNotReviewed
	}
	if err := output.print(report); err != nil {
		return report, err
	}
	if report.Status == schemas.Rejected {
		say("fleet: %s", report.Error)
		return report, nil
	}
	save(ctx, a, report)
	if report.Status != schemas.Complete && report.Usage.Calls+report.Usage.Replayed > 0 {
		say("To run only what is missing:\n  fleet resume %s", id)
	}
	return report, nil
}

// save waits for this process's briefer. A server's briefer saves on the server, so then it is done here.
func save(ctx context.Context, a *app.App, report schemas.Report) {
	if !a.Private() {
		if _, err := export.Write(a.Root(), report); err != nil {
			say("The report could not be saved as a file: %v", err)
		}
	}
	_ = a.Settle(ctx, schemas.BrieferInbox)
	if path := export.Path(a.Root(), report); exists(path) {
		say("Saved to %s", path)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func suspend(ctx context.Context, a *app.App, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), suspendLimit)
	defer cancel()
	// The review may be so young that the merger has yet to hear of it.
	_, err := a.Client.Suspend(ctx, id)
	for ; err != nil && ctx.Err() == nil; _, err = a.Client.Suspend(ctx, id) {
		time.Sleep(10 * time.Millisecond)
	}
	if err != nil && !a.Private() {
		say("Interrupted, but the server did not confirm that the review has stopped. To end it:\n  fleet cancel %s", id)
		return exitInterrupted
	}
	say("Interrupted. Finished factions are kept. To go on:\n  fleet resume %s", id)
	return exitInterrupted
}
