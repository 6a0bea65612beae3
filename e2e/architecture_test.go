package e2e_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// pure lists the packages of rules, which may not import an edge.
var pure = []string{
	"schemas", "internal/anchor", "internal/assess", "internal/bundle", "internal/contract", "internal/corroborate",
	"internal/history", "internal/plan", "internal/prompt", "internal/reply", "internal/review", "internal/round",
	"internal/debate", "internal/deliberation", "internal/rebuttal", "internal/surgery", "internal/pushes", "internal/order",
	"internal/schedule", "internal/condition", "internal/escalation", "internal/decision", "internal/supervisor", "internal/brief",
}

func TestImportsKeepTheirDirection(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "fleet/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		from := strings.TrimPrefix(fields[0], "fleet/")
		for _, to := range fields[1:] {
			edge := strings.Contains(to, "nats") || slices.Contains([]string{"net/http", "os/exec", "fleet/internal/bus", "fleet/internal/model"}, to)
			switch {
			case strings.HasPrefix(from, "bench"):
			case strings.HasPrefix(to, "fleet/services/") && from != "internal/app":
				t.Errorf("%s imports %s: only internal/app wires services", from, to)
			case strings.Contains(to, "watermill") && from != "internal/bus":
				t.Errorf("%s imports %s: only internal/bus routes", from, to)
			case edge && slices.Contains(pure, from):
				t.Errorf("%s imports %s, and must stay pure", from, to)
			}
		}
	}
}
