package history_test

import (
	"strings"
	"testing"
	"time"

	"fleet/internal/review/history"
)

func TestADismissalsDateMayBeQuotedButNotAmbiguous(t *testing.T) {
	parse := func(date string) ([]history.Dismissal, error) {
		return history.ParseDismissals("[[dismissed]]\nfinding = 'A fault'\nreason = 'It is meant'\nat = " + date)
	}
	for _, date := range []string{`2026-03-04`, `2026-03-04T10:00:00Z`, `"2026-03-04"`, `"2026-3-4"`, `"2026/03/04"`, `"2026-03-04 10:00:00"`, `"2026-03-04T10:00:00+02:00"`} {
		if got, err := parse(date); err != nil || got[0].At.Format(time.DateOnly) != "2026-03-04" {
			t.Errorf("%s: %+v, error %v", date, got, err)
		}
	}
	for _, date := range []string{`"03/04/2026"`, `20260304`} {
		if _, err := parse(date); err == nil || !strings.Contains(err.Error(), "put the year first") {
			t.Errorf("%s: error %v", date, err)
		}
	}
}
