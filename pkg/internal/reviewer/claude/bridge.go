package claude

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// bridge is an MCP transport over the CLI's control channel, the only way to a server that --safe-mode leaves open.
type bridge struct {
	send     func(...object)
	incoming chan jsonrpc.Message
	closed   chan struct{}
	close    sync.Once
	waiting  sync.Map // for the id of each unanswered call, that of the control request that brought it
}

func newBridge(send func(...object)) *bridge {
	return &bridge{send: send, incoming: make(chan jsonrpc.Message), closed: make(chan struct{})}
}

// deliver hands the server a message from the CLI.
func (b *bridge) deliver(controlID string, data []byte) {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		b.send(controlError(controlID, err.Error()))
		return
	}
	if call, ok := message.(*jsonrpc.Request); ok && call.IsCall() {
		b.waiting.Store(call.ID, controlID)
	} else { // the CLI waits for a reply even to a notification
		b.reply(controlID, json.RawMessage(`{"jsonrpc":"2.0","id":0,"result":{}}`))
	}
	select {
	case b.incoming <- message:
	case <-b.closed:
	}
}

func (b *bridge) reply(controlID any, message json.RawMessage) {
	b.send(object{"type": "control_response", "response": object{
		"subtype": "success", "request_id": controlID, "response": object{"mcp_response": message},
	}})
}

func (b *bridge) Connect(context.Context) (mcp.Connection, error) { return b, nil }

func (b *bridge) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-b.incoming:
		return message, nil
	case <-b.closed:
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Write passes on responses. The tools send nothing else that the CLI needs.
func (b *bridge) Write(_ context.Context, message jsonrpc.Message) error {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return nil
	}
	data, err := jsonrpc.EncodeMessage(response)
	if err != nil {
		return err
	}
	controlID, ok := b.waiting.LoadAndDelete(response.ID)
	if ok {
		b.reply(controlID, data)
	}
	return nil
}

func (b *bridge) Close() error {
	b.close.Do(func() { close(b.closed) })
	return nil
}

func (b *bridge) SessionID() string { return "" }
