package codex

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"time"
)

// Codex reads files through a shell, and its read-only sandbox lets that shell read the whole disk.
// So a reviewer gets no shell, and reads through this MCP server, which lasts for one call.

// serveTree serves a tree on loopback, and returns the entry for Codex's config.toml.
func serveTree(t *tree) (entry table, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	s := &treeServer{tree: t, authorization: "Bearer " + rand.Text()}
	server := &http.Server{Handler: http.MaxBytesHandler(s, 1<<20), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // Codex reports a server that is gone
	return table{
		"url": "http://" + listener.Addr().String(), "http_headers": table{"Authorization": s.authorization},
		"required": true, "omit_tools_from": []string{"deferred"},
	}, func() { _ = server.Close() }, nil
}

type treeServer struct {
	tree          *tree
	authorization string // other users of the machine can reach the port too
}

const treeTools = `[
{"name":"list","description":"List the files of the working folder.","annotations":{"readOnlyHint":true},
 "inputSchema":{"type":"object","properties":{"glob":{"type":"string","description":"only these files or folders, as in a .gitignore"}}}},
{"name":"search","description":"Find lines in the files of the working folder.","annotations":{"readOnlyHint":true},
 "inputSchema":{"type":"object","required":["pattern"],"properties":{"pattern":{"type":"string","description":"an RE2 regular expression"},
  "glob":{"type":"string","description":"only these files or folders, as in a .gitignore"}}}},
{"name":"read","description":"Read a file of the working folder, with line numbers.","annotations":{"readOnlyHint":true},
 "inputSchema":{"type":"object","required":["path"],"properties":{"path":{"type":"string","description":"relative to the working folder"},
  "from":{"type":"integer","description":"the first line"},"to":{"type":"integer","description":"the last line"}}}}]`

func (s *treeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Name      string
			Arguments json.RawMessage
		}
	}
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(s.authorization)) == 0:
		w.WriteHeader(http.StatusForbidden)
		return
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	err := json.NewDecoder(r.Body).Decode(&call)
	switch {
	case err != nil:
		w.WriteHeader(http.StatusBadRequest)
		return
	case call.ID == nil: // a notification
		w.WriteHeader(http.StatusAccepted)
		return
	}
	reply := table{"jsonrpc": "2.0", "id": call.ID}
	switch call.Method {
	case "initialize":
		reply["result"] = table{"protocolVersion": "2025-06-18", "capabilities": table{"tools": table{}}, "serverInfo": table{"name": "files", "version": "1"}}
	case "ping":
		reply["result"] = table{}
	case "tools/list":
		reply["result"] = table{"tools": json.RawMessage(treeTools)}
	case "tools/call":
		text, err := s.tree.use(r.Context(), call.Params.Name, call.Params.Arguments)
		if err != nil {
			text = err.Error()
		}
		reply["result"] = table{"content": []table{{"type": "text", "text": text}}, "isError": err != nil}
	default:
		reply["error"] = table{"code": -32601, "message": "this server has only tools"}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // it fails only when Codex has gone
}
