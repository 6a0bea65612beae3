package main

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

// storeCommands runs with no server, so each command opens the store by itself.
func storeCommands(s *session) {
	model := llmtest.New(oneFinding)
	defer model.Close()
	for _, count := range []int{1, large(2000)} {
		user, input := s.author(model, 1), fmt.Sprintf("%d-review store", count)
		s.fill(user, count-1)
		report := decode[schemas.Report](s.run(user, "review", "--commit", "HEAD", "--format", "json").Stdout)
		if len(report.Findings) == 0 {
			check(fmt.Errorf("review %s has no finding to dismiss", report.ReviewID))
		}
		for _, line := range []string{"list", "show last", "resume last", "rules", "dead-letters list"} {
			s.command(user, input, line)
		}
		s.once(user, "dismiss", input, "dismiss", report.Findings[0].ID, "--reason", "Callers pass a list")
		s.command(user, input, "dismiss --list")
		s.command(user, input, "review --no-cache --commit HEAD")

		backup := filepath.Join(user.Home, "backup")
		s.once(user, "backup", input, "backup", backup)
		s.once(must(s.rig.NewUser()), "restore", input, "restore", backup)
		s.once(user, "salvage", input, "salvage", filepath.Join(user.Home, "salvaged"))
	}
}

// fill leaves finished reviews in the user's store.
func (s *session) fill(user *rig.User, reviews int) {
	server := must(user.Serve(s.ctx))
	defer server.Stop()
	requester := must(server.Connect())
	defer requester.Close()
	var requests errgroup.Group
	requests.SetLimit(32)
	for i := range reviews {
		id := fmt.Sprint("r", i)
		requests.Go(func() error { return requester.Review(s.ctx, id, files(id, 1, linesEach)) })
	}
	check(requests.Wait())
}
