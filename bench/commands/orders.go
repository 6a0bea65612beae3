package main

import (
	"fmt"

	"fleet/bench/internal/rig"
)

const (
	tools = `tools.disk = { command = ["echo", '{"percent": 95}'], reversibility = "reversible" }
tools.prune = { command = ["true"] }
`
	// order asks for a decision on every run.
	order = `id = "%s"
name = "Disk watch"
objective = "Keep the cache small"
schedule = { type = "cron", config = "0 6 * * *" }
task = { tool = "disk" }
authority = { level = "supervised", allowed_tools = ["disk", "prune"] }
escalation.conditions = [{ when = "output.percent > 90", level = 3, action = "prune" }]
`
)

func standingOrders(s *session) {
	for _, count := range []int{2, max(large(500), 2)} {
		user, input := must(s.rig.NewUser()), fmt.Sprint(count, " orders")
		check(user.Configure(tools))
		add := []string{"orders", "add"}
		for i := range count {
			id := fmt.Sprint("watch-", i)
			check(user.Write(id+".toml", fmt.Sprintf(order, id)))
			add = append(add, id+".toml")
		}
		s.once(user, "orders add", input, add...)
		s.once(user, "orders run", input, "orders", "run", "watch-0")
		s.run(user, "orders", "run", "watch-1")
		for _, line := range []string{"orders list", "orders show watch-0", "orders run --due", "decisions list", "brief", "status"} {
			s.command(user, input, line)
		}
		answerDecisions(s, user, input)
		for _, verb := range []string{"pause", "resume", "remove"} {
			s.once(user, "orders "+verb, input, "orders", verb, "watch-0")
		}
	}
}

func answerDecisions(s *session, user *rig.User, input string) {
	pending := decode[[]struct{ ID string }](s.run(user, "decisions", "list", "--format", "json").Stdout)
	if len(pending) != 2 {
		check(fmt.Errorf("two runs left %d decisions", len(pending)))
	}
	s.once(user, "decisions show", input, "decisions", "show", pending[0].ID)
	s.once(user, "decisions approve", input, "decisions", "approve", pending[0].ID)
	s.once(user, "decisions reject", input, "decisions", "reject", pending[1].ID)
}
