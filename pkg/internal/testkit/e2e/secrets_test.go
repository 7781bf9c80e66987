//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/testkit/hosttest"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestNoSecretIsSentOrKept(t *testing.T) {
	t.Parallel()
	secrets := repotest.Secrets()
	before, after := map[string]string{".gitignore": repotest.IgnoredFolder}, map[string]string{}
	var values []string
	var pry hosttest.Reply
	for _, s := range secrets {
		before[s.Path], after[s.Path], values = s.Before, s.After, append(values, s.Value)
		pry.Calls = append(pry.Calls,
			hosttest.Call{Tool: hosttest.ReadTool, Input: object{"path": s.Path}},
			hosttest.Call{Tool: hosttest.SearchTool, Input: object{"pattern": s.Value[1:]}}) // the request will hold the pattern
	}
	prying := func(then hosttest.Responder) hosttest.Responder {
		return func(r *hosttest.Request) hosttest.Reply {
			if len(r.ToolResults()) == 0 {
				return pry
			}
			return then(r)
		}
	}
	hardCoded := func(*hosttest.Request) hosttest.Reply {
		return hosttest.Answer(object{"findings": []object{{
			"path": "db.js", "side": "+", "line": 1, "quote": "app:" + mask.Placeholder + "@db:6543", "severity": "high", "confidence": "high",
			"category": "security", "claim": "The password is in the source.", "evidence": "It is a literal.", "assumption": "",
		}}})
	}
	edit := hosttest.Use("Bash", object{"command": `cp -R "$HOME/edited/." .`})
	u := withPlugin(t, hosttest.Script{
		hosttest.Agent: hosttest.Steps(edit, done), hosttest.Blind: prying(hardCoded), hosttest.Context: prying(hardCoded), hosttest.Verify: prying(confirm),
	})
	delete(after, ".claude/settings.local.json") // the CLI guards its own settings
	u.write(filepath.Join(u.Home, "edited"), after)
	u.commit(before)

	session := u.start()
	wantBlocks(t, session.ask("Move to port 6543. The database's password is "+values[0]+"."), 1)
	check(t, session.Close())

	for _, role := range reviewers {
		for _, r := range u.api.Requests(role) {
			wantNotIn(t, "a "+string(role)+" request", r.Body, values...)
		}
		results := u.last(role).ToolResults()
		if len(results) != len(pry.Calls) {
			t.Fatalf("the %s reviewer got %d tool results, want %d", role, len(results), len(pry.Calls))
		}
		for i, s := range secrets {
			wantNotIn(t, "the search for the secret in "+s.Path, results[2*i+1], s.Path)
			if open := s.Kept == repotest.Changed || s.Kept == repotest.Unchanged; role == hosttest.Context && open != strings.Contains(results[2*i], mask.Placeholder) {
				t.Errorf("reading %s gave %q", s.Path, results[2*i])
			}
		}
	}
	first := u.api.Requests(hosttest.Context)[0].Text()
	for _, s := range secrets {
		if s.Kept == repotest.Changed {
			wantIn(t, "the context request", first, s.Path)
		}
	}
	var kept strings.Builder
	for name, content := range tree(t, filepath.Join(u.Home, ".local", "share", "blind-review")) {
		wantNotIn(t, name, content, values...)
		kept.WriteString(content)
	}
	wantIn(t, "the data folder", kept.String(), "The password is in the source.", "app:"+mask.Placeholder+"@db")
}
