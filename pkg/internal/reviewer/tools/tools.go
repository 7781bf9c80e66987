// Package tools is what a built-in reviewer reads the repo with: list, search and read, within an allowance.
// Nothing that it says depends on which view the tree is.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/reviewer"
)

// ServerName is the name under which a CLI should know the MCP server.
const ServerName = "files"

// Definition is a tool as a model is told of it.
type Definition struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

type tool struct {
	Definition
	run func(*Set, context.Context, arguments) (string, error)
}

// arguments are those of all the tools. Each schema lists the ones that its tool uses.
type arguments struct {
	Path, Glob, Pattern       string
	IgnoreCase                bool `json:"ignore_case"`
	FilesOnly                 bool `json:"files_only"`
	Context, Offset, From, To int
}

const (
	scopeProperties = `"path":{"type":"string","description":"A folder or file, from the repository's root. Default: the whole repository."},` +
		`"glob":{"type":"string","description":"Only files that match, such as *.go, *.{ts,tsx} or src/**/test_*.py. A leading ! leaves them out instead."},` +
		`"offset":{"type":"integer","description":"Skip this many results, to continue an earlier call."}`
	dependencyNote = " The source of dependencies that git ignores (node_modules, site-packages, vendor) is left out unless path or glob names that folder."
)

var all = []tool{
	{Definition{
		"list", "List the repository's files, in order of path. A large folder is shown one level deep." + dependencyNote,
		json.RawMessage(`{"type":"object","properties":{` + scopeProperties + `}}`),
	}, (*Set).list},
	{Definition{
		"search", "Search the repository's files for a regular expression, line by line, as grep does. Gives path:line:text." + dependencyNote,
		json.RawMessage(`{"type":"object","required":["pattern"],"properties":{` +
			`"pattern":{"type":"string","description":"An RE2 regular expression, such as \\bparse(Int|Float)\\(. No lookaround or backreferences."},` +
			`"ignore_case":{"type":"boolean"},` +
			`"context":{"type":"integer","description":"How many lines to show before and after each match."},` +
			`"files_only":{"type":"boolean","description":"Give only the paths of the files that match."},` + scopeProperties + `}}`),
	}, (*Set).search},
	{Definition{
		"read", "Read a file, or a range of its lines, with line numbers. Blank lines are left out. In a long file, search first and read the part that you need.",
		json.RawMessage(`{"type":"object","required":["path"],"properties":{` +
			`"path":{"type":"string","description":"From the repository's root."},` +
			`"from":{"type":"integer","description":"The first line. Default: 1."},` +
			`"to":{"type":"integer","description":"The last line. Default: as many as fit."}}}`),
	}, (*Set).read},
}

// Set is the tools of one reviewer call. It is safe for concurrent use.
type Set struct {
	ctx       context.Context // the reviewer call's, which a transport does not pass on
	tree      *access.Tree
	allowance *allowance
}

// New returns the tools over the request's tree, which must not be nil. They last as long as ctx.
func New(ctx context.Context, request reviewer.Request) *Set {
	return &Set{ctx: ctx, tree: request.Tree, allowance: newAllowance(ctx, len(request.Prompt))}
}

// Definitions describes the tools.
func Definitions() []Definition {
	var definitions []Definition
	for _, t := range all {
		definitions = append(definitions, t.Definition)
	}
	return definitions
}

// Call runs a tool on JSON arguments. The text is for the model, whether or not the call failed.
func (s *Set) Call(name string, args []byte) (text string, failed bool) {
	if s.Spent() {
		return refusal, true
	}
	ctx, cancel := s.allowance.limit(s.ctx)
	defer cancel()
	text, err := s.run(ctx, name, args)
	switch {
	case err != nil && ctx.Err() != nil:
		return refusal, true
	case err != nil:
		text = err.Error()
	}
	return strings.ToValidUTF8(text, "\ufffd") + s.allowance.charge(len(text)), err != nil
}

func (s *Set) run(ctx context.Context, name string, args []byte) (string, error) {
	i := slices.IndexFunc(all, func(t tool) bool { return t.Name == name })
	if i < 0 {
		return "", fmt.Errorf("there is no tool named %.80q; use list, search or read", name)
	}
	var a arguments
	if len(bytes.TrimSpace(args)) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(args))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&a); err != nil {
			return "", fmt.Errorf("the arguments do not fit (%.200s); %s takes %s", err.Error(), name, all[i].Schema)
		}
	}
	return all[i].run(s, ctx, a)
}

// WindDown is for a reviewer whose money is running out. The next result says that it is the last, and later calls are refused.
func (s *Set) WindDown() { s.allowance.windDown() }

// Spent reports whether every further call will be refused.
func (s *Set) Spent() bool { return s.allowance.spent() }

// Server returns an MCP server with the tools.
func (s *Set) Server() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: ServerName, Version: "1"}, nil)
	for _, t := range all {
		described := &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		server.AddTool(described, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, failed := s.Call(t.Name, call.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failed}, nil
		})
	}
	return server
}
