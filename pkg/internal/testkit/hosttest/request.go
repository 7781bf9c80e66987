package hosttest

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A Role is who sent a request.
type Role string

// Reviewers carry no name, so they are told apart by their tools and schema.
const (
	Agent      Role = "agent"      // can write files
	Blind      Role = "blind"      // is asked for findings, from code alone
	Context    Role = "context"    // is asked for findings, with the comments
	Verify     Role = "verify"     // is asked for verdicts
	Divergence Role = "divergence" // is asked for comments
	Recheck    Role = "recheck"    // is asked for verdicts and findings
	Other      Role = "other"      // the CLI's own calls, such as the one for a session's title
)

const answerTool = "StructuredOutput"

// The tools that a reviewer reads the repo with.
const (
	ListTool   = "mcp__files__list"
	SearchTool = "mcp__files__search"
	ReadTool   = "mcp__files__read"
)

// A Request is one call to the Messages API, as it arrived.
type Request struct {
	Header http.Header
	Body   string
}

// Get returns the part of the body at a gjson path.
func (r *Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Tools returns the names of the tools on offer, sorted. It leaves out a
// placeholder that the CLI adds by itself, which does nothing.
func (r *Request) Tools() []string {
	return slices.Sorted(slices.Values(leaves(r.Get(`tools.#(name!="DeferredToolPlaceholder")#.name`))))
}

func (r *Request) schema() gjson.Result {
	return r.Get(`tools.#(name=="` + answerTool + `").input_schema`)
}

// Role says who sent the request.
func (r *Request) Role() Role {
	asked, tools := r.schema().Get("properties"), r.Tools()
	switch {
	case asked.Get("comments").Exists():
		return Divergence
	case asked.Get("verdicts").Exists() && asked.Get("findings").Exists():
		return Recheck
	case asked.Get("verdicts").Exists():
		return Verify
	case asked.Get("findings").Exists() && strings.Contains(r.Get("system").Raw, "a comment that a tool obeys"):
		return Context
	case asked.Get("findings").Exists():
		return Blind
	case slices.Contains(tools, "Write"):
		return Agent
	}
	return Other
}

// Text returns every string in the system prompt and the messages, decoded,
// one after another.
func (r *Request) Text() string {
	return strings.Join(leaves(r.Get("[system,messages]")), "\n")
}

// ClaimIDs returns the claims that a verify request wants verdicts on.
func (r *Request) ClaimIDs() []string {
	return leaves(r.schema().Get("properties.verdicts.items.properties.id.enum"))
}

// ToolResults returns the text of each tool result so far, in the order of the
// calls, which need not be the order in which they finished.
func (r *Request) ToolResults() []string {
	blocks := r.Get("messages.#.content|@flatten")
	var results []string
	for _, id := range leaves(blocks.Get(`#(type=="tool_use")#.id`)) {
		results = append(results, strings.Join(leaves(blocks.Get(`#(tool_use_id=="`+id+`").content`)), "\n"))
	}
	return results
}

// leaves returns the strings within v, in document order.
func leaves(v gjson.Result) []string {
	if v.Type == gjson.String {
		return []string{v.Str}
	}
	var all []string
	if v.Type == gjson.JSON {
		v.ForEach(func(_, child gjson.Result) bool {
			all = append(all, leaves(child)...)
			return true
		})
	}
	return all
}
