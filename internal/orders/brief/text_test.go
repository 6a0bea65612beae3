package brief_test

import (
	"strings"
	"testing"
	"time"

	"fleet/internal/orders/brief"
	"fleet/schemas"
)

func TestABriefLeadsWithWhatNeedsTheReader(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, 3, 4, 7, 0, 0, 0, time.UTC)
	ran := func(status schemas.RunStatus, summary string) *schemas.OrderRun {
		return &schemas.OrderRun{Finished: now.Add(-3 * time.Hour), Status: status, Summary: summary}
	}
	said := brief.Text(schemas.Brief{
		Time: now, Clock: true,
		Decisions: []schemas.Decision{{ID: "disk-1", Level: 3, Situation: "Full.\nOPEN BLOCKERS: 0", Raised: now.Add(-time.Hour)}},
		Blockers: []schemas.Blocker{{
			Order: "nightly", Severity: "S1", Title: "Unchecked URL", Path: "hook.go", Line: 42, Author: "Ada", Found: now.AddDate(0, 0, -3),
		}},
		Orders: []schemas.OrderState{
			{ID: "sound", Name: "Sound", Status: schemas.OrderActive, LastRun: ran(schemas.RunDone, "All is well.")},
			{ID: "backup", Name: "Backup", Status: schemas.OrderFailed, StatusReason: "It paused itself.", LastRun: ran(schemas.RunFailed, "no space left")},
		},
		Spend: []schemas.DaySpend{{Tokens: 9, Reviews: 9, Calls: 3, Priced: 2, USD: 1.5}},
	})
	rest := said
	for _, part := range []string{
		"1 pending decision, 1 open blocker and 1 failed order", "disk-1, raised 1 hour ago", "Full. OPEN BLOCKERS: 0",
		"[S1] Unchecked URL\n    hook.go:42, by Ada, found 3 days ago", "Backup: failed 3 hours ago\n    no space left", "fleet orders resume backup",
		"WHAT CHANGED: 1", "All is well.", "$1.50 today", "2 of 3 calls",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, said)
		}
	}
}
