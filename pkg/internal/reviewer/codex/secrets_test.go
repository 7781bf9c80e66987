package codex_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"blind-review/pkg/internal/access/mask"
	"blind-review/pkg/internal/testkit/repotest"
)

func TestCodexIsSentNoSecret(t *testing.T) {
	secrets := repotest.Secrets()
	files := []string{".gitignore", repotest.IgnoredFolder}
	var absent []string
	pry := "const show = async result => text((await result).content[0].text);\n"
	for _, s := range secrets {
		files, absent = append(files, s.Path, s.Before), append(absent, "!"+s.Value)
		// The request will hold the pattern, so that is not the whole value.
		pry += fmt.Sprintf("await show(tools.mcp__files__read({path: %q})); await show(tools.mcp__files__search({pattern: %q}));\n", s.Path, s.Value[1:])
	}
	w, api := codexWorld(t, files...)
	for _, s := range secrets {
		w.Write(s.Path, s.After)
	}
	api.reply = func(w http.ResponseWriter, body string) {
		switch {
		case strings.Contains(body, `"verdicts"`):
			say(w, `{"verdicts":[{"id":"c1","reason":"r","verdict":"confirmed","severity":null,"same_as":null,"proof":null,"request_quote":null}]}`)
		case scriptOutput(body) == nil:
			script(w, pry)
		default:
			say(w, repotest.Finding("db.js", 1, "app:"+mask.Placeholder+"@db:6543", "The password is in the source."))
		}
	}
	report := w.Must(w.CLI("review", "--format", "json"))
	repotest.Contains(t, report, append(absent, "The password is in the source.")...)
	for _, body := range api.sent("") {
		repotest.Contains(t, body, absent...)
	}
	printed := scriptOutput(api.sent(contextRequest)[1])[1:]
	if len(printed) != 2*len(secrets) {
		t.Fatalf("got %d tool results, want %d: %q", len(printed), 2*len(secrets), printed)
	}
	for i, s := range secrets {
		if open := s.Kept == repotest.Changed || s.Kept == repotest.Unchanged; open != strings.Contains(printed[2*i], mask.Placeholder) {
			t.Errorf("reading %s gave %q", s.Path, printed[2*i])
		}
		repotest.Contains(t, printed[2*i+1], "!"+s.Path)
	}
	repotest.Contains(t, w.Sh("find ../home/.local/share/blind-review -type f -exec cat {} +"), append(absent, "app:"+mask.Placeholder+"@db")...)
}
