package schemas

import "time"

// DebateMode is the mode whose factions argue after they have read the target.
const DebateMode = "debate"

// ModeratorSeat draws up a debate's options, and takes no side.
const ModeratorSeat = "moderator"

// The kinds of job in a debate, each named with its input and its reply.
const (
	FrameJob  JobKind = "frame"  // none; Motion
	StanceJob JobKind = "stance" // Motion; Position
)

// Motion is what a debate is about.
type Motion struct {
	Question string   `json:"question,omitempty"`
	Options  []Option `json:"options,omitempty"`
}

// Option is one answer to a motion. Its ID is a letter.
type Option struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
}

// Position is a faction's stance on every option: for one, and against the others.
type Position struct {
	Option     string      `json:"option"`
	Argument   string      `json:"argument"`
	Objections []Objection `json:"objections,omitempty"`
}

// Objection is a reason not to take an option.
type Objection struct {
	Option string `json:"option"`
	Reason string `json:"reason"`
}

// Side is one faction's part in a debate. A position that it never gave is absent.
type Side struct {
	Faction string    `json:"faction"`
	Before  *Position `json:"before,omitempty"`
	After   *Position `json:"after,omitempty"`
}

// Challenge quotes a faction that disagrees with those who chose an option.
type Challenge struct {
	// From is never shown to a faction.
	From string `json:"from"`
	// Against is the option that is challenged, and For the one that the challenger chose.
	Against string `json:"against"`
	For     string `json:"for"`
	Quote   string `json:"quote"`
}

// Resolution is how a debate ended.
type Resolution string

// The ends of a debate.
const (
	Unanimous    Resolution = "unanimous"
	CaptainsCall Resolution = "captains_call"
	// Unresolved: a round did not finish.
	Unresolved Resolution = "unresolved"
)

// Debate is the record of a debate, in its report.
type Debate struct {
	Motion
	Sides      []Side      `json:"positions,omitempty"`
	Challenges []Challenge `json:"challenges,omitempty"`
	Resolution Resolution  `json:"resolution"`
	// Chosen is the option that every faction, or else a person, chose.
	Chosen string `json:"chosen,omitempty"`
	Call   *Call  `json:"decision,omitempty"`
	// Moderator is the cost of drawing up the options.
	Moderator Cost `json:"moderator,omitzero"`
}

// Call is a decision that a debate or a rebuttal left to a person, and the answer once there is one.
type Call struct {
	ID     string         `json:"id"`
	Status DecisionStatus `json:"status"`
	// Option numbers the approved candidate from 1.
	Option    int       `json:"option,omitempty"`
	Note      string    `json:"note,omitempty"`
	DecidedBy string    `json:"decided_by,omitempty"`
	Decided   time.Time `json:"decided,omitzero"`
}

// Pending reports whether there is a call, and it waits for its answer.
func (c *Call) Pending() bool { return c != nil && c.Status == DecisionPending }

// Call returns the decision that the report's debate left to a person, or nil.
func (r Report) Call() *Call {
	if r.Debate == nil {
		return nil
	}
	return r.Debate.Call
}
