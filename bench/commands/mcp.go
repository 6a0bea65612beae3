package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
)

// agent is a coding agent's connection to `fleet mcp`.
type agent struct {
	*mcp.ClientSession
	ctx   context.Context
	usage func() (rig.Usage, error)
}

func (s *session) connectAgent(user *rig.User) agent {
	cmd := exec.CommandContext(s.ctx, user.Binary, "mcp")
	cmd.Dir, cmd.Env = user.Dir, user.Env
	started := time.Now()
	connection := must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(s.ctx, &mcp.CommandTransport{Command: cmd}, nil))
	return agent{connection, s.ctx, func() (rig.Usage, error) { return rig.UsageOf(cmd.Process.Pid, started) }}
}

func (a agent) tool(name string, arguments any) func() {
	return func() {
		if result := must(a.CallTool(a.ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})); result.IsError {
			check(fmt.Errorf("the tool %s failed: %s", name, must(result.Content[0].MarshalJSON())))
		}
	}
}

func mcpTools(s *session) {
	model := llmtest.New(oneFinding)
	defer model.Close()
	for _, count := range []int{1, large(500)} {
		agent := s.connectAgent(s.author(model, count))
		defer agent.Close()
		s.row("mcp, until initialised", "fresh store", must(agent.usage()))
		// A second review would come from the cache.
		s.requests(1, agent.usage, "MCP review", sizeOf(count)+" change", agent.tool("review", map[string]any{"commit": "HEAD"}))
		for _, name := range []string{"get_report", "list_reviews", "list_orders", "list_decisions"} {
			s.request(agent.usage, "MCP "+name, "after that review", agent.tool(name, nil))
		}
	}
}
