package order

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"fleet/internal/job/ledger"
	"fleet/internal/orders/condition"
	"fleet/internal/text"
	"fleet/schemas"
)

const (
	// maxSightings bounds the blockers whose author and age an order keeps. Any others are listed without.
	maxSightings  = 300
	maxTitleRunes = 160
)

// Sighting is what an order knows of a blocker that its branch's memory does not.
type Sighting struct {
	ReviewID string    `json:"review_id"`
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	Author   string    `json:"author,omitempty"`
	Found    time.Time `json:"found"`
	// Dismissed is set while reports list the blocker as dismissed. The branch's memory keeps those too.
	Dismissed bool `json:"dismissed,omitempty"`
}

// Blame is the last step of a review's run: a job that finds the authors of its new blockers.
type Blame struct {
	Fingerprints []string        `json:"fingerprints"`
	Places       []schemas.Place `json:"places"`
	// Status and Summary are how the run ends, whatever becomes of the job.
	Status  schemas.RunStatus `json:"status"`
	Summary string            `json:"summary"`
}

// Origin is the branch whose memory an order's reviews share.
func Origin(o schemas.Order) schemas.Origin {
	return schemas.Origin{Repository: o.Task.Review, Branch: cmp.Or(o.Task.Branch, "HEAD")}
}

// Reviewing reports whether the run waits for its review.
func (r *Record) Reviewing() bool {
	return r.Run != nil && r.Run.Status == "" && r.Run.ReviewID != "" && r.Run.Blame == nil
}

func (r *Record) submit(snapshot schemas.Ref) []schemas.Event {
	run := r.Run
	run.ReviewID = run.Ledger.Run.ID
	return []schemas.Event{run.Ledger.Lane.Submit(schemas.Submission{
		ID: run.ReviewID, Snapshot: snapshot, Notify: []schemas.Inbox{schemas.OrdersInbox},
		Mode: r.Task.Mode, Budget: r.Task.Budget, Confirm: true,
	})}
}

// Reviewed records the report of the run's review. Open lists the blockers in the branch's memory.
// Unless every faction read every file, the run fails, and the next one reads the same commits again.
func (r *Record) Reviewed(report schemas.Report, open []schemas.Blocker, m Moment) []schemas.Event {
	output, summary := condition.OfReview(report)
	r.Run.Usage = report.Usage
	if report.Status == schemas.Rejected && len(report.Coverage) > 0 {
		return r.conclude(schemas.RunUnchanged, fmt.Sprintf("Nothing to read in %s: reviews leave out every file that changed.", report.Target), m)
	}
	r.Run.Output = output
	blame := r.sight(report, open, m.Now)
	blame.Status, blame.Summary = schemas.RunFailed, summary
	if condition.Unread(report) == "" {
		blame.Status, r.Run.Confidence = schemas.RunDone, &report.Confidence
	}
	earlier := slices.DeleteFunc(r.Blockers(open), func(b schemas.Blocker) bool { return b.ReviewID == report.ReviewID })
	if len(earlier) > 0 {
		blame.Summary += fmt.Sprintf(" Still open from earlier commits: %s.", count(len(earlier), "blocker"))
	}
	if len(blame.Places) == 0 {
		return r.conclude(blame.Status, blame.Summary, m)
	}
	r.Run.Blame = &blame
	r.Run.Ledger.Add(ledger.Slot{Round: "blame", Seat: RunKind})
	return r.Proceed(m)
}

// sight notes a report's blockers, forgets those that have closed, and returns the ones with no author yet.
func (r *Record) sight(report schemas.Report, open []schemas.Blocker, now time.Time) (blame Blame) {
	kept := map[string]Sighting{}
	for _, blocker := range open {
		if sighting, known := r.Sightings[blocker.Fingerprint]; known {
			kept[blocker.Fingerprint] = sighting
		}
	}
	for i, issue := range slices.Concat(report.Findings, report.Dismissed) {
		sighting, known := kept[issue.Fingerprint]
		if !issue.MustFix() || !known && len(kept) >= maxSightings {
			continue
		}
		sighting.ReviewID, sighting.ID, sighting.Title = report.ReviewID, issue.ID, text.Line(issue.Headline(), maxTitleRunes)
		sighting.Found, sighting.Dismissed = cmp.Or(sighting.Found, now), i >= len(report.Findings)
		kept[issue.Fingerprint] = sighting
		if sighting.Author == "" && !sighting.Dismissed && issue.Path != "" {
			place := schemas.Place{Path: issue.Path, Line: issue.Line}
			if issue.Anchor == schemas.AnchoredRemoved {
				place.Line = 0 // The line is gone, so its author is whoever last changed the file.
			}
			blame.Fingerprints, blame.Places = append(blame.Fingerprints, issue.Fingerprint), append(blame.Places, place)
		}
	}
	r.Sightings = kept
	return blame
}

// blamed ends a review's run. There are no authors if the job failed.
func (r *Record) blamed(authors []string, m Moment) []schemas.Event {
	blame := r.Run.Blame
	for i, author := range authors[:min(len(authors), len(blame.Fingerprints))] {
		sighting := r.Sightings[blame.Fingerprints[i]]
		sighting.Author = text.Line(author, maxTitleRunes)
		r.Sightings[blame.Fingerprints[i]] = sighting
	}
	return r.conclude(blame.Status, blame.Summary, m)
}

// Blockers adds what the order knows to the blockers in its branch's memory, and drops the dismissed ones.
func (r *Record) Blockers(open []schemas.Blocker) []schemas.Blocker {
	var blockers []schemas.Blocker
	for _, blocker := range open {
		sighting := r.Sightings[blocker.Fingerprint]
		if sighting.Dismissed {
			continue
		}
		blocker.Order, blocker.ReviewID, blocker.ID = r.ID, sighting.ReviewID, sighting.ID
		blocker.Title = cmp.Or(sighting.Title, text.Line(blocker.Title, maxTitleRunes))
		blocker.Author, blocker.Found = sighting.Author, sighting.Found
		blockers = append(blockers, blocker)
	}
	return blockers
}

// missed keeps the commits of a review that failed in line for the next run.
func (r *Record) missed() {
	if r.Task.Review == "" || r.Run.Seen.To == "" {
		return
	}
	r.Unread = r.Run.Seen
	// An order that has seen nothing starts at the latest commit, which would skip these.
	r.Seen.To = cmp.Or(r.Seen.To, r.Run.Seen.From)
}

// skipTo moves the order past unread commits, unless a later run has read them after all.
func (r *Record) skipTo(commit string) {
	if r.Unread.To != "" {
		r.Seen, r.Unread, r.Failures = schemas.Commits{To: commit}, schemas.Commits{}, 0
	}
}
