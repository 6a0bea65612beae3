package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/packages/param"
	"github.com/openai/openai-go/v4/packages/ssestream"
	"github.com/openai/openai-go/v4/responses"
	"github.com/openai/openai-go/v4/shared"
)

// callResponses uses OpenAI's Responses API, the only one on which its current models both reason and call tools.
func callResponses(ctx context.Context, c call, reply *Response) error {
	params, err := responsesParams(c)
	if err != nil {
		return err
	}
	service := responses.NewResponseService(openAIOptions(c, "data: {\"type\":\"response.completed\",\"response\":%s}\n\n")...)
	stream := service.NewStreaming(ctx, params)
	defer stream.Close()
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.created", "response.queued", "response.in_progress", "keepalive":
			// These come before the prompt has been read, so nothing is cached yet.
		case "error":
			return classify(0, []byte(event.RawJSON()))
		case "response.completed", "response.incomplete", "response.failed":
			return readResponse(event.Response, reply)
		default:
			if err := c.received(reply, len(event.Delta)); err != nil {
				return err
			}
		}
	}
	if inStream, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return classify(0, inStream.Event.Data)
	}
	return cmp.Or(stream.Err(), error(brokenStream()))
}

func readResponse(response responses.Response, reply *Response) (err error) {
	usage := response.Usage
	reply.Usage.Input, reply.Usage.Output = int(usage.InputTokens), int(usage.OutputTokens)
	reply.Usage.Cached, reply.cacheWrites = int(usage.InputTokensDetails.CachedTokens), int(usage.InputTokensDetails.CacheWriteTokens)
	if response.Status == responses.ResponseStatusFailed || response.Error.Message != "" {
		return classify(0, []byte(cmp.Or(response.Error.RawJSON(), "the response failed")))
	}
	var items []json.RawMessage
	var refusal strings.Builder
	for _, item := range response.Output {
		items = append(items, json.RawMessage(item.RawJSON()))
		switch {
		case item.Type == "function_call":
			reply.Message.Calls = append(reply.Message.Calls, ToolCall{ID: item.CallID, Name: item.Name, Arguments: item.Arguments.OfString})
		case item.Type == "message" && item.Phase != responses.ResponseOutputMessagePhaseCommentary:
			for _, part := range item.Content {
				reply.Message.Text += part.Text
				refusal.WriteString(part.Refusal)
			}
		}
	}
	switch {
	case refusal.String() != "", response.IncompleteDetails.Reason == "content_filter":
		reply.Stop, reply.Message.Text = Refused, cmp.Or(refusal.String(), filtered)
	case response.Status == responses.ResponseStatusIncomplete:
		reply.Stop = AtCeiling
	case len(reply.Message.Calls) > 0:
		reply.Message.Native, err = json.Marshal(items)
	}
	return err
}

func responsesParams(c call) (params responses.ResponseNewParams, err error) {
	// The reviewed code is not left with the provider, so each call carries the whole conversation.
	params = responses.ResponseNewParams{Model: c.model, Store: openai.Bool(false), MaxOutputTokens: openai.Int(int64(c.MaxOutput))}
	if c.System != "" {
		params.Instructions = openai.String(c.System)
	}
	if c.send.has(encryptedReasoning) {
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	if c.send.has(reasoningEffort) {
		params.Reasoning.Effort = shared.ReasoningEffort(c.effort)
	}
	if c.send.has(cacheKey) {
		params.PromptCacheKey = openai.String(c.prefixDigest())
	}
	if c.send.has(schema) {
		params.Text.Format = param.Override[responses.ResponseFormatTextConfigUnionParam](
			map[string]any{"type": "json_schema", "name": "answer", "strict": true, "schema": c.Schema})
	}
	if c.send.has(tools) {
		for _, tool := range c.Tools {
			// Strict mode, the default here, allows no optional arguments.
			params.Tools = append(params.Tools, param.Override[responses.ToolUnionParam](map[string]any{
				"type": "function", "name": tool.Name, "description": tool.Description, "parameters": tool.parameters(), "strict": false,
			}))
		}
	}
	if c.send.has(toolChoice) {
		params.ToolChoice.OfToolChoiceMode = openai.Opt(responses.ToolChoiceOptionsNone)
	}
	params.Input.OfInputItemList, err = responsesInput(c)
	return params, err
}

// responsesInput marks the end of the shared prefix. OpenAI marks the end of the conversation itself.
func responsesInput(c call) (responses.ResponseInputParam, error) {
	var opening responses.ResponseInputMessageContentListParam
	if c.Shared != "" {
		opening = append(opening, responses.ResponseInputContentParamOfInputText(c.Shared))
		if c.send.has(cacheBreakpoint) {
			opening[0].OfInputText.PromptCacheBreakpoint = responses.NewResponseInputTextPromptCacheBreakpointParam()
		}
	}
	if c.Brief != "" {
		opening = append(opening, responses.ResponseInputContentParamOfInputText(c.Brief))
	}
	input := responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage(opening, responses.EasyInputMessageRoleUser)}
	for _, message := range c.History {
		switch {
		case message.Native != nil:
			var items []json.RawMessage
			// Replayed turns may come from a server that had no Responses API, and go on without it.
			if err := json.Unmarshal(message.Native, &items); err != nil {
				return nil, &Failure{status: http.StatusNotFound, message: "the conversation began on Chat Completions"}
			}
			for _, item := range items {
				input = append(input, param.Override[responses.ResponseInputItemUnionParam](item))
			}
		case message.Role == ToolResult:
			result := responses.ResponseInputItemParamOfFunctionCallOutput(message.Text)
			result.OfFunctionCallOutput.CallID = openai.String(message.Answers.ID)
			input = append(input, result)
		default:
			input = append(input, responses.ResponseInputItemParamOfMessage(message.Text, responses.EasyInputMessageRole(message.Role)))
		}
	}
	return input, nil
}
