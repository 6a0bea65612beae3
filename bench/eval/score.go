package main

import (
	"fmt"
	"regexp"
	"slices"

	"fleet/bench/internal/rig"
	"fleet/schemas"
)

// slack is how many lines from a labelled place a finding may be.
const slack = 3

// view is one way to have reviewed a case.
type view struct {
	reviewed bool
	issues   []schemas.Issue
	usage    schemas.Usage
}

// viewOf reads a report with its verification, or as it stood before.
func viewOf(report, earlier schemas.Report, verified bool) view {
	v := view{reviewed: report.Reviewed, issues: report.Findings}
	for _, seat := range report.Factions {
		usage := seat.Usage
		for _, paid := range earlier.Factions {
			if paid.ID == seat.ID && usage.Replayed > 0 {
				usage = usage.Plus(paid.Usage)
			}
		}
		v.usage = v.usage.Plus(usage)
	}
	switch {
	case !verified:
		v.issues = slices.Concat(report.Findings, report.Refuted)
		for i := range v.issues {
			v.issues[i].Verification = ""
		}
	case report.Verifier != nil:
		v.usage = v.usage.Plus(report.Verifier.Usage)
		if report.Verifier.Usage.Replayed > 0 && earlier.Verifier != nil {
			v.usage = v.usage.Plus(earlier.Verifier.Usage)
		}
	}
	return v
}

// score counts, for one case or for many.
type score struct {
	bugs, located, found, blocked      int
	clean, cleanBlocked, falseBlockers int
	unreviewed                         int
	usage                              schemas.Usage
}

// add scores a case. What a review that did not happen says counts for nothing.
func (s *score) add(c change, v view) {
	s.usage = s.usage.Plus(v.usage)
	if !v.reviewed {
		s.unreviewed++
		v.issues = nil
	}
	blockers := func(issues []schemas.Issue) int {
		return len(keep(issues, func(issue schemas.Issue) bool { return issue.Blocks(schemas.S1) }))
	}
	if !c.buggy() {
		s.clean++
		s.falseBlockers += blockers(v.issues)
		s.cleanBlocked += min(blockers(v.issues), 1)
		return
	}
	cause := regexp.MustCompile("(?is)" + c.Cause)
	located := keep(v.issues, c.locates)
	found := keep(located, func(issue schemas.Issue) bool {
		return slices.ContainsFunc(issue.Sources, func(source schemas.Finding) bool { return cause.MatchString(source.Text) })
	})
	s.bugs++
	s.located += min(len(located), 1)
	s.found += min(len(found), 1)
	s.blocked += min(blockers(found), 1)
}

func (c change) locates(issue schemas.Issue) bool {
	return slices.ContainsFunc(c.Places, func(p place) bool {
		return issue.Path == p.Path && issue.Line >= p.First-slack && issue.Line <= p.Last+slack
	})
}

func keep(issues []schemas.Issue, wanted func(schemas.Issue) bool) []schemas.Issue {
	return slices.DeleteFunc(slices.Clone(issues), func(issue schemas.Issue) bool { return !wanted(issue) })
}

// word sums up the score of one case.
func (s score) word() string {
	switch {
	case s.unreviewed > 0:
		return "not reviewed"
	case s.cleanBlocked > 0:
		return "false blocker"
	case s.clean > 0:
		return "passed"
	case s.found > 0:
		return "found"
	case s.located > 0:
		return "place only"
	}
	return "missed"
}

var setups = []string{"One faction", "One, verified", "Fleet", "Fleet, verified"}

// views follows the order of setups.
func (o outcome) views() []view {
	var none schemas.Report
	return []view{viewOf(o.Single, o.Fleet, false), viewOf(o.Single, o.Fleet, true), viewOf(o.Fleet, none, false), viewOf(o.Fleet, none, true)}
}

func printFigures(outcomes []outcome) {
	totals := make([]score, len(setups))
	cases := rig.NewTable("Cases", append([]string{"Case"}, setups...)...)
	for _, o := range outcomes {
		row := []any{o.ID}
		for i, v := range o.views() {
			var own score
			own.add(o.change, v)
			totals[i].add(o.change, v)
			row = append(row, own.word())
		}
		cases.Row(row...)
	}
	cases.Print()

	of := func(part, whole int) string { return fmt.Sprintf("%d of %d", part, whole) }
	table := rig.NewTable("Totals", "Reviewers", "Recall", "And blocked", "Right place", "False blockers", "Clean blocked", "Not reviewed", "Tokens", "Cached", "Output")
	for i, s := range totals {
		table.Row(setups[i], of(s.found, s.bugs), s.blocked, s.located, s.falseBlockers, of(s.cleanBlocked, s.clean), of(s.unreviewed, s.bugs+s.clean),
			s.usage.Tokens(), s.usage.Cached, s.usage.Output)
	}
	table.Print()
	printPrefixReuse(outcomes)
}

// printPrefixReuse shows what the provider itself says that it read from its cache.
func printPrefixReuse(outcomes []outcome) {
	var order []string
	usage := map[string]schemas.Usage{}
	for _, o := range outcomes {
		for _, seat := range o.Fleet.Factions {
			if !slices.Contains(order, seat.ID) {
				order = append(order, seat.ID)
			}
			usage[seat.ID] = usage[seat.ID].Plus(seat.Usage)
		}
	}
	table := rig.NewTable("Prefix reuse in the fleet's reviews", "Faction", "Calls", "Input tokens", "Cached", "New")
	for _, id := range order {
		table.Row(id, usage[id].Calls, usage[id].Input, usage[id].Cached, usage[id].Input-usage[id].Cached)
	}
	table.Print()
}
