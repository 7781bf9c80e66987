package claude

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/tools"
)

// AnswerTool is the tool that the CLI adds for a model to answer in a schema.
const AnswerTool = "StructuredOutput"

const (
	longestLine = 32 << 20
	// requestsToFinish is what a reviewer needs after it is wound down: the request under way, the one that
	// learns of it, and the answer.
	requestsToFinish = 3
	windDownShare    = 0.7

	startID = "start"
)

type object = map[string]any

// stream is one conversation with the CLI in stream-json. It is read as it comes, so what it has noted
// holds even if the CLI never finishes.
type stream struct {
	request reviewer.Request
	tools   *tools.Set // nil without a tree
	bridge  *bridge

	writing sync.Mutex
	in      io.WriteCloser

	answer      reviewer.Answer
	costQueries int
	streamed    string          // the id of the last message that came as a stream
	offered     json.RawMessage // the model's last answer, which the CLI may not have accepted
	result      gjson.Result
	stopped     error // why we did not wait for a result
}

// talk asks the question, and serves the tools until the CLI's output ends.
func (s *stream) talk(ctx context.Context, in io.WriteCloser, out io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.in = in
	start := object{"subtype": "initialize", "systemPrompt": []string{s.request.System}, "jsonSchema": s.request.Schema}
	if s.request.Tree != nil {
		s.tools, s.bridge = tools.New(ctx, s.request), newBridge(s.send)
		defer func() { _ = s.bridge.Close() }()
		if _, err := s.tools.Server().Connect(ctx, s.bridge, nil); err != nil {
			return err
		}
		start["sdkMcpServers"] = []string{tools.ServerName}
	}
	s.send(controlRequest(startID, start), userMessage(s.request))

	lines := bufio.NewScanner(out)
	lines.Buffer(nil, longestLine)
	for s.stopped == nil && lines.Scan() {
		if gjson.ValidBytes(lines.Bytes()) {
			s.handle(gjson.ParseBytes(lines.Bytes()))
		}
	}
	return cmp.Or(s.stopped, lines.Err())
}

// send writes the messages in order. It does not wait, since the CLI may itself be waiting for us to read.
// A failed write means that the CLI has gone, which shows in its output.
func (s *stream) send(messages ...object) {
	go func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		for _, message := range messages {
			_ = json.NewEncoder(s.in).Encode(message)
		}
	}()
}

func (s *stream) handle(event gjson.Result) {
	switch event.Get("type").Str {
	case "system":
		s.answer.Version = cmp.Or(s.answer.Version, event.Get("claude_code_version").Str)
		if OlderThanMin(s.answer.Version) {
			s.stopped = tooOld("version " + s.answer.Version)
		} else if event.Get("subtype").Str == "api_retry" {
			s.stopped = longRetry(event)
		}
	case "control_request":
		s.serve(event.Get("request_id").Str, event.Get("request"))
	case "control_response":
		s.noteReply(event.Get("response.request_id").Str, event.Get("response.response"))
	case "stream_event":
		s.streamed = cmp.Or(event.Get("event.message.id").Str, s.streamed)
		if event.Get("event.type").Str == "message_stop" {
			s.askCost()
		}
	case "assistant":
		if input := event.Get(`message.content.#(name=="` + AnswerTool + `").input`); input.IsObject() {
			s.offered = json.RawMessage(input.Raw)
		}
		if event.Get("message.id").Str != s.streamed { // it came whole, so no message_stop follows
			s.askCost()
		}
	case "result":
		s.finish(event)
	}
}

// serve answers a request of the CLI's, which would otherwise wait for ever.
func (s *stream) serve(id string, request gjson.Result) {
	if s.bridge == nil || request.Get("subtype").Str != "mcp_message" {
		s.send(controlError(id, "not supported"))
		return
	}
	s.bridge.deliver(id, []byte(request.Get("message").Raw))
}

// askCost asks the CLI, which knows the prices, what has been spent so far. The options keep it from
// reading transcripts for the answer, and from holding up our other messages meanwhile.
func (s *stream) askCost() {
	s.costQueries++
	s.send(controlRequest(fmt.Sprint("cost-", s.costQueries), object{"subtype": "get_usage", "skip_behaviors": true, "detached": true}))
}

func (s *stream) noteReply(id string, reply gjson.Result) {
	if id == startID {
		s.answer.Payer = payer(reply.Get("account"))
		return
	}
	usage := reply.Get("session.model_usage")
	cost := reviewer.Cost{USD: reply.Get("session.total_cost_usd").Float()}
	for _, model := range usage.ForEach {
		cost.Add(reviewer.Cost{
			InputTokens: model.Get("inputTokens").Int(), OutputTokens: model.Get("outputTokens").Int(),
			CacheReadTokens: model.Get("cacheReadInputTokens").Int(), CacheCreationTokens: model.Get("cacheCreationInputTokens").Int(),
		})
	}
	if s.result.Exists() || cost.Tokens() <= s.answer.Cost.Tokens() { // replies need not come in order
		return
	}
	step, budget := cost.USD-s.answer.Cost.USD, s.request.BudgetUSD
	s.answer.Cost, s.answer.Models = cost, modelNames(usage)
	if s.tools != nil && budget > 0 && (cost.USD >= windDownShare*budget || cost.USD+requestsToFinish*step >= budget) {
		s.tools.WindDown()
	}
}

// finish takes the CLI's own totals, and lets it exit.
func (s *stream) finish(result gjson.Result) {
	s.result = result
	_ = s.in.Close()
	usage := result.Get("usage")
	if usage.IsObject() {
		s.answer.Usage = json.RawMessage(usage.Raw)
	}
	s.answer.Cost = reviewer.Cost{
		USD:         max(0, result.Get("total_cost_usd").Float()),
		InputTokens: usage.Get("input_tokens").Int(), OutputTokens: usage.Get("output_tokens").Int(),
		CacheReadTokens: usage.Get("cache_read_input_tokens").Int(), CacheCreationTokens: usage.Get("cache_creation_input_tokens").Int(),
	}
	s.answer.Models = modelNames(result.Get("modelUsage"))
}

func modelNames(usage gjson.Result) (names []string) {
	for name := range usage.Map() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func controlRequest(id string, request object) object {
	return object{"type": "control_request", "request_id": id, "request": request}
}

func controlError(id, text string) object {
	return object{"type": "control_response", "response": object{"subtype": "error", "request_id": id, "error": text}}
}

// userMessage is the prompt. Without client_composed, the CLI would attach any file that the code mentions as @path.
func userMessage(r reviewer.Request) object {
	var content any = r.Prompt
	if len(r.Images) > 0 {
		var blocks []object
		for _, png := range r.Images {
			blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": png}})
		}
		content = append(blocks, object{"type": "text", "text": r.Prompt})
	}
	return object{"type": "user", "client_composed": true, "message": object{"role": "user", "content": content}}
}
