package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	api "github.com/sashabaranov/go-openai"

	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/tools"
)

const (
	answerForm = "Give your final answer as one JSON object that fits this schema, and nothing else:\n"
	noRoom     = "There is no room for this result, and no more can be read. Give your answer now, with what you have."
)

// Ask lets the model call tools until it answers.
func (s *Server) Ask(ctx context.Context, r reviewer.Request) (reviewer.Answer, error) {
	c := conversation{server: s, schema: r.Schema, answer: reviewer.Answer{Models: []string{s.model}, Cost: reviewer.Cost{Calls: 1}}}
	c.messages = []api.ChatCompletionMessage{{Role: api.ChatMessageRoleSystem, Content: r.System + "\n\n" + answerForm + string(r.Schema)}, userMessage(r)}
	if r.Tree != nil {
		c.tools, c.reading = tools.New(ctx, r), true
	}
	err := c.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return c.answer, err
}

func userMessage(r reviewer.Request) api.ChatCompletionMessage {
	if len(r.Images) == 0 {
		return api.ChatCompletionMessage{Role: api.ChatMessageRoleUser, Content: r.Prompt}
	}
	var parts []api.ChatMessagePart
	for _, image := range r.Images {
		parts = append(parts, api.ChatMessagePart{Type: api.ChatMessagePartTypeImageURL, ImageURL: &api.ChatMessageImageURL{URL: "data:image/png;base64," + image}})
	}
	return api.ChatCompletionMessage{Role: api.ChatMessageRoleUser, MultiContent: append(parts, api.ChatMessagePart{Type: api.ChatMessagePartTypeText, Text: r.Prompt})}
}

type conversation struct {
	server   *Server
	schema   json.RawMessage
	tools    *tools.Set // nil without a tree
	reading  bool       // the model may still call them
	messages []api.ChatCompletionMessage
	answer   reviewer.Answer
}

func (c *conversation) run(ctx context.Context) error {
	corrected := false
	for {
		reply, err := c.next(ctx)
		if err != nil {
			return err
		}
		if len(reply.ToolCalls) > 0 && c.reading {
			c.useTools(reply)
			continue
		}
		c.answer.JSON = finalObject(reply.Content, c.schema)
		err = reviewer.Validate(c.schema, c.answer.JSON)
		if err != nil && corrected && spellsToolCall(reply.Content) {
			return c.server.cannotCallTools("it writes its calls as text")
		}
		if err == nil || corrected || c.tools == nil { // with nothing read, asking afresh costs no more
			return err
		}
		corrected, c.reading = true, false
		if reply.Content != "" {
			c.messages = append(c.messages, api.ChatCompletionMessage{Role: api.ChatMessageRoleAssistant, Content: reply.Content})
		}
		c.messages = append(c.messages, api.ChatCompletionMessage{Role: api.ChatMessageRoleUser, Content: answerForm + string(c.schema)})
	}
}

// next returns the model's next message. If what it last read does not fit its context, it answers without that.
func (c *conversation) next(ctx context.Context) (reply api.ChatCompletionMessage, err error) {
	response, err := c.server.complete(ctx, c.request())
	if c.server.failure(err).cause() == tooLong && c.dropResults() {
		response, err = c.server.complete(ctx, c.request())
	}
	if err != nil {
		return reply, c.server.explain(c.server.failure(err))
	}
	c.count(response)
	switch {
	case len(response.Choices) == 0:
		return reply, fmt.Errorf("%s gave no message; check that base_url names a chat completions API, and try again", c.server.url)
	case response.Choices[0].FinishReason == api.FinishReasonLength:
		return reply, errors.New("the model ran out of room before it had answered; raise the server's limit on context or output, or lower effort")
	case response.Choices[0].FinishReason == api.FinishReasonContentFilter || response.Choices[0].Message.Refusal != "":
		return reply, errors.New("the model or its content filter declined to answer; " + chooseModel)
	}
	reply = response.Choices[0].Message
	for _, part := range reply.MultiContent {
		reply.Content += part.Text
	}
	reply.MultiContent, reply.Role = nil, api.ChatMessageRoleAssistant
	return reply, nil
}

// request asks for structured output only once reading is over, because a server that enforces a schema may leave the model no way to call a tool.
func (c *conversation) request() api.ChatCompletionRequest {
	request := api.ChatCompletionRequest{Messages: c.messages}
	if c.tools != nil {
		for _, d := range tools.Definitions() {
			request.Tools = append(request.Tools, api.Tool{Type: api.ToolTypeFunction, Function: &api.FunctionDefinition{Name: d.Name, Description: d.Description, Parameters: d.Schema}})
		}
	}
	if c.reading {
		return request
	}
	if c.tools != nil {
		request.ToolChoice = "none"
	}
	request.ResponseFormat = &api.ChatCompletionResponseFormat{
		Type: api.ChatCompletionResponseFormatTypeJSONSchema, JSONSchema: &api.ChatCompletionResponseFormatJSONSchema{Name: "answer", Schema: c.schema},
	}
	return request
}

func (c *conversation) useTools(reply api.ChatCompletionMessage) {
	c.messages = append(c.messages, reply)
	for _, call := range reply.ToolCalls {
		text, _ := c.tools.Call(call.Function.Name, []byte(call.Function.Arguments))
		c.messages = append(c.messages, api.ChatCompletionMessage{Role: api.ChatMessageRoleTool, ToolCallID: call.ID, Content: text})
	}
	c.reading = !c.tools.Spent()
}

// dropResults takes back the results that end the conversation, and reports whether there were any.
func (c *conversation) dropResults() (dropped bool) {
	for i, m := range slices.Backward(c.messages) {
		if m.Role != api.ChatMessageRoleTool {
			break
		}
		c.messages[i].Content, c.reading, dropped = noRoom, false, true
	}
	return dropped
}

// count adds a response's tokens. The API counts cached ones as part of the input, where Cost counts each token once.
func (c *conversation) count(response api.ChatCompletionResponse) {
	usage, cached := response.Usage, 0
	if usage.PromptTokensDetails != nil {
		cached = usage.PromptTokensDetails.CachedTokens
	}
	c.answer.Cost.Add(reviewer.Cost{InputTokens: int64(max(0, usage.PromptTokens-cached)), OutputTokens: int64(usage.CompletionTokens), CacheReadTokens: int64(cached)})
	if response.Model != "" {
		c.answer.Models = []string{response.Model}
	}
}
