package schemas

import "encoding/json"

// Protocol names the version of the rebuttal packets.
const Protocol = "3s-lan/v1"

// Chief is the name under which the merger writes to nodes.
const Chief = "chief"

// The message types of packets. An envelope has its packet's type, except that a verdict's is "verdict".
const (
	TaskBriefPacket       = "task_brief"
	VerdictPacket         = "local_verdict"
	CritiqueRequestPacket = "critique_request"
	CritiquePacket        = "critique"
	ChiefDecisionPacket   = "chief_decision"
	// NoDecisionPacket says why a task ended without a decision.
	NoDecisionPacket = "no_decision"
)

// Envelope carries a packet over HTTP. With no To it is for everyone.
type Envelope struct {
	// ID is set in an inbox. It changes only when the content does.
	ID      string `json:"id,omitempty"`
	Type    string `json:"type"`
	From    string `json:"from"`
	To      string `json:"to,omitempty"`
	Payload Letter `json:"payload"`
}

// Letter is what an envelope holds.
type Letter struct {
	Subject string          `json:"subject"`
	Body    json.RawMessage `json:"body"`
}

// Header starts every packet.
type Header struct {
	Protocol    string `json:"protocol"`
	MessageType string `json:"message_type"`
	TaskID      string `json:"task_id"`
}

// NewHeader starts a packet of a task.
func NewHeader(messageType, taskID string) Header { return Header{Protocol, messageType, taskID} }

// TaskBrief is the one task that every node gets.
type TaskBrief struct {
	Header
	From        string   `json:"from"`
	Objective   string   `json:"objective"`
	Scope       []string `json:"scope,omitempty"`
	Constraints []string `json:"constraints,omitempty"`
	Context     string   `json:"context,omitempty"`
	// Deadline is when verdicts are due.
	Deadline       string `json:"deadline_utc,omitempty"`
	ExpectedOutput string `json:"expected_output,omitempty"`
	// Nodes lists the machines. With none, any machine may take part.
	Nodes []string `json:"nodes,omitempty"`
	// CritiqueSeconds is how long critiques may take.
	CritiqueSeconds int `json:"critique_seconds,omitempty"`
}

// Verdict is one machine's plan.
type Verdict struct {
	Header
	Machine           string           `json:"machine"`
	Branch            string           `json:"branch,omitempty"`
	Base              string           `json:"base,omitempty"`
	Role              string           `json:"role,omitempty"`
	Phase             any              `json:"phase,omitempty"`
	HeadSurgeon       string           `json:"head_surgeon,omitempty"`
	Timestamp         string           `json:"timestamp,omitempty"`
	Summary           string           `json:"summary"`
	ProposedChanges   []string         `json:"proposed_changes,omitzero"`
	Assumptions       []string         `json:"assumptions,omitzero"`
	Risks             []string         `json:"risks,omitzero"`
	Confidence        float64          `json:"confidence"`
	Evidence          []string         `json:"evidence,omitzero"`
	Dissent           []SurgeonDissent `json:"dissent,omitzero"`
	QuestionsForChief []string         `json:"questions_for_chief,omitzero"`
	FilesTouched      []string         `json:"files_touched,omitzero"`
	TestsRun          int              `json:"tests_run"`
	TestsPassed       int              `json:"tests_passed"`
	RecommendedAction string           `json:"recommended_action,omitempty"`
	// Patch is the change from Base, with its secrets masked.
	Patch string `json:"patch,omitempty"`
	// Measured is set only by Fleet's own nodes. Without it, the files and the tests are claims.
	Measured *Measurement `json:"measured,omitempty"`
	Late     bool         `json:"late,omitempty"`
}

// SurgeonDissent is a disagreement within one machine.
type SurgeonDissent struct {
	Surgeon  string `json:"surgeon"`
	Claim    string `json:"claim"`
	Severity string `json:"severity,omitempty"`
}

// TestResult is how the operator's test command ended.
type TestResult string

// The results. There is none if no command ran.
const (
	TestsPassed TestResult = "passed"
	TestsFailed TestResult = "failed"
)

// Measurement is what a node saw for itself of its coding agent's work.
type Measurement struct {
	OutOfScope []string   `json:"out_of_scope,omitempty"`
	Tests      TestResult `json:"tests,omitempty"`
	// TestOutput is the end of what failing tests printed.
	TestOutput string `json:"test_output,omitempty"`
	// Error says why the work is unfinished, or could not be measured.
	Error string `json:"error,omitempty"`
}

// CritiqueRequest asks one machine to examine another's verdict.
type CritiqueRequest struct {
	Header
	From         string  `json:"from"`
	To           string  `json:"to"`
	Verdict      Verdict `json:"verdict_under_review"`
	Instructions string  `json:"instructions,omitempty"`
}

// The stances of a critique.
const (
	Agree        = "agree"
	PartialAgree = "partial_agree"
	Disagree     = "disagree"
)

// Critique is one machine's word on another's verdict.
type Critique struct {
	Header
	From                 string          `json:"from"`
	Reviewing            string          `json:"reviewing"`
	Stance               string          `json:"stance"`
	Agreements           []string        `json:"agreements,omitzero"`
	Challenges           []CritiquePoint `json:"challenges,omitzero"`
	MissedRisks          []string        `json:"missed_risks,omitzero"`
	AlternativeApproach  string          `json:"alternative_approach,omitempty"`
	ConfidenceAdjustment float64         `json:"confidence_adjustment"`
	Recommendation       string          `json:"recommendation,omitempty"`
	Late                 bool            `json:"late,omitempty"`
}

// CritiquePoint challenges one assumption.
type CritiquePoint struct {
	TargetAssumption string `json:"target_assumption,omitempty"`
	Challenge        string `json:"challenge"`
	Evidence         string `json:"evidence,omitempty"`
	Severity         string `json:"severity,omitempty"`
}

// ChiefDecision ends a rebuttal.
type ChiefDecision struct {
	Header
	From string `json:"from"`
	// Status is decided, waiting or declined. Only a decided one recommends a plan.
	Status               Phase           `json:"status"`
	Timestamp            string          `json:"timestamp"`
	VerdictsReceived     []string        `json:"verdicts_received"`
	LateVerdicts         []string        `json:"late_verdicts,omitempty"`
	CritiquesReceived    int             `json:"critiques_received"`
	RecommendedPlan      RecommendedPlan `json:"recommended_plan"`
	StrongestAlternative Alternative     `json:"strongest_alternative"`
	Risks                []SharedRisk    `json:"risks"`
	UnresolvedDissent    []KeptDissent   `json:"unresolved_dissent"`
	Confidence           float64         `json:"confidence"`
	NextSteps            []string        `json:"next_steps"`
	// Ranking has the best plan first, and Reason says why that one won, or why none did.
	Ranking []RankedPlan `json:"ranking"`
	Reason  string       `json:"reason"`
	Call    *Call        `json:"human_decision,omitempty"`
}

// RecommendedPlan is what to do.
type RecommendedPlan struct {
	Machine       string   `json:"machine,omitempty"`
	Action        string   `json:"action"`
	Branch        string   `json:"branch"`
	Modifications []string `json:"modifications"`
}

// Alternative is the best plan that was not chosen.
type Alternative struct {
	Machine    string `json:"machine"`
	Summary    string `json:"summary"`
	PreserveAs string `json:"preserve_as"`
}

// SharedRisk is a risk, with every machine that raised it.
type SharedRisk struct {
	Risk       string   `json:"risk"`
	FlaggedBy  []string `json:"flagged_by"`
	Mitigation string   `json:"mitigation"`
	// AlsoAs keeps the other wordings, in case they differ in more than words.
	AlsoAs []string `json:"also_as,omitempty"`
}

// KeptDissent is a disagreement that the decision does not settle.
type KeptDissent struct {
	From      string `json:"from"`
	Claim     string `json:"claim"`
	ChiefNote string `json:"chief_note"`
}

// RankedPlan is a verdict as the chief weighed it.
type RankedPlan struct {
	Machine string `json:"machine"`
	// Evidence is a score, and Basis the same in words.
	Evidence int    `json:"evidence"`
	Basis    string `json:"basis"`
	// Confidence is after the critiques.
	Confidence float64 `json:"confidence"`
	// Size counts the files touched and the changes proposed.
	Size      int `json:"size"`
	Critics   int `json:"critics"`
	Opponents int `json:"opponents"`
}

// NoDecision tells the nodes and the sender that a task ended short.
type NoDecision struct {
	Header
	From   string `json:"from"`
	Reason string `json:"reason"`
}
