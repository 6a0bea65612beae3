package review_test

import (
	"strings"
	"testing"
	"time"

	"fleet/internal/job/ledger"
	"fleet/internal/review"
	"fleet/schemas"
)

// outcome is how a faction's job on a bundle ends. Those not listed reply with no findings.
type outcome struct {
	seat    string
	bundle  int
	failure string
	notRead []string
}

// threeFactions plans a review of a.go and b.go in one bundle and c.go in another.
func threeFactions() *schemas.Plan {
	plan := &schemas.Plan{
		Quorum: 2, Budget: 1000, Models: map[string][]string{"chief": {"m"}},
		Bundles:  []schemas.PlannedBundle{{Paths: []string{"a.go", "b.go"}}, {Paths: []string{"c.go"}}},
		Coverage: []schemas.Coverage{{Path: "a.go"}, {Path: "b.go"}, {Path: "c.go"}, {Path: "logo.png", Status: schemas.FileSkipped}},
	}
	for _, id := range []string{"chief", "second", "third"} {
		plan.Seats = append(plan.Seats, schemas.Seat{Faction: schemas.Faction{ID: id, Profile: schemas.Profile{Name: id, Mandatory: id == "chief"}}})
	}
	return plan
}

func conclude(outcomes ...outcome) schemas.Report {
	plan := threeFactions()
	r := review.Open(schemas.Admission{ID: "r"}, schemas.SharedLane, time.Time{})
	r.Begin(plan)
	var evidence review.Evidence
	for _, slot := range r.Ledger.InRound(review.Reading) {
		answer := review.Answer{Slot: slot}
		for _, o := range outcomes {
			if o.seat == slot.Seat && o.bundle == slot.Bundle {
				slot.Error, answer.Reply.NotRead = o.failure, o.notRead
			}
		}
		if slot.Status = ledger.Failed; slot.Error == "" {
			slot.Status, evidence.Answers = ledger.Done, append(evidence.Answers, answer)
		}
	}
	return r.Conclude(plan, evidence, time.Time{}).Report
}

func TestQuorumIsCountedForEachFile(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		outcomes []outcome
		status   schemas.Status
		unread   string
	}{
		"all report":              {status: schemas.Complete},
		"one is down":             {outcomes: []outcome{{seat: "second", failure: "down"}}, status: schemas.Incomplete},
		"two, on other bundles":   {outcomes: []outcome{{seat: "second", failure: "down"}, {seat: "third", bundle: 1, failure: "down"}}, status: schemas.Incomplete},
		"two, on one bundle":      {outcomes: []outcome{{seat: "second", failure: "down"}, {seat: "third", failure: "down"}}, status: schemas.Incomplete, unread: "a.go b.go"},
		"the mandatory one":       {outcomes: []outcome{{seat: "chief", failure: "down"}, {seat: "chief", bundle: 1, failure: "down"}}, status: schemas.Failed, unread: "a.go b.go c.go"},
		"a file was passed over":  {outcomes: []outcome{{seat: "chief", notRead: []string{"`./b.go` (too long)"}}}, status: schemas.Incomplete, unread: "b.go"},
		"all was passed over":     {outcomes: []outcome{{seat: "chief", notRead: []string{"all"}}}, status: schemas.Incomplete, unread: "a.go b.go"},
		"others read it":          {outcomes: []outcome{{seat: "third", notRead: []string{"b.go"}}}, status: schemas.Incomplete},
		"it was not theirs to do": {outcomes: []outcome{{seat: "chief", notRead: []string{"logo.png", "c.go"}}}, status: schemas.Complete},
	} {
		report := conclude(c.outcomes...)
		var unread []string
		for _, file := range report.Coverage {
			if file.Unread() {
				unread = append(unread, file.Path)
			}
		}
		if report.Status != c.status || strings.Join(unread, " ") != c.unread || report.Reviewed != (c.unread == "") {
			t.Errorf("%s: %s, with %v unread", name, report.Status, unread)
		}
	}
}

func TestWhatAFactionCouldNotReachIsPassedOn(t *testing.T) {
	t.Parallel()
	report := conclude(outcome{seat: "second", notRead: []string{"vendor/driver.go"}})
	if !report.Reviewed || len(report.Notices) != 1 || !strings.Contains(report.Notices[0], "second did not read: vendor/driver.go") {
		t.Errorf("%q", report.Notices)
	}
}
