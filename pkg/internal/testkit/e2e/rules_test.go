//go:build unix

package e2e

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/hosttest"
)

// reading tries to read each file, and then gives the reply.
func reading(then hosttest.Reply, paths ...string) hosttest.Responder {
	return func(r *hosttest.Request) (reply hosttest.Reply) {
		if len(r.ToolResults()) > 0 {
			return then
		}
		for _, path := range paths {
			call := hosttest.Call{Tool: hosttest.ReadTool, Input: object{"path": path}}
			if r.Role() == hosttest.Agent {
				call = hosttest.Call{Tool: "Read", Input: object{"file_path": path}}
			}
			reply.Calls = append(reply.Calls, call)
		}
		return reply
	}
}

func TestWhatARuleClosesToTheAgentIsNotSent(t *testing.T) {
	t.Parallel()
	paths := []string{"[id]/x.py", "space.py", "class/a.py", "caret/a.py", "upper.py", `back\slash/x.py`, "open.py"}
	u := withClaude(t, hosttest.Script{
		hosttest.Agent:   reading(hosttest.Say("Done."), paths...),
		hosttest.Context: reading(hosttest.Answer(object{"findings": []any{}}), paths...),
	})
	deny := func(rules ...string) {
		u.write(u.Home, map[string]string{".claude/settings.json": asJSON(t, object{"permissions": object{"deny": rules}})})
	}
	deny(`Read(\\[id\\]/**)`, "Read(space.py )", "Read(class/[!a].py)", "Read(caret/[^a].py)",
		"Read(/"+strings.ToUpper(u.Repo)+"/upper.py)", `Read(back\\\\slash/**)`)
	u.commit(shopFiles)
	for _, path := range paths {
		u.write(u.Repo, map[string]string{path: "CLOSED_" + strings.Map(letter, path) + " = 1\n"})
	}
	u.write(u.Repo, map[string]string{"open.py": "OPEN_TO_ALL = 1\n"})

	program := filepath.Join(executables(t), "blind-review")
	u.start().ask("Read them.")
	u.run(program, "review")
	for _, role := range []hosttest.Role{hosttest.Agent, hosttest.Blind, hosttest.Context} {
		wantIn(t, "the "+string(role)+" request", u.last(role).Body, "OPEN_TO_ALL")
		wantNotIn(t, "the "+string(role)+" request", u.last(role).Body, "CLOSED_")
	}

	for _, rule := range []string{"*", "Re*"} {
		deny(rule)
		wantNotIn(t, "a dry run under the rule "+rule, u.run(program, "review", "--dry-run"), "OPEN_TO_ALL")
	}
}

func letter(r rune) rune {
	if r < 'a' || r > 'z' {
		return -1
	}
	return r
}

func TestAnAuditLeavesTheUsersProviderAlone(t *testing.T) {
	t.Parallel()
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the provider was sent %s", r.URL)
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer provider.Close()
	u := withClaude(t, nil)
	u.Env["CLAUDE_CODE_USE_MANTLE"], u.Env["CLAUDE_CODE_SKIP_MANTLE_AUTH"], u.Env["ANTHROPIC_BEDROCK_MANTLE_BASE_URL"] = "1", "1", provider.URL
	u.Env["AWS_REGION"], u.Env["AWS_EC2_METADATA_DISABLED"] = "us-east-1", "true"
	wantIn(t, "the audit", u.run(filepath.Join(executables(t), "blind-review"), "audit"), "Leaks: none")
}
