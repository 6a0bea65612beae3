// Package llm reaches language models. It knows each provider's protocol and classifies its
// failures; package conversation decides what to retry and what it may spend.
package llm

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"fleet/schemas"
)

// Request is one call. Its JSON form holds all that decides the answer.
type Request struct {
	// System and Shared are the prefix that providers are asked to cache. Brief follows it.
	System, Shared, Brief string
	// History is what has been said since the brief.
	History []Message
	Schema  json.RawMessage
	Tools   []Tool
	// Final forbids tool calls. The tools stay listed where they can, as they are part of the prefix.
	Final bool
	// Insist follows a reply that ignored Final. Servers that may ignore it are no longer sent the tools.
	Insist    bool `json:",omitempty"`
	MaxOutput int  `json:"-"`
	// OnOutput is called for each piece of the reply. From the first, the provider has the prompt cached.
	OnOutput func() `json:"-"`
	// RunTool answers the tool calls that a program makes in the middle of a call, one at a time.
	// Without it a program gets no tools. Other models return their tool calls in the Response.
	RunTool func(ctx context.Context, call ToolCall) string `json:"-"`
}

// Role says who wrote a message.
type Role string

// The roles.
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation.
type Message struct {
	Role  Role       `json:"role"`
	Text  string     `json:"text,omitempty"`
	Calls []ToolCall `json:"calls,omitempty"`
	// Answers is the call that a tool result belongs to.
	Answers ToolCall `json:"answers,omitzero"`
	// Native is a message with tool calls in the provider's own form. It is sent back as it is,
	// since it may hold fields that only the provider understands, such as thought signatures.
	Native json.RawMessage `json:"native,omitempty"`
	// Reasoned marks a message that came with a reasoning_content field. DeepSeek then wants that
	// field on every message of its own, even when it is empty.
	Reasoned bool `json:"reasoned,omitempty"`
}

// ToolCall is a model's wish to run a tool.
type ToolCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Stop says why a reply ended early. It is empty when the model finished.
type Stop string

// The early ends.
const (
	AtCeiling Stop = "ceiling"
	Refused   Stop = "refused"
)

// Response is a model's reply to one call.
type Response struct {
	Message Message       `json:"message"`
	Stop    Stop          `json:"stop,omitempty"`
	Usage   schemas.Usage `json:"usage"`
	// Notes say what the call had to do without.
	Notes []string `json:"notes,omitempty"`
	// streamed counts the bytes of output that have arrived, reasoning included.
	streamed int
	// cacheWrites is the part of the input that the provider wrote to its cache, which may cost more.
	cacheWrites int
}

// Bytes is the size of all that the model will read.
func (r Request) Bytes() int {
	size := len(r.System) + len(r.Shared) + len(r.Brief) + len(r.Schema)
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, message := range r.History {
		size += len(message.Text)
		for _, call := range message.Calls {
			size += len(call.Name) + len(call.Arguments)
		}
	}
	return size
}

// Digest names the request to a model of that identity, and serves as a cache key.
func (r Request) Digest(identity []string) (string, error) {
	digest := sha256.New()
	// The long texts are hashed as they are, which takes a fraction of the time to encode them.
	for _, text := range []string{r.System, r.Shared, r.Brief, string(r.Schema)} {
		fmt.Fprintf(digest, "%d:", len(text))
		digest.Write([]byte(text))
	}
	r.System, r.Shared, r.Brief, r.Schema = "", "", "", nil
	err := json.NewEncoder(digest).Encode([]any{identity, r})
	return hex.EncodeToString(digest.Sum(nil)), err
}

// opening is the first user message, for protocols that take it as one string.
func (r Request) opening() string { return paragraphs(r.Shared, r.Brief) }

// prefixDigest names the shared prefix, so that a provider can route its calls to one cache.
func (r Request) prefixDigest() string {
	digest := sha256.Sum256([]byte(r.System + r.Shared))
	return hex.EncodeToString(digest[:16])
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
