package codex

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"blind-review/pkg/internal/reviewer/tools"
)

// Codex reads files through a shell, and its read-only sandbox lets that shell read the whole disk.
// So a reviewer gets no shell, and reads through this MCP server, which lasts for one call.

// serve serves the tools on loopback, and returns the entry for Codex's config.toml.
func serve(set *tools.Set) (entry table, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	files := set.Server()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return files }, &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	authorization := "Bearer " + rand.Text() // other users of the machine can reach the port too
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(authorization)) == 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})}
	go func() { _ = server.Serve(listener) }() // Codex reports a server that is gone
	return table{
		"url": "http://" + listener.Addr().String(), "http_headers": table{"Authorization": authorization},
		"required": true, "omit_tools_from": []string{"deferred"},
	}, func() { _ = server.Close() }, nil
}
