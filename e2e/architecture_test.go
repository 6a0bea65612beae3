package e2e_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const maxSubjects = 16

// packages maps each of the product's packages to a field of `go list`, such as Imports or Deps.
func packages(t *testing.T, field string) map[string][]string {
	t.Helper()
	watchSources()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, "fleet/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); !under(fields[0], "fleet/bench") {
			listed[fields[0]] = fields[1:]
		}
	}
	return listed
}

func under(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(path+"/", folder+"/") })
}

func TestImportsKeepTheirDirection(t *testing.T) {
	t.Parallel()
	for from, imports := range packages(t, "Imports") {
		for _, to := range imports {
			if service := strings.Split(to, "/"); under(to, "fleet/services") && !under(from, "fleet/internal/app", strings.Join(service[:3], "/")) {
				t.Errorf("%s imports %s: only internal/app wires services", from, to)
			}
			if strings.Contains(to, "watermill") && !under(from, "fleet/internal/bus") {
				t.Errorf("%s imports %s: only internal/bus routes", from, to)
			}
		}
	}
}

func TestRulesReachNoEdge(t *testing.T) {
	t.Parallel()
	rules := []string{"fleet/schemas", "fleet/internal/review", "fleet/internal/deliberation", "fleet/internal/orders", "fleet/internal/job"}
	// These run programs or read files, which is their job.
	adapters := []string{"fleet/internal/review/analyzer", "fleet/internal/review/toolfile", "fleet/internal/orders/action"}
	for from, reached := range packages(t, "Deps") {
		for _, to := range reached {
			if under(from, rules...) && !under(from, adapters...) && under(to, "net/http", "os/exec", "github.com/nats-io") {
				t.Errorf("%s holds rules, but depends on %s", from, to)
			}
		}
	}
}

func TestInternalShowsFewSubjects(t *testing.T) {
	t.Parallel()
	if folders, err := os.ReadDir("../internal"); err != nil || len(folders) > maxSubjects {
		t.Errorf("internal/ has %d folders, and the limit is %d (%v)", len(folders), maxSubjects, err)
	}
}
