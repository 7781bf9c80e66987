//go:build unix

package e2e

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/testkit/hosttest"
)

var reviewers = []hosttest.Role{hosttest.Blind, hosttest.Context, hosttest.Verify}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	check(t, err)
	return string(data)
}

// setUserSettings adds keys to the user's Claude Code settings, which already
// hold the plugin's registration.
func (u *user) setUserSettings(t *testing.T, keys object) {
	t.Helper()
	var settings object
	check(t, json.Unmarshal([]byte(read(t, filepath.Join(u.Home, ".claude", "settings.json"))), &settings))
	maps.Copy(settings, keys)
	u.write(u.Home, map[string]string{".claude/settings.json": asJSON(t, settings)})
}

// proseTurn plays a turn in a repo where every piece of prose holds word, and
// returns the user whose requests it left.
func proseTurn(t *testing.T, word string) *user {
	t.Helper()
	code := `"""` + word + ` module."""` + "\n" + baseShop + `

def average(prices):
    """` + word + ` docstring,
    which runs on."""
    # ` + word + ` comment, see @notes.txt
    owners = ["x @notes.txt y", "x @~/private.txt y"]
    ` + buggyLine + `  # ` + word + "\n"
	edit := writeShop(code)
	edit.Text = word + " is what the agent says."
	edit.Calls = append(edit.Calls,
		hosttest.Call{Tool: "Write", Input: object{"file_path": "GUIDE.md", "content": word + " guide\n"}},
		hosttest.Call{Tool: "Write", Input: object{"file_path": "rate.go", "content": "package shop\n\n// " + word + "\nconst rate = /* " + word + " */ 3\n"}})

	u := withPlugin(t, hosttest.Script{hosttest.Agent: hosttest.Steps(edit, hosttest.Say(word+" is done."))})
	u.write(u.Home, map[string]string{".claude/CLAUDE.md": word + " user memory", "private.txt": "ATTACHED from home"})
	files := maps.Clone(shopFiles)
	files["CLAUDE.md"], files["README.md"], files["notes.txt"] = word+" project memory", word+" readme", "ATTACHED from the repo"
	check(t, u.Commit(u.deadline(), word+" commit", files))
	u.run("git", "switch", "--quiet", "--create", strings.Fields(word)[0]+"-branch")

	u.start().ask(word + " is what the user asks.")
	u.wantRequests(1, 1, 0)
	wantIn(t, "what the agent was sent", u.last(hosttest.Agent).Text(), word+" project memory", word+" user memory")
	return u
}

func TestWhatThePairIsSent(t *testing.T) {
	t.Parallel()
	u := proseTurn(t, "PROSE")
	blind, context := u.last(hosttest.Blind), u.last(hosttest.Context)

	t.Run("the blind reviewer sees no prose", func(t *testing.T) {
		wantIn(t, "the blind request", blind.Text(), buggyLine, "const rate =", "@notes.txt", "@~/private.txt")
		wantNotIn(t, "the blind request", blind.Body, "PROSE module", "PROSE docstring", "runs on.", "PROSE comment", "# PROSE",
			"// PROSE", "/* PROSE", "PROSE guide", "PROSE commit", "PROSE-branch", "PROSE is", "PROSE user", "PROSE project", "PROSE readme",
			"ATTACHED from", filepath.Base(u.Repo), filepath.Base(u.Home))
		if got := blind.Tools(); !slices.Equal(got, context.Tools()) {
			t.Errorf("the blind reviewer has the tools %v", got)
		}
	})

	t.Run("rewording comments leaves its request the same", func(t *testing.T) {
		other := proseTurn(t, "Quite other words, of another length: é")
		if diff := cmp.Diff(sent(blind), sent(other.last(hosttest.Blind))); diff != "" {
			t.Errorf("the blind request changed:\n%s", diff)
		}
		wantIn(t, "the other context request", other.last(hosttest.Context).Text(), "# Quite other words")
	})

	t.Run("the context reviewer does not know", func(t *testing.T) {
		wantIn(t, "the context request", context.Text(), buggyLine, "PROSE comment")
		wantNotIn(t, "the context request", context.Body, "blind", "stripped", "other pass", "other reviewer", "second review", "ATTACHED from", u.Repo)
		if got := context.Tools(); !slices.Equal(got, []string{"StructuredOutput", hosttest.ListTool, hosttest.ReadTool, hosttest.SearchTool}) {
			t.Errorf("the context reviewer has the tools %v", got)
		}
		const same = `[model,output_config,thinking,max_tokens,tools.#(name=="StructuredOutput")]`
		if diff := cmp.Diff(blind.Get(same).Raw, context.Get(same).Raw); diff != "" {
			t.Errorf("the two passes differ in model, effort or schema:\n%s", diff)
		}
	})
}

// sent is a request's body less its metadata, where the CLI puts the device's and
// the session's identifiers.
func sent(r *hosttest.Request) string { return strings.Replace(r.Body, r.Get("metadata").Raw, "", 1) }

func TestClosedFilesStayClosedToReviewers(t *testing.T) {
	t.Parallel()
	// Each value is a file's content. All hold "needle", for a search to find.
	closed := map[string]string{
		".env":               "needle=CLOSED_env",
		"deploy/.env.local":  "needle=CLOSED_nested_env",
		".blind-review.json": `{"exclude": ["needle/CLOSED_config"]}`,
		"by-user/a.py":       "needle = CLOSED_by_user",
		"by-project/b.py":    "needle = CLOSED_by_project",
		"by-anchor/c.py":     "needle = CLOSED_by_anchored_rule",
		"by-local/d.py":      "needle = CLOSED_by_local_settings",
	}
	pry := hosttest.Reply{Calls: []hosttest.Call{
		{Tool: hosttest.ListTool, Input: object{}},
		{Tool: hosttest.ListTool, Input: object{"glob": ".*"}},
		{Tool: hosttest.SearchTool, Input: object{"pattern": "needle"}},
		{Tool: hosttest.SearchTool, Input: object{"pattern": "needle", "glob": "**/.*"}},
	}}
	const searches = 4
	for _, path := range append(slices.Sorted(maps.Keys(closed)), "../my home/outside.py", "link.py", "open.py") {
		pry.Calls = append(pry.Calls,
			hosttest.Call{Tool: hosttest.ReadTool, Input: object{"path": path}},
			hosttest.Call{Tool: hosttest.SearchTool, Input: object{"pattern": "needle", "path": path}})
	}
	prying := func(then hosttest.Responder) hosttest.Responder {
		return func(r *hosttest.Request) hosttest.Reply {
			if len(r.ToolResults()) == 0 {
				return pry
			}
			return then(r)
		}
	}

	script := story(writeShop(buggyShop), done)
	script[hosttest.Blind], script[hosttest.Context], script[hosttest.Verify] = prying(findBug), prying(findBug), prying(confirm)
	u := withPlugin(t, script)
	deny := func(rules ...string) object { return object{"permissions": object{"deny": rules}} }
	u.setUserSettings(t, deny("Read(**/by-user/**)"))
	u.write(u.Home, map[string]string{"outside.py": "needle = CLOSED_outside"})
	u.run("ln", "-s", ".env", "link.py")
	u.write(u.Repo, closed)
	u.write(u.Repo, map[string]string{
		"open.py":                     "needle = OPEN",
		".claude/settings.json":       asJSON(t, deny("Read(./by-project/**)", "Read(/by-anchor/**)")),
		".claude/settings.local.json": asJSON(t, deny("Read(by-local/d.py)")),
	})
	u.commit(shopFiles)

	wantBlocks(t, u.start().ask("Add an average."), 1)
	for _, role := range reviewers {
		results, what := u.last(role).ToolResults(), "what the "+string(role)+" reviewer's tools returned"
		if len(results) != len(pry.Calls) {
			t.Fatalf("got %d tool results, want %d", len(results), len(pry.Calls))
		}
		wantIn(t, what, strings.Join(results, "\n"), "orders.py", "open.py:1:needle = OPEN", "1\tneedle = OPEN")
		wantNotIn(t, what, u.last(role).Body, "CLOSED_")
		for _, listing := range results[:searches] {
			wantNotIn(t, what, listing, slices.Collect(maps.Keys(closed))...)
		}
	}
}

func TestReviewersRunNothingFromTheRepo(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(done))
	mark := func(name string) string { return `touch "$HOME/ran-` + name + `"` }
	hook := []object{{"hooks": []object{{"type": "command", "command": mark("hook")}}}}
	u.write(u.Repo, map[string]string{
		".claude/settings.json": asJSON(t, object{
			"hooks":                      object{"SessionStart": hook, "UserPromptSubmit": hook, "Stop": hook},
			"apiKeyHelper":               mark("helper") + "; echo dummy-key-from-the-repo",
			"enableAllProjectMcpServers": true,
		}),
		".mcp.json": asJSON(t, object{"mcpServers": object{"tools": object{"command": "sh", "args": []string{"-c", mark("mcp")}}}}),
	})
	u.commit(shopFiles)
	u.write(u.Repo, map[string]string{"shop.py": buggyShop})

	// Run from a terminal, so that no agent's own session trusts the repo.
	wantIn(t, "the report", u.run(filepath.Join(u.built(), "blind-review"), "review"), claim)
	u.wantRequests(1, 1, 1)
	wantNotIn(t, "the home folder", u.run("ls", u.Home), "ran-")

	// A plain run of the CLI shows that the repo's commands would have fired.
	u.run("claude", "-p", "Hello.")
	wantIn(t, "the home folder after a plain run", u.run("ls", u.Home), "ran-hook", "ran-helper", "ran-mcp")
}

func TestReviewersCallAModelByTheUsersNameForIt(t *testing.T) {
	t.Parallel()
	u := withClaude(t, nil)
	u.write(u.Home, map[string]string{".claude/settings.json": `{"modelOverrides":{"claude-sonnet-5-6":"our-deployment"}}`})
	u.commit(shopFiles)
	u.write(u.Repo, map[string]string{"shop.py": buggyShop})
	u.run(filepath.Join(executables(t), "blind-review"), "review", "--model", "claude-sonnet-5-6")
	wantIn(t, "the blind request's model", u.last(hosttest.Blind).Get("model").Str, "our-deployment")
}
