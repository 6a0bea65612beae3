package escalation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"fleet/internal/config"
	"fleet/internal/orders/order"
	"fleet/schemas"
)

// Raising is a decision to open.
type Raising struct {
	schemas.Escalation
	// Authority, if set, is what approves its recommended candidate with nobody asked.
	Authority string
	// Delegated lets the supervisor approve it.
	Delegated bool
}

// Judge applies the levels to orders' runs.
type Judge struct {
	Tools map[string]config.Tool
	// Stage fixes a call exactly as it will run.
	Stage func(schemas.ToolRequest) (schemas.Action, error)
	// Report is that of the run's review. It is empty for any other run.
	Report schemas.Report
}

// Resolved returns the open decision about unread commits that the run has now read, or "".
func Resolved(r *order.Record) string {
	id := r.Awaits(order.UnreadCause)
	if len(r.Open[id]) > 1 || r.Run.Status != schemas.RunDone && r.Run.Status != schemas.RunUnchanged {
		return ""
	}
	return id
}

// Run judges an order's run in progress. Causes that call for the same answer share a decision.
func (j Judge) Run(r *order.Record, now time.Time) (schemas.Judgement, []Raising) {
	judgement := schemas.Judgement{Order: r.ID, Run: r.Run.ID, Raised: map[string][]string{}}
	if r.Run.Status == schemas.RunDone {
		judgement.Level = order.BriefingLevel(r.Order)
	}
	causes := causesOf(r, j.Report)
	doubt := slices.ContainsFunc(causes, func(c cause) bool { return c.doubt })
	groups, ids := map[string][]cause{}, []string{}
	for _, c := range causes {
		switch waiting := r.Awaits(c.key); {
		case waiting != "":
			judgement.Standing = append(judgement.Standing, c.key)
			c.level, c.reason = schemas.Advisory, fmt.Sprintf("%s, which decision %s is about", c.reason, waiting)
		case r.Quiet(c.key, now):
			judgement.Standing = append(judgement.Standing, c.key)
			c.level, c.reason = schemas.Advisory, c.reason+", as when it was last decided"
		case c.level >= schemas.DecisionRequired || c.request.Tool != "":
			// A run that is judged twice, after a crash, raises the same decisions.
			id := r.ID + "-" + fingerprint(r.Added, r.Episode, r.Order, c.request, c.key == order.UnreadCause)
			if groups[id] == nil {
				ids = append(ids, id)
			}
			groups[id], judgement.Raised[id] = append(groups[id], c), append(judgement.Raised[id], c.key)
		}
		if judgement.Level = max(judgement.Level, c.level); !slices.Contains(judgement.Reasons, c.reason) {
			judgement.Reasons = append(judgement.Reasons, c.reason)
		}
	}
	raisings := make([]Raising, len(ids))
	for i, id := range ids {
		raisings[i] = j.raising(id, r, groups[id], doubt)
		if !r.HeldBy(judgement.Raised[id]) {
			raisings[i].Hold = fmt.Sprintf("Nothing waits for the answer: order %s goes on reading new commits.", r.ID)
		}
		judgement.Level = max(judgement.Level, raisings[i].Level)
	}
	return judgement, raisings
}

func (j Judge) raising(id string, r *order.Record, causes []cause, doubt bool) Raising {
	e := Raising{
		ID: id, Source: schemas.Run{Kind: order.RunKind, ID: r.ID}, Notify: []schemas.Inbox{schemas.OrdersInbox},
		Hold:        fmt.Sprintf("Standing order %s is held, and will not run until you decide.", r.ID),
		Candidates:  []schemas.Candidate{harmless("Take no action, and let the order carry on"), pausing("Pause the order")},
		Recommended: 1, Recommendation: "The order names no action for this, so any remedy is yours. It will not ask again while the same cause lasts."}
	var reasons []string
	for _, c := range causes {
		e.Level, reasons = max(e.Level, c.level), append(reasons, c.reason)
	}
	e.Situation = fmt.Sprintf("%s: %s. %s", r.Name, strings.Join(slices.Compact(reasons), "; "), r.Run.Summary)
	e.Boundary = fmt.Sprintf("At level %d a person must decide.", e.Level)
	issues := j.findingsBehind(causes)
	switch request := causes[0].request; {
	case request.Tool != "":
		j.offer(&e, r, request, doubt)
	case causes[0].key == order.CheckInCause:
		e.Recommendation = fmt.Sprintf("Its runs so far are in `fleet orders show %s`. Approving gives it another %s, and rejecting pauses it.", r.ID, r.Escalation.MaxAutonomy)
	case causes[0].key == order.UnreadCause:
		offerForUnread(&e.Escalation, r)
	case len(issues) > 0 && e.Level < schemas.Emergency:
		offerForFindings(&e.Escalation, j.Report, issues, r.Sightings)
		e.Candidates = append(e.Candidates, pausing("Keep the findings open, and pause the order"))
	case doubt && len(r.Run.Refused) == 0:
		e.Boundary = "The result cannot be relied on, and is never taken for a good one."
		e.Recommendation = "Mend the cause, then let it carry on. While the cause lasts it stays in each brief, and is not asked about again."
	case len(r.Run.Refused) > 0:
		e.Recommended, e.Recommendation = 2, "Something that the agent read may have misled it. Look at its sources before it runs again."
	case e.Level == schemas.Emergency:
		e.Authority, e.Boundary = "the order's level 5 condition", "Level 5 notifies, and this condition names no procedure."
	}
	if e.Authority == "" {
		e.Level = max(e.Level, schemas.DecisionRequired)
	}
	return e
}

// offer puts a staged action first among the candidates, and says who must approve it.
func (j Judge) offer(e *Raising, r *order.Record, request schemas.ToolRequest, doubt bool) {
	action, err := j.Stage(request)
	if err != nil {
		e.Boundary = fmt.Sprintf("The action %s cannot be staged: %v.", request.Tool, err)
		e.Recommended, e.Recommendation = 2, "Mend the tool, then resume the order."
		return
	}
	tool := j.Tools[request.Tool]
	risk := map[string]string{config.Reversible: "low", config.Conditional: "medium", config.Irreversible: "high"}[tool.Reversibility]
	e.Candidates = slices.Insert(e.Candidates, 0, schemas.Candidate{
		Description: strings.TrimSuffix("Run "+request.Tool+": "+tool.Description, ": "), Action: &action,
		Risk: risk, Reversibility: tool.Reversibility, Cost: fmt.Sprintf("no tokens, and at most %s", tool.Timeout),
	})
	e.Recommendation = "It is the action that the order allows for this, staged exactly as shown."
	routine, emergency := e.Level < schemas.DecisionRequired, e.Level == schemas.Emergency
	switch {
	case !order.Unasked(r.Authority, tool, emergency):
		e.Boundary = fmt.Sprintf("The tool %s is %s, and this %s order may not run it unasked.", request.Tool, tool.Reversibility, r.Authority.Level)
		e.Delegated = routine && !doubt && order.Delegable(r.Authority, tool)
	case doubt:
		e.Boundary = "Part of this run's result is in doubt, so nothing runs unasked."
	case routine || emergency:
		e.Authority, e.Boundary = "the order's authority", "None: the action is authorised in advance."
		if tool.Reversibility == config.Irreversible {
			e.Authority = "the operator's config (preauthorised)"
		}
	}
}

// findingsBehind returns the findings that a decision with these causes is about. An order's own
// condition is about the whole report.
func (j Judge) findingsBehind(causes []cause) (issues []schemas.Issue) {
	for _, c := range causes {
		if c.blocker == nil {
			return worthDeciding(j.Report)
		}
		issues = append(issues, *c.blocker)
	}
	return issues
}
