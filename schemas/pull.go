package schemas

import "fmt"

// The inboxes of the webhook's reviews: the dispatcher's, and the briefer's.
const (
	PullsInbox     Inbox = "pulls"
	PullPostsInbox Inbox = "pull-posts"
)

// The event types of a pull request, each named with the data that it carries.
const (
	TypePullChanged     = "fleet.pull.changed.v1"     // PullChanged
	TypePullUnread      = "fleet.pull.unread.v1"      // PullReview
	TypeReviewWithdrawn = "fleet.review.withdrawn.v1" // ReviewWithdrawn
)

// PullRef names a pull request on the operator's GitHub host.
type PullRef struct {
	Owner  string `json:"owner"`
	Repo   string `json:"repo"`
	Number int    `json:"number"`
}

func (r PullRef) String() string { return fmt.Sprintf("%s/%s#%d", r.Owner, r.Repo, r.Number) }

// GitRef is where the base repository keeps the head, a fork's too.
func (r PullRef) GitRef() string { return fmt.Sprintf("refs/pull/%d/head", r.Number) }

// PullChanged says that a pull request is worth another look. It doesn't say how the pull request
// stands, because deliveries come in any order.
type PullChanged struct {
	Pull     PullRef `json:"pull"`
	Delivery string  `json:"delivery"`
	// Retry is set when a person asked again, by adding the label.
	Retry bool `json:"retry,omitempty"`
}

// PullReview ties a review to the head that it is of.
type PullReview struct {
	ReviewID string  `json:"review_id"`
	Pull     PullRef `json:"pull"`
	Head     string  `json:"head"`
	Snapshot Ref     `json:"snapshot,omitzero"`
	// Error says why the head could not be read. There is no review then.
	Error string `json:"error,omitempty"`
}

// ReviewWithdrawn has the merger cancel a review that nobody needs any more.
type ReviewWithdrawn struct {
	ReviewID string `json:"review_id"`
}
