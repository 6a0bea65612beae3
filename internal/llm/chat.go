package llm

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/packages/ssestream"
)

// callOpenAI speaks either of OpenAI's protocols.
func callOpenAI(ctx context.Context, c call, reply *Response) error {
	if c.send.has(responsesAPI) {
		return callResponses(ctx, c, reply)
	}
	return callChat(ctx, c, reply)
}

// openAIOptions are for a bare service. A client would read the OPENAI_ variables, and send them to any provider.
func openAIOptions(c call, wholeAsStream string) []option.RequestOption {
	keys := http.Header{}
	switch {
	case c.key != "" && c.kind == "azure":
		keys.Set("Api-Key", c.key)
	case c.key != "":
		keys.Set("Authorization", "Bearer "+c.key)
	}
	return []option.RequestOption{option.WithBaseURL(c.baseURL), option.WithHTTPClient(transport{wholeAsStream, keys}), option.WithMaxRetries(0)}
}

// callChat reads the SDK's events, not its chunks: its stream takes `"error": null` for an error, and
// does not tell a connection that broke off from a server that sends no finish reason.
func callChat(ctx context.Context, c call, reply *Response) error {
	body, err := json.Marshal(chatBody(c))
	if err != nil {
		return err
	}
	var response *http.Response
	service := openai.NewChatCompletionService(openAIOptions(c, "data: %s\n\ndata: [DONE]\n\n")...)
	if _, err := service.New(ctx, openai.ChatCompletionNewParams{}, option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&response)); err != nil {
		return err
	}
	defer response.Body.Close()

	assembly := chatAssembly{call: c, reply: reply}
	events := ssestream.NewDecoder(response)
	for events.Next() {
		data := events.Event().Data
		if bytes.HasPrefix(data, []byte("[DONE]")) {
			return assembly.finish()
		}
		if err := assembly.add(data); err != nil {
			return err
		}
	}
	if err := events.Err(); err != nil {
		return err
	}
	if assembly.finishReason == "" {
		return brokenStream()
	}
	return assembly.finish()
}

// object is a part of a request. The SDK's own types encode a prompt again at each level of nesting,
// and lack the fields of other servers.
type object = map[string]any

func chatBody(c call) object {
	body := object{"model": c.model, "messages": chatMessages(c)}
	if c.send.has(streaming) {
		body["stream"] = true
		if c.send.has(streamUsage) {
			body["stream_options"] = object{"include_usage": true}
		}
	}
	if c.send.has(maxCompletionTokens) {
		body["max_completion_tokens"] = c.MaxOutput
	}
	if c.send.has(maxTokens) {
		body["max_tokens"] = c.MaxOutput
	}
	if c.send.has(schema) {
		body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": c.Schema}}
	}
	if c.send.has(tools) {
		body["tools"] = functionTools(c.Tools)
	}
	if c.send.has(toolChoice) {
		body["tool_choice"] = "none"
	}
	if c.send.has(cacheKey) {
		body["prompt_cache_key"] = c.prefixDigest()
	}
	switch {
	case c.send.has(reasoningEffort) && c.kind == "openrouter":
		body["reasoning"] = object{"effort": c.effort}
	case c.send.has(reasoningEffort):
		body["reasoning_effort"] = c.effort
	}
	if c.send.has(cachePrompt) {
		body["cache_prompt"] = true
	}
	if c.send.has(noCompression) {
		// OpenRouter otherwise drops the middle of a prompt that is too long.
		body["transforms"] = []string{}
	}
	return body
}

// functionTools lists tools as OpenAI and Ollama take them.
func functionTools(offered []Tool) []object {
	listed := make([]object, len(offered))
	for i, tool := range offered {
		listed[i] = object{"type": "function", "function": object{
			"name": tool.Name, "description": tool.Description, "parameters": tool.parameters(),
		}}
	}
	return listed
}

func chatMessages(c call) (messages []any) {
	if c.System != "" {
		messages = append(messages, object{"role": "system", "content": c.System})
	}
	messages = append(messages, object{"role": "user", "content": chatOpening(c)})
	for i, message := range c.History {
		if message.Native != nil {
			messages = append(messages, message.Native)
			continue
		}
		turn := object{"role": "user", "content": message.Text}
		switch message.Role {
		case Assistant:
			if turn["role"] = "assistant"; c.reasoned() {
				turn[reasoningContent] = ""
			}
		case ToolResult:
			turn["role"], turn["tool_call_id"] = "tool", message.Answers.ID
			if i == len(c.History)-1 && c.send.has(cacheControl) {
				// The mark caches the conversation for its next turn.
				turn["content"] = []object{{"type": "text", "text": message.Text, "cache_control": ephemeral}}
			}
		}
		messages = append(messages, turn)
	}
	return messages
}

var ephemeral = object{"type": "ephemeral"}

// chatOpening marks the end of the shared prefix for providers that need a mark. The rest get one
// plain string, which every compatible server and chat template takes.
func chatOpening(c call) any {
	if !c.send.has(cacheBreakpoint|cacheControl) || c.Shared == "" || c.Brief == "" {
		return c.opening()
	}
	prefix := object{"type": "text", "text": c.Shared}
	if c.send.has(cacheBreakpoint) {
		prefix["prompt_cache_breakpoint"] = object{"mode": "explicit"}
	} else {
		prefix["cache_control"] = ephemeral
	}
	return []object{prefix, {"type": "text", "text": c.Brief}}
}
