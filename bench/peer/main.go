// Peer runs Fleet beside Open Code Review, on the same commits and the same loopback model.
package main

import (
	"context"
	"flag"
	"fmt"
	"time"

	"fleet/bench/internal/rig"
)

var (
	repo    = flag.String("repo", "", "review this `repository` in place of published packages")
	commits = flag.String("commits", "HEAD", "the commits of -repo, with commas between")
	faction = flag.String("faction", "federation", "the faction that also reviews alone")
	runs    = flag.Int("runs", 5, "runs of each one-shot, of which the median counts")
	history = flag.Int("history", 20, "earlier reviews in a used store")
)

func main() { rig.Main(compare) }

func compare(ctx context.Context, r *rig.Rig) error {
	b, err := newBench(ctx, r)
	if err != nil {
		return err
	}
	changes, err := listChanges(ctx, r)
	if err != nil {
		return err
	}
	if err := b.compareStreaming(ctx, changes); err != nil {
		return err
	}
	return b.compareOneShots(ctx, changes)
}

// compareStreaming gives every review a fresh store and a model that streams for a second.
func (b *bench) compareStreaming(ctx context.Context, changes []change) error {
	prompts := rig.NewTable("New prompt bytes: OCR is Open Code Review, and Fleet a standard review by three factions",
		"Commit", "Diff bytes", "Files OCR", "Files Fleet", "Calls OCR", "Calls Fleet", "OCR", "Fleet", "One faction", "Fleet/OCR", "Fleet/one")
	walls := rig.NewTable("Wall time with a model that streams for one second",
		"Commit", "OCR", "Fleet", "Fleet/OCR", "With analyzers", "Analyzers alone", "First call with analyzers")
	var diffBytes int
	var totals [4]review
	addRow := func(name string, size int, of [4]review) {
		peer, fleet, single, analyzed := of[0], of[1], of[2], of[3]
		prompts.Row(name, size, peer.files, fleet.files, peer.calls, fleet.calls, peer.newBytes, fleet.newBytes, single.newBytes,
			rig.Ratio(fleet.newBytes, peer.newBytes), rig.Ratio(fleet.newBytes, single.newBytes))
		walls.Row(name, peer.Wall, fleet.Wall, rig.Ratio(fleet.Wall, peer.Wall), analyzed.Wall, analyzed.analyzers, analyzed.firstCall)
	}
	for _, c := range changes {
		var reviews [4]review
		for i, reviewer := range []reviewer{b.peer(), b.fleet(), b.fleet("--faction", *faction), b.withAnalyzers(b.fleet())} {
			user, err := b.NewUser()
			if err != nil {
				return err
			}
			if reviews[i], err = reviewer.review(ctx, user, c, time.Second); err != nil {
				return err
			}
			totals[i].add(reviews[i])
		}
		diffBytes += c.bytes
		addRow(c.name, c.bytes, reviews)
	}
	addRow("Total", diffBytes, totals)
	prompts.Print()
	walls.Print()
	return nil
}

// compareOneShots times whole commands with a model that answers at once.
func (b *bench) compareOneShots(ctx context.Context, changes []change) error {
	used, err := b.NewUser()
	if err != nil {
		return err
	}
	uncached := b.fleet("--no-cache")
	for i := range *history {
		if _, err := uncached.review(ctx, used, changes[i%len(changes)], 0); err != nil {
			return err
		}
	}
	table := rig.NewTable(fmt.Sprintf("One-shot with a model that answers at once: the median of %d; a used store holds %d reviews or more", *runs, *history),
		"Commit", "OCR", "Fleet, fresh store", "Fleet, used store", "Fresh/OCR", "Used/OCR", "Peak OCR", "Peak Fleet")
	usedUser := func() (*rig.User, error) { return used, nil }
	for _, c := range changes {
		var medians []rig.Usage
		for _, setup := range []struct {
			reviewer
			user func() (*rig.User, error)
		}{{b.peer(), usedUser}, {b.fleet(), b.NewUser}, {uncached, usedUser}} {
			median, err := rig.Repeat(*runs, func() (rig.Usage, error) {
				user, err := setup.user()
				if err != nil {
					return rig.Usage{}, err
				}
				done, err := setup.review(ctx, user, c, 0)
				return done.Usage, err
			})
			if err != nil {
				return err
			}
			medians = append(medians, median)
		}
		peer, fresh, old := medians[0], medians[1], medians[2]
		table.Row(c.name, peer.Wall, fresh.Wall, old.Wall, rig.Ratio(fresh.Wall, peer.Wall), rig.Ratio(old.Wall, peer.Wall),
			rig.Megabytes(peer.Peak), rig.Megabytes(old.Peak))
	}
	table.Print()
	return nil
}
