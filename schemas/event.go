package schemas

import (
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"fmt"
)

// Event is a CloudEvent on its way out. Rules return events, and the bus publishes them.
type Event struct {
	// ID is the same whenever the same fact is published, so that the bus drops repeats.
	ID   string `json:"id"`
	Type string `json:"type"`
	// To is the bus subject.
	To string `json:"to"`
	// About is the CloudEvents subject: the id of the review, order or decision.
	About string `json:"about,omitempty"`
	// Once means that the subject takes one message, ever.
	Once bool    `json:"once,omitempty"`
	Data Payload `json:"data"`
}

// Payload is JSON that travels inline when it is small, and by reference otherwise.
type Payload struct {
	Inline json.RawMessage `json:"inline,omitempty"`
	Ref    Ref             `json:"ref,omitzero"`
}

// Inline returns value as a payload. It panics on a value that JSON cannot hold, which is a bug.
func Inline(value any) Payload {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encode %T: %v", value, err))
	}
	return Payload{Inline: data}
}

// Event addresses data to one of the lane's inboxes. The key tells it from other events of its type.
func (l Lane) Event(inbox Inbox, eventType, about, key string, data any) Event {
	to := l.Subject(inbox)
	return Event{ID: to + "/" + eventType + "/" + about + "/" + key, Type: eventType, To: to, About: about, Data: Inline(data)}
}

// Command is a question to a service, answered at once. In and Out are the types of its data.
type Command[In, Out any] string

// Subject is where the lane's service takes the command.
func (c Command[In, Out]) Subject(lane Lane) string {
	return AskPrefix + string(lane) + "." + string(c)
}

// DeadLetter is a message that no handler could use.
type DeadLetter struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	// Body is the message, with any secrets in a raw request masked.
	Body string `json:"body"`
}

// TypeDeadLetter carries a DeadLetter.
const TypeDeadLetter = "fleet.dead-letter.v1"

// onePass reads as encoding/json does, but without first checking the whole text.
var onePass = jsonv2.JoinOptions(json.DefaultOptionsV1(), json.ReportErrorsWithLegacySemantics(false))

// Unmarshal undoes Inline. After an error, value may be partly filled.
func Unmarshal(data []byte, value any) error { return jsonv2.Unmarshal(data, value, onePass) }
