package schemas

import (
	"encoding/json"
	"slices"
	"time"
)

// The event types of a review, each named with the data that it carries.
const (
	TypeReviewRequest   = "fleet.review.request.v1"   // Request
	TypeReviewSubmitted = "fleet.review.submitted.v1" // Submission
	TypeReviewAdmitted  = "fleet.review.admitted.v1"  // Admission
	TypeReviewProgress  = "fleet.review.progress.v1"  // Progress
	TypeReviewResult    = "fleet.review.result.v1"    // Report
	TypeReviewFinished  = "fleet.review.finished.v1"  // ReviewFinished
)

// The commands about reviews. Those that take a string take a review's id.
const (
	EstimateReview Command[Submission, Estimate] = "review.estimate"
	SuspendReview  Command[string, Progress]     = "review.suspend"
	CancelReview   Command[string, Progress]     = "review.cancel"
	ResumeReview   Command[Resumption, Progress] = "review.resume"
	// PingMerger tells whether a lane still has a process behind it.
	PingMerger Command[struct{}, struct{}] = "review.ping"
)

// Options say how to review. The server's effort, budget and timeout are ceilings.
type Options struct {
	Mode     string   `json:"mode,omitempty"`
	Factions []string `json:"factions,omitempty"`
	Effort   string   `json:"effort,omitempty"`
	// Confirm answers the question that full and debate modes ask first.
	Confirm bool `json:"confirm,omitempty"`
	// Models maps a faction, or "" for all, to a model that the operator configured.
	Models    map[string]string `json:"models,omitempty"`
	Budget    int               `json:"budget,omitempty"`
	TimeoutMS int64             `json:"timeout_ms,omitempty"`
	NoVerify  bool              `json:"no_verify,omitempty"`
	NoCache   bool              `json:"no_cache,omitempty"`
}

// Request asks for a review over the bus. One of Topic, Diff, Files and Repository is enough.
type Request struct {
	ID    string        `json:"id,omitempty"`
	Topic string        `json:"topic,omitempty"`
	Diff  string        `json:"diff,omitempty"`
	Files []RequestFile `json:"files,omitempty"`
	// Repository is a name in the server's config. It goes with one of Base, Commit and PullRequest.
	Repository string `json:"repository,omitempty"`
	// Base selects what Head has changed since their merge base. The default Head is HEAD.
	Base        string `json:"base,omitempty"`
	Head        string `json:"head,omitempty"`
	Commit      string `json:"commit,omitempty"`
	PullRequest int    `json:"pull_request,omitempty"`
	Options
}

// RequestFile is a file sent in a request.
type RequestFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Submission asks for a review of a snapshot that is already in the store.
type Submission struct {
	ID       string `json:"id"`
	Snapshot Ref    `json:"snapshot"`
	Options
	// Notify lists further inboxes that get ReviewFinished.
	Notify []Inbox `json:"notify,omitempty"`
	// History is the branch's open findings, when they are kept outside the store.
	History json.RawMessage `json:"history,omitempty"`
}

// Admission is the dispatcher's answer to a request: a plan, or the reason that there is none.
type Admission struct {
	ID string `json:"id"`
	// Digest tells a repeated request from another one with the same id.
	Digest    string  `json:"digest"`
	Plan      Ref     `json:"plan,omitzero"`
	Rejection string  `json:"rejection,omitempty"`
	Mode      string  `json:"mode,omitempty"`
	Notify    []Inbox `json:"notify,omitempty"`
}

// The seats that are not factions.
const (
	AnalyzersSeat = "analyzers"
	VerifierSeat  = "verifier"
)

// Plan is all that was decided about a review before any token is spent. It never changes.
type Plan struct {
	Format   int    `json:"format"`
	Mode     string `json:"mode"`
	Target   string `json:"target"`
	Topic    string `json:"topic,omitempty"`
	Origin   Origin `json:"origin,omitzero"`
	Snapshot Ref    `json:"snapshot"`
	Seats    []Seat `json:"seats"`
	Quorum   int    `json:"quorum"`
	// Models lists each seat's model and then its fallbacks. It is empty for analyzers alone.
	Models  map[string][]string `json:"models,omitempty"`
	Bundles []PlannedBundle     `json:"bundles,omitempty"`
	// Coverage lists every file, with a status already for those that no reviewer will get.
	Coverage []Coverage `json:"coverage,omitempty"`
	// Notices come from the snapshot, for the top of the report.
	Notices []string `json:"notices,omitempty"`
	// Secrets holds the findings that are Certain: those of the secrets scan, and any on broken settings.
	Secrets []Finding `json:"secrets,omitempty"`
	Analyze bool      `json:"analyze,omitempty"`
	Verify  bool      `json:"verify,omitempty"`
	NoCache bool      `json:"no_cache,omitempty"`
	// BundleBytes is the most material that fits one prompt.
	BundleBytes int             `json:"bundle_bytes,omitempty"`
	Budget      int             `json:"budget"`
	Timeout     time.Duration   `json:"timeout_ns"`
	History     json.RawMessage `json:"history,omitempty"`
	// Recalled lists the files outside the target that open issues and dismissals are about.
	Recalled []string `json:"recalled,omitempty"`
	// Reading is what the branch remembers of this review if it is complete.
	Reading Reading `json:"reading,omitzero"`
}

// Seat returns the seat of one of the plan's factions.
func (p *Plan) Seat(id string) *Seat {
	return &p.Seats[slices.IndexFunc(p.Seats, func(seat Seat) bool { return seat.Faction.ID == id })]
}

// Reading records which files a review has read, so that the next one can leave them out.
type Reading struct {
	// Terms digests the models, factions and rules. On other terms, everything is read again.
	Terms string `json:"terms"`
	// Fresh digests each file that the review reads itself, and Reused each that an earlier one read.
	Fresh  []string `json:"fresh,omitempty"`
	Reused []string `json:"reused,omitempty"`
}

// PlanFormat is the format version of a stored Plan, and of the content that it refers to.
const PlanFormat = 1

// Seat is a faction's place in a review.
type Seat struct {
	Faction Faction `json:"faction"`
	// Context is extra text for the faction's brief, such as what the repository has learnt.
	Context string `json:"context,omitempty"`
	// Tokens is what one call needs beyond its bundle: the system text, the brief and the reply.
	Tokens int `json:"tokens,omitempty"`
}

// PlannedBundle is a stored Bundle.
type PlannedBundle struct {
	Ref    Ref      `json:"ref"`
	Paths  []string `json:"paths,omitempty"`
	Tokens int      `json:"tokens"`
	// Absent lists the factions that don't read the bundle. Quorum, if set, then replaces the plan's.
	Absent []string `json:"absent,omitempty"`
	Quorum int      `json:"quorum,omitempty"`
}

// Estimate is a plan in brief, for a person who has yet to agree to it.
type Estimate struct {
	Mode     string              `json:"mode"`
	Target   string              `json:"target"`
	Factions []string            `json:"factions"`
	Models   map[string][]string `json:"models,omitempty"`
	Quorum   int                 `json:"quorum"`
	Bundles  [][]string          `json:"bundles"`
	Skipped  []Coverage          `json:"skipped,omitempty"`
	// Calls and Tokens assume that no reply is cached and no tool is used.
	Calls  int `json:"calls"`
	Tokens int `json:"estimated_tokens"`
	Budget int `json:"budget"`
	// USD is what those tokens cost in dollars, if the operator has set a price for every faction's model.
	USD float64 `json:"estimated_cost_usd,omitempty"`
	// Confirm is set when the mode asks before it starts.
	Confirm bool `json:"confirm,omitempty"`
}

// Resumption asks for a review to go on in the caller's lane.
type Resumption struct {
	ID string `json:"id"`
	// NextID names the linked review that starts if this one has already ended short.
	NextID string `json:"next_id"`
	Options
}

// ReviewFinished says that a review's result is stored.
type ReviewFinished struct {
	ReviewID string `json:"review_id"`
}

// Submit is the event that starts a review in the lane.
func (l Lane) Submit(submission Submission) Event {
	return l.Event(DispatcherInbox, TypeReviewSubmitted, submission.ID, submission.Snapshot.Digest, submission)
}
