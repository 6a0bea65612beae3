package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"fleet/internal/app"
	"fleet/internal/client"
	"fleet/schemas"
)

func listCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List reviews, the latest first", Args: cobra.NoArgs}
	format, limit := addListing(cmd), cmd.Flags().Uint16("limit", 50, "the most reviews to list")
	cmd.RunE = withApp(func(ctx context.Context, a *app.App, _ []string) error {
		list, err := a.Client.List(ctx, int(*limit))
		if err != nil {
			return err
		}
		return format.print(list, func() error {
			if len(list) == 0 {
				say("There are no reviews yet.")
				return nil
			}
			rows := [][]string{{"ID", "STATUS", "OUTCOME", "MODE", "STARTED", "FINDINGS", "MUST-FIX", "TOKENS", "TARGET"}}
			for _, r := range list {
				rows = append(rows, []string{
					r.ReviewID, string(r.Status), strings.ReplaceAll(string(r.Outcome), "_", " "), r.Mode, r.Started.Local().Format(time.DateTime),
					strconv.Itoa(r.Findings), strconv.Itoa(r.MustFix), strconv.Itoa(r.Tokens), r.Target,
				})
			}
			return printTable(rows)
		})
	})
	return cmd
}

func showCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID|last", Short: "Print a review's report, or how far it has come", Args: cobra.ExactArgs(1)}
	output := addReportFormat(cmd)
	cmd.RunE = withApp(func(ctx context.Context, a *app.App, args []string) error {
		id, err := a.Client.Resolve(ctx, a.Project(), args[0])
		if err != nil {
			return err
		}
		report, err := a.Client.Report(ctx, id)
		if err == nil {
			return output.print(report)
		}
		if !errors.Is(err, client.ErrUnfinished) {
			return err
		}
		health, _ := a.Client.Health(ctx) // A requester may not ask, and still gets the progress.
		for _, warning := range health.Warnings {
			say("%s", warning)
		}
		progress, err := a.Client.Progress(ctx, id)
		if err != nil {
			return err
		}
		return printProgress(listing{output.format}, progress)
	})
	return cmd
}

func printProgress(format listing, progress schemas.Progress) error {
	if progress.Status == schemas.Suspended {
		defer say("To go on:\n  fleet resume %s", progress.ReviewID)
	}
	return format.print(progress, func() error {
		rows := [][]string{{progress.ReviewID, string(progress.Status), progress.Target}}
		for _, seat := range progress.Seats {
			rows = append(rows, []string{seat.ID, string(seat.Status), fmt.Sprintf("%d of %d jobs, %d findings %s", seat.Done, seat.Jobs, seat.Findings, seat.Error)})
		}
		return printTable(rows)
	})
}

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resume ID|last", Short: "Go on with a review, running only what has not finished", Args: cobra.ExactArgs(1)}
	bounds, output := addSpending(cmd), addReporting(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		cfg, options, err := bounds.settings()
		if err != nil {
			return err
		}
		a, err := openPipeline(ctx, cfg, true)
		if err != nil {
			return err
		}
		defer a.Close()
		id, err := a.Client.Resolve(ctx, a.Project(), args[0])
		if err != nil {
			return err
		}
		progress, err := a.Client.Resume(ctx, id, options)
		if err != nil {
			return err
		}
		report, err := follow(ctx, a, progress.ReviewID, output)
		if err != nil {
			return err
		}
		postResumed(ctx, a, report)
		return output.verdict(report)
	}
	return cmd
}

func cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel ID", Short: "End a review with what it has so far", Args: cobra.ExactArgs(1),
		RunE: withApp(func(ctx context.Context, a *app.App, args []string) error {
			id, err := a.Client.Resolve(ctx, a.Project(), args[0])
			if err != nil {
				return err
			}
			progress, err := a.Client.Cancel(ctx, id)
			if err == nil {
				fmt.Printf("Review %s has ended: %s.\n", id, progress.Status)
			}
			return err
		}, app.ReviewMerger),
	}
}
