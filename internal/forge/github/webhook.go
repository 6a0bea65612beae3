package github

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v94/github"

	"fleet/internal/forge"
	"fleet/internal/forge/command"
	"fleet/schemas"
)

// Webhook reads GitHub's deliveries.
var Webhook = forge.Webhook{Verify: verify, Parse: parse}

// pullActions can change what there is to review, or whether it may be.
var pullActions = []string{"opened", "reopened", "synchronize", "edited", "ready_for_review", "converted_to_draft", "labeled", "unlabeled", "closed"}

func verify(header http.Header, body []byte, secret string) bool {
	signature, found := strings.CutPrefix(header.Get(github.SHA256SignatureHeader), "sha256=")
	return found && forge.ValidSignature(signature, body, secret)
}

func parse(header http.Header, body []byte) (forge.Event, error) {
	var payload struct {
		Action      string
		Repository  *github.Repository
		PullRequest *github.PullRequest `json:"pull_request"`
		Issue       *github.Issue
		Label       *github.Label
		Comment     struct{ Body string }
	}
	name := header.Get(github.EventTypeHeader)
	if !slices.Contains([]string{"pull_request", "issue_comment", "pull_request_review_comment"}, name) {
		return forge.Event{}, nil
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return forge.Event{}, err
	}
	event := forge.Event{Delivery: header.Get(github.DeliveryIDHeader), Pull: forge.Ref{
		Forge: schemas.GitHub, Owner: payload.Repository.GetOwner().GetLogin(), Repo: payload.Repository.GetName(),
		Number: cmp.Or(payload.PullRequest.GetNumber(), payload.Issue.GetNumber()),
	}}
	if name != "pull_request" {
		onPull := payload.Issue == nil || payload.Issue.IsPullRequest()
		event.Commented = onPull && payload.Action != "deleted" && command.In(payload.Comment.Body)
		return event, nil
	}
	event.Changed = slices.Contains(pullActions, payload.Action)
	if payload.Action == "labeled" {
		event.Labels = []string{payload.Label.GetName()}
	}
	return event, nil
}
