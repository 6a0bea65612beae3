package main

import (
	"fmt"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

// branchCommands follows a branch with a blocker in each file, from its review to its fixes.
func branchCommands(s *session) {
	model := llmtest.New(blockerInEachFile)
	defer model.Close()
	for _, count := range []int{1, large(500)} {
		user, input := s.author(model, count), blockersIn(count)
		review := []string{"review", "--base", "HEAD^", "--budget", "100000000", "--format", "json"}
		report := decode[schemas.Report](s.once(user, "review", input, review...))
		if len(report.Findings) != count {
			check(fmt.Errorf("the review has %d findings, not %d", len(report.Findings), count))
		}
		for _, line := range []string{"show last", "findings", "findings --all --format json", "fix --dry-run " + report.Findings[0].ID} {
			s.command(user, input, line)
		}
		agent := s.connectAgent(user)
		s.request(agent.usage, "MCP list_findings", input, agent.tool("list_findings", nil))
		check(agent.Close())

		check(user.Write("src/more.js", rig.Code("more", linesEach)))
		s.once(user, "review, after one more file", input, review...)
		fix := []string{"fix", "--review", report.ReviewID}
		for _, issue := range report.Findings {
			fix = append(fix, issue.ID)
		}
		s.once(user, "fix, all of them", input, fix...)
	}
}

func blockersIn(count int) string { return sizeOf(count) + " change, a blocker in each file" }

func setupCommands(s *session) {
	model := llmtest.New(llmtest.Always(rig.Clean))
	defer model.Close()
	for _, count := range []int{1, large(5000)} {
		user, input := s.author(model, count), fmt.Sprintf("%d-file repository", count)
		s.once(user, "init --yes --ci github --hook", input, "init", "--yes", "--ci", "github", "--hook")
		s.command(user, input, "factions")
		s.command(user, input, "doctor")
	}
}
