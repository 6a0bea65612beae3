package llm

import (
	"bytes"
	"context"
	"net/http"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/packages/param"
	"github.com/openai/openai-go/v4/packages/ssestream"
	"github.com/openai/openai-go/v4/shared"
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
	var response *http.Response
	service := openai.NewChatCompletionService(openAIOptions(c, "data: %s\n\ndata: [DONE]\n\n")...)
	if _, err := service.New(ctx, chatParams(c), option.WithResponseBodyInto(&response)); err != nil {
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

func chatParams(c call) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: c.model, Messages: chatMessages(c)}
	extra := map[string]any{}
	if c.send.has(streaming) {
		extra["stream"] = true
		if c.send.has(streamUsage) {
			params.StreamOptions.IncludeUsage = openai.Bool(true)
		}
	}
	if c.send.has(maxCompletionTokens) {
		params.MaxCompletionTokens = openai.Int(int64(c.MaxOutput))
	}
	if c.send.has(maxTokens) {
		extra["max_tokens"] = c.MaxOutput
	}
	if c.send.has(schema) {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{Name: "answer", Strict: openai.Bool(true), Schema: c.Schema},
		}
	}
	if c.send.has(tools) {
		extra["tools"] = functionTools(c.Tools)
	}
	if c.send.has(toolChoice) {
		params.ToolChoice.OfAuto = openai.String("none")
	}
	if c.send.has(cacheKey) {
		params.PromptCacheKey = openai.String(c.prefixDigest())
	}
	switch {
	case c.send.has(reasoningEffort) && c.kind == "openrouter":
		extra["reasoning"] = map[string]string{"effort": c.effort}
	case c.send.has(reasoningEffort):
		params.ReasoningEffort = shared.ReasoningEffort(c.effort)
	}
	if c.send.has(cachePrompt) {
		extra["cache_prompt"] = true
	}
	if c.send.has(noCompression) {
		// OpenRouter otherwise drops the middle of a prompt that is too long.
		extra["transforms"] = []string{}
	}
	params.SetExtraFields(extra)
	return params
}

// functionTools lists tools as OpenAI and Ollama take them.
func functionTools(offered []Tool) []map[string]any {
	listed := make([]map[string]any, len(offered))
	for i, tool := range offered {
		listed[i] = map[string]any{"type": "function", "function": map[string]any{
			"name": tool.Name, "description": tool.Description, "parameters": tool.parameters(),
		}}
	}
	return listed
}

func chatMessages(c call) []openai.ChatCompletionMessageParamUnion {
	var messages []openai.ChatCompletionMessageParamUnion
	if c.System != "" {
		messages = append(messages, openai.SystemMessage(c.System))
	}
	messages = append(messages, chatOpening(c))
	for i, message := range c.History {
		switch {
		case message.Native != nil:
			native := param.Override[openai.ChatCompletionAssistantMessageParam](message.Native)
			messages = append(messages, openai.ChatCompletionMessageParamUnion{OfAssistant: &native})
		case message.Role == Assistant:
			answer := openai.AssistantMessage(message.Text)
			if c.reasoned() {
				answer.OfAssistant.SetExtraFields(map[string]any{reasoningContent: ""})
			}
			messages = append(messages, answer)
		case message.Role == ToolResult && i == len(c.History)-1 && c.send.has(cacheControl):
			// The mark caches the conversation for its next turn.
			result := openai.ChatCompletionContentPartTextParam{Text: message.Text}
			result.SetExtraFields(cacheMark)
			messages = append(messages, openai.ToolMessage([]openai.ChatCompletionContentPartTextParam{result}, message.Answers.ID))
		case message.Role == ToolResult:
			messages = append(messages, openai.ToolMessage(message.Text, message.Answers.ID))
		default:
			messages = append(messages, openai.UserMessage(message.Text))
		}
	}
	return messages
}

var cacheMark = map[string]any{"cache_control": map[string]string{"type": "ephemeral"}}

// chatOpening marks the end of the shared prefix for providers that need a mark. The rest get one
// plain string, which every compatible server and chat template takes.
func chatOpening(c call) openai.ChatCompletionMessageParamUnion {
	if !c.send.has(cacheBreakpoint|cacheControl) || c.Shared == "" || c.Brief == "" {
		return openai.UserMessage(c.opening())
	}
	prefix := openai.TextContentPart(c.Shared)
	if c.send.has(cacheBreakpoint) {
		prefix.OfText.PromptCacheBreakpoint = openai.NewChatCompletionContentPartTextPromptCacheBreakpointParam()
	} else {
		prefix.OfText.SetExtraFields(cacheMark)
	}
	return openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{prefix, openai.TextContentPart(c.Brief)})
}
