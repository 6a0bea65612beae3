package rebuttal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"fleet/schemas"
)

// Step is one change of a record: what the chief brings to it, and what the chief must store with it.
type Step struct {
	Terms
	Now time.Time
	// Content has the packets that the record has come to refer to.
	Content []any
}

func (s *Step) refer(packet any) schemas.Ref {
	s.Content = append(s.Content, packet)
	return schemas.RefOf(schemas.Inline(packet).Inline)
}

// Reception is what the chief found out when a brief came.
type Reception struct {
	// IDUsed is set if the task's id has a decision, which outlives the record of an earlier task.
	IDUsed bool
	// Known lists Fleet's own nodes, and Running those of them that are there now.
	Known, Running []string
}

// TakeBrief opens a task. One that lists no nodes may also be sent to each machine in turn.
func (r *Record) TakeBrief(packet Packet, found Reception, step *Step) (err error) {
	brief := *packet.Brief
	digest := fmt.Sprintf("%.16x", sha256.Sum256(schemas.Inline(brief).Inline))
	if r.ID == "" {
		if *r, err = Open(&brief, step.Terms, step.Now); err != nil {
			return err
		}
		if found.IDUsed {
			return Refuse(schemas.Conflicting, "the task_id %s was that of an earlier task, whose decision is kept: choose another", r.ID)
		}
		r.Digest, r.Brief = digest, step.refer(brief)
	}
	if r.Digest != digest {
		return Refuse(schemas.Conflicting, "the task_id %s already belongs to a different brief", r.ID)
	}
	if err := r.CheckLane(step.Lane); err != nil {
		return err
	}
	if packet.To != "" && packet.To != schemas.Chief {
		if _, err := r.Join(packet.To); err != nil {
			return err
		}
	}
	for _, node := range found.Known {
		// A node that is named gets its jobs whenever it comes back. Any other must be running now.
		if r.Node(node) != nil || slices.Contains(found.Running, node) && (packet.To == "" || step.Lane != schemas.SharedLane) {
			r.Enlist(node)
		}
	}
	return nil
}

// Take keeps a verdict, a critique or a request for one from outside, and reports whether it is late.
func (r *Record) Take(packet Packet, step *Step) (late bool, err error) {
	if r.Phase == schemas.Cancelled {
		return false, Refuse(schemas.Conflicting, "task %s was cancelled", r.ID)
	}
	if err := r.CheckLane(step.Lane); err != nil {
		return false, err
	}
	return r.take(packet, step)
}

func (r *Record) take(packet Packet, step *Step) (late bool, err error) {
	switch {
	case packet.Verdict != nil:
		return r.TakeVerdict(packet.Verdict.Machine, step.refer(packet.Verdict), step.Now)
	case packet.Critique != nil:
		return r.TakeCritique(packet.Critique.From, packet.Critique.Reviewing, step.refer(packet.Critique))
	case packet.Request != nil:
		return false, r.Relay(packet.Request.To, step.refer(packet.Request))
	}
	return false, nil
}

// CheckLane keeps one lane's packets and nodes out of another's rebuttal.
func (r *Record) CheckLane(lane schemas.Lane) error {
	if r.Ledger.Lane != lane {
		return Refuse(schemas.Conflicting, "task %s belongs to another command or server", r.ID)
	}
	return nil
}

// Ending is how a job ended, and the packet that it made, if any.
type Ending struct {
	Receipt schemas.Receipt
	Packet  Packet
}

// Finish records the end of a job, and takes its packet unless that has been superseded.
func (r *Record) Finish(ending Ending, step *Step) error {
	done := len(r.Ledger.Finished())
	r.Ledger.Finish(ending.Receipt)
	if len(r.Ledger.Finished()) == done || !r.Current(ending.Receipt.Job) {
		return nil
	}
	_, err := r.take(ending.Packet, step)
	if _, superseded := errors.AsType[*schemas.Refused](err); superseded {
		return nil
	}
	return err
}

// Resumption is what the chief found out about a rebuttal just before resuming it.
type Resumption struct {
	// Task is set if the rebuttal has its decision.
	Task schemas.Rebuttal
	// Abandoned is the rebuttal's lane, if no merger serves it.
	Abandoned schemas.Lane
	// Unreported has the jobs that ended after that lane's merger had gone.
	Unreported []Ending
}

// Resume goes on with a rebuttal whose command has ended, or that ended short.
func (r *Record) Resume(found Resumption, step *Step) ([]schemas.Event, error) {
	switch lane := r.Ledger.Lane; {
	case r.concluded():
		// The command that ran it may have been killed before its escalator heard of the call.
		return r.Refer(step.Lane, found.Task), nil
	case r.Phase.Active() && lane == step.Lane:
		return nil, nil
	case lane == schemas.SharedLane && lane != step.Lane:
		return nil, Refuse(schemas.Conflicting, "task %s belongs to a server, which goes on with it by itself: start `fleet serve`, or set FLEET_SERVER", r.ID)
	case step.Lane == schemas.SharedLane && lane != step.Lane:
		return nil, Refuse(schemas.Conflicting, "task %s ran on local nodes: resume it without FLEET_SERVER", r.ID)
	case r.Phase.Active() && lane != found.Abandoned:
		return nil, Refuse(schemas.Conflicting, "task %s is still running in another command", r.ID)
	}
	for _, ending := range found.Unreported {
		if err := r.Finish(ending, step); err != nil {
			return nil, err
		}
	}
	return []schemas.Event{r.Adopt(step.Terms, step.Now)}, nil
}

// Proceed sends out the jobs whose turn has come, or decides. For that it needs the task with its
// packets: given nil, it reports that it lacks them.
func (r *Record) Proceed(task *schemas.Rebuttal, step *Step) (events []schemas.Event, lacksTask bool) {
	was := r.Phase
	if !r.Advance(step.Now) {
		return append(r.Issue(step.Now), r.Ended(was)...), false
	}
	if task == nil {
		return nil, true
	}
	decided := *task
	decided.Decision = new(Decide(*task, step.Now))
	events = append(r.Refer(r.Ledger.Lane, decided), r.Conclude(*decided.Decision, step.refer(decided.Decision)))
	return append(events, r.Ended(was)...), false
}
