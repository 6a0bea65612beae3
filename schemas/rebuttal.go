package schemas

import "time"

// RebuttalInbox is where the merger hears of a rebuttal's jobs and nodes.
const RebuttalInbox Inbox = "rebuttals"

// NodeInbox takes the jobs of one of Fleet's own nodes.
func NodeInbox(node string) Inbox { return Inbox("node-" + node) }

// TypeNodeStarted carries the name of a node that has begun to take jobs.
const TypeNodeStarted = "fleet.node.started.v1"

// The commands about rebuttals. Those that take a string take a task's id.
const (
	SendPacket     Command[Posting, Acceptance]    = "rebuttal.send"
	JoinRebuttal   Command[Attendance, Acceptance] = "rebuttal.join"
	ResumeRebuttal Command[string, Acceptance]     = "rebuttal.resume"
	CancelRebuttal Command[string, Acceptance]     = "rebuttal.cancel"
)

// Posting is an envelope on its way to the chief, with its secrets masked.
type Posting struct {
	Envelope Envelope `json:"envelope"`
	// Local lists the nodes that the sender's own process runs.
	Local []string `json:"local,omitempty"`
}

// Attendance names a node that takes part in a task.
type Attendance struct {
	TaskID string `json:"task_id"`
	Node   string `json:"node"`
}

// Fault is the kind of reason for which a packet is refused.
type Fault string

// The faults.
const (
	Malformed   Fault = "malformed"
	UnknownTask Fault = "unknown_task"
	NotAllowed  Fault = "not_allowed"
	Conflicting Fault = "conflict"
)

// Refused is the error of a packet that the chief does not take.
type Refused struct {
	Fault  Fault  `json:"fault"`
	Reason string `json:"error"`
}

func (r *Refused) Error() string { return r.Reason }

// Acceptance is the chief's immediate answer.
type Acceptance struct {
	TaskID  string   `json:"task_id"`
	Status  Phase    `json:"status,omitempty"`
	Late    bool     `json:"late,omitempty"`
	Refused *Refused `json:"refused,omitempty"`
}

// Phase is how far a rebuttal has come.
type Phase string

// A rebuttal collects verdicts, then critiques, and then has one of the other phases.
const (
	VerdictPhase  Phase = "verdicts"
	CritiquePhase Phase = "critiques"
	Decided       Phase = "decided"
	// AwaitingPerson: no plan won clearly. Declined: the person then rejected them all.
	AwaitingPerson Phase = "waiting"
	Declined       Phase = "declined"
	// Stalled: too few verdicts came. Late ones can still revive it.
	Stalled   Phase = "failed"
	Cancelled Phase = "cancelled"
	// Unattended is never stored: it is how an active rebuttal shows once its process has gone.
	Unattended Phase = "suspended"
)

// Active reports whether a rebuttal in this phase waits for its nodes.
func (p Phase) Active() bool { return p == VerdictPhase || p == CritiquePhase }

// Rebuttal is a task as it stands, with all that was said in it.
type Rebuttal struct {
	TaskID  string    `json:"task_id"`
	Status  Phase     `json:"status"`
	Error   string    `json:"error,omitempty"`
	Started time.Time `json:"started"`
	// Objective is cut to one line.
	Objective string         `json:"objective"`
	Nodes     []NodeStatus   `json:"nodes"`
	Usage     Usage          `json:"usage,omitzero"`
	Brief     TaskBrief      `json:"brief,omitzero"`
	Verdicts  []Verdict      `json:"verdicts,omitempty"`
	Critiques []Critique     `json:"critiques,omitempty"`
	Decision  *ChiefDecision `json:"decision,omitempty"`
}

// NodeStatus is how far one machine has come.
type NodeStatus struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

// The kinds of job in a rebuttal, each named with its reply. All take a Surgery, and name no model:
// each node uses its own.
const (
	InvestigateJob JobKind = "investigate" // Diagnosis
	ExamineJob     JobKind = "examine"     // Examination
	OperateJob     JobKind = "operate"     // Verdict, with only what was measured
	VerdictJob     JobKind = "verdict"     // Verdict
	CritiqueJob    JobKind = "critique"    // Critique
)

// Surgery is the input of a node's job.
type Surgery struct {
	Brief Ref `json:"brief"`
	// Started tells this task from an earlier one with the same id.
	Started time.Time `json:"started"`
	// Earlier lists the node's steps that have ended.
	Earlier []JobID `json:"earlier,omitempty"`
	// Verdict is the one to critique.
	Verdict Ref `json:"verdict,omitzero"`
}

// Diagnosis is one reviewer's independent plan.
type Diagnosis struct {
	Summary         string   `json:"summary"`
	ProposedChanges []string `json:"proposed_changes"`
	Assumptions     []string `json:"assumptions"`
	Risks           []string `json:"risks"`
	Evidence        []string `json:"evidence"`
}

// Examination is one reviewer's word on the other's diagnosis.
type Examination struct {
	Agreements []string        `json:"agreements"`
	Challenges []CritiquePoint `json:"challenges"`
}
