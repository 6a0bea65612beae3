package schemas

// The commands about dismissals. Each answers whether it changed anything.
const (
	DismissFinding Command[Dismissing, bool] = "finding.dismiss"
	RestoreFinding Command[Restoring, bool]  = "finding.restore"
)

// Dismissing records that one of a review's issues needs no fix.
type Dismissing struct {
	Repository string `json:"repository"`
	Issue      Issue  `json:"issue"`
	Reason     string `json:"reason"`
	By         string `json:"by,omitempty"`
}

// Restoring undoes a dismissal.
type Restoring struct {
	Repository  string `json:"repository"`
	Fingerprint string `json:"fingerprint"`
}
