package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"fleet/bench/internal/rig"
	"fleet/internal/llm/llmtest"
	"fleet/schemas"
)

// linesEach is how many lines a made-up change adds to each file.
const linesEach = 40

// files returns made-up code by path, twenty files to a folder.
func files(seed string, count, lines int) map[string]string {
	made := map[string]string{}
	for i := range count {
		made[fmt.Sprintf("src/part%d/orders%d.js", i/20, i)] = rig.Code(fmt.Sprint(seed, "_", i), lines)
	}
	return made
}

func sizeOf(count int) string { return fmt.Sprintf("%d-file, %d-line", count, count*linesEach) }

// author returns a user whose last commit adds lines in the middle of so many files.
func (s *session) author(model *llmtest.Server, count int) *rig.User {
	user := must(s.rig.NewUser()).WithModel(model)
	before, after := change(count)
	check(user.CommitFiles(s.ctx, before, after))
	return user
}

func change(count int) (before, after map[string]string) {
	before, after = files("head", count, 60), files("new", count, linesEach)
	for path, tail := range files("tail", count, 60) {
		before[path], after[path] = before[path]+tail, before[path]+after[path]+tail
	}
	return before, after
}

// oneFinding is a model that answers at once, and reports one fault in the first file of an author's change.
func oneFinding(call llmtest.Call) llmtest.Answer {
	const quote = "export function total_new_0_0(orders, limit) {"
	if strings.Contains(call.LastUser, "You are the verifier") {
		return llmtest.Answer{Text: `{"rulings":[{"id":"X-001","reason":"The line shows it.","verdict":"confirmed"}]}`}
	}
	if !strings.Contains(call.LastUser, quote) {
		return llmtest.Answer{Text: rig.Clean}
	}
	return llmtest.Answer{Text: string(must(json.Marshal(schemas.Reply{Summary: "There is one fault.", Findings: []map[string]string{{
		"FINDING": "total_new_0_0 throws when orders is null", "S_LEVEL": "S2", "LOCATION": "src/part0/orders0.js:61", "QUOTE": quote,
		"FIX": "Default orders to an empty list.", "RULE": "Give list parameters a default.",
	}}})))}
}

var (
	firstAdded = regexp.MustCompile(`export function total_new_(\d+)_0\(orders, limit\) \{`)
	claimID    = regexp.MustCompile(`(?m)^\{"id":"([^"]+)"`)
)

// blockerInEachFile is a model whose every faction reports a blocker, with its fix, in each file of an author's change.
func blockerInEachFile(call llmtest.Call) llmtest.Answer {
	var answer any
	switch {
	case strings.Contains(call.LastUser, "The thread and the question"):
		answer = map[string]string{"answer": "Nothing checks orders before its use."}
	case strings.Contains(call.LastUser, "You are the verifier"):
		var rulings schemas.Rulings
		for _, claim := range claimID.FindAllStringSubmatch(call.LastUser, -1) {
			rulings.Rulings = append(rulings.Rulings, schemas.Ruling{ID: claim[1], Reason: "The line shows it.", Verdict: schemas.Confirmed})
		}
		answer = rulings
	default:
		reply := schemas.Reply{Summary: "Each file has a fault.", Findings: []map[string]string{}}
		for _, line := range firstAdded.FindAllStringSubmatch(call.LastUser, -1) {
			file := must(strconv.Atoi(line[1]))
			reply.Findings = append(reply.Findings, map[string]string{
				"FINDING": fmt.Sprintf("total_new_%d_0 throws when orders is null", file), "S_LEVEL": "S1", "QUOTE": line[0],
				"LOCATION": fmt.Sprintf("src/part%d/orders%d.js:61", file/20, file), "FIX": "Default orders to an empty list.",
				"REPLACEMENT": strings.Replace(line[0], "(orders,", "(orders = [],", 1),
			})
		}
		answer = reply
	}
	return llmtest.Answer{Text: string(must(json.Marshal(answer)))}
}
