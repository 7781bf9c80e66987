package repotest

// FakeClaude starts a shell script that stands in for the CLI. In a review it has read the question into $start
// and $prompt. `search FILE` adds to the file every line that the reviewer's tools can reach.
const FakeClaude = `#!/bin/sh
[ "$1" != -p ] || { read -r start; read -r prompt; }
mcp() {
	printf '{"type":"control_request","request_id":"r","request":{"subtype":"mcp_message","message":{"jsonrpc":"2.0",%s}}}\n' "$1"
	read -r reply
}
search() {
	case $start in *sdkMcpServers*) ;; *) return ;; esac
	mcp '"id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"fake","version":"1"}}'
	mcp '"method":"notifications/initialized"'
	mcp '"id":2,"method":"tools/call","params":{"name":"search","arguments":{"pattern":"."}}'
	printf '%s\n' "$reply" >>"$1"
}
`
