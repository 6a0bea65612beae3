package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-github/v93/github"
)

// maxWebhookBytes is far above any pull-request event, and bounds what a stranger can make us read.
const maxWebhookBytes = 5 << 20

// ErrSignature means that a webhook wasn't signed with the secret. Answer it with 401.
var ErrSignature = errors.New("the webhook's signature is missing or wrong")

// Event is a webhook delivery. Action is empty for events that aren't about a pull request, such as ping.
type Event struct {
	// Delivery is the same when GitHub sends an event again.
	Delivery string
	// Action is GitHub's word: opened, synchronize, labeled, closed, ….
	Action string
	// Label is the label that a "labeled" event added.
	Label string
	Pull  PullRequest
}

// ParseWebhook checks a delivery's SHA-256 signature and then reads it. With an empty secret it
// accepts nothing. GitHub waits ten seconds for the answer, so review afterwards; and deliveries may
// come out of order, so read the pull request again before cancelling another review.
func ParseWebhook(r *http.Request, secret []byte) (Event, error) {
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if len(secret) == 0 || !strings.HasPrefix(signature, "sha256=") {
		return Event{}, ErrSignature
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxWebhookBytes))
	if err != nil {
		return Event{}, fmt.Errorf("reading the webhook: %w", err)
	}
	if github.ValidateSignature(signature, body, secret) != nil {
		return Event{}, ErrSignature
	}
	event := Event{Delivery: github.DeliveryID(r)}
	if github.WebHookType(r) != "pull_request" {
		return event, nil
	}
	// A form is the default in GitHub's settings page.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "application/x-www-form-urlencoded" {
		form, _ := url.ParseQuery(string(body)) // A broken form has no payload, which fails below.
		body = []byte(form.Get("payload"))
	}
	var payload github.PullRequestEvent
	if err := json.Unmarshal(body, &payload); err != nil {
		return Event{}, fmt.Errorf("the webhook's payload is not a pull-request event: %w", err)
	}
	ref := Ref{Owner: payload.GetRepo().GetOwner().GetLogin(), Repo: payload.GetRepo().GetName(), Number: payload.GetNumber()}
	if ref.Owner == "" || ref.Repo == "" || ref.Number <= 0 || payload.PullRequest == nil {
		return Event{}, errors.New("the webhook's payload names no repository and pull request")
	}
	event.Action, event.Label = payload.GetAction(), payload.GetLabel().GetName()
	event.Pull, err = convert(ref, payload.PullRequest)
	return event, err
}
