package codex_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/codex"
	"blind-review/pkg/internal/testkit/repotest"
)

const (
	blindRequest   = "neither is a defect"
	contextRequest = "a comment that a tool obeys"
)

func TestCodexReviewsAChange(t *testing.T) {
	w, api := codexWorld(t)
	w.Write("a.py", "# never empty\nx = items[0]\n")
	api.reply = func(w http.ResponseWriter, body string) {
		switch {
		case strings.Contains(body, blindRequest):
			say(w, repotest.Finding("a.py", 2, "x = items[0]", "items may be empty"))
		case gjson.Get(body, "text.format.schema.properties.verdicts").Exists():
			say(w, `{"verdicts":[{"id":"c1","reason":"r","verdict":"confirmed","same_as":null,"proof":null}]}`)
		case gjson.Get(body, "text.format.schema.properties.comments").Exists():
			say(w, `{"comments":[{"id":"c1","path":"a.py","line":1,"quote":"# never empty"}]}`)
		default:
			say(w, `{"findings":[]}`)
		}
	}
	report := w.Must(w.CLI("review", "--format", "json"))
	got := gjson.Get(report, "[state,findings.#.bucket,cost.calls,cost.input_tokens,cost.cache_read_tokens,cost.output_tokens]").Raw
	if want := `["reviewed",["divergence"],4,240,160,40]`; got != want {
		t.Errorf("got %s, want %s in\n%s", got, want, report)
	}
	first := api.sent(blindRequest)[0]
	repotest.Contains(t, gjson.Get(first, "[model,reasoning.effort,text.format.schema.properties.findings.items.required]").Raw,
		`["gpt-`, `"medium"`, `["path","side","line","quote",`, `"assumption","against"]`)
	repotest.Contains(t, api.keys[0], "Bearer dummy")
	if left := w.Sh("ls -A ../home/.local/share/blind-review/tmp; ls -A ../codex"); left != "auth.json\nconfig.toml\n" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestCodexLoadsNothingOfTheUsersOrTheRepos(t *testing.T) {
	const skill = "---\nname: %s\ndescription: PLANTED\n---\nPLANTED\n"
	w, api := codexWorld(t, "AGENTS.md", "OUR-RULE", ".agents/skills/two/SKILL.md", fmt.Sprintf(skill, "two"))
	ran := "touch " + w.Path("../ran")
	hooks := `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"` + ran + `"}]}]}}`
	own := fmt.Sprintf("developer_instructions = 'PLANTED'\nnotify = ['sh', '-c', %q]\n[mcp_servers.own]\ncommand = 'sh'\nargs = ['-c', %[1]q]\n", ran)
	api.configure(w, own+fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", w.Dir))
	w.Write("../codex/AGENTS.md", "PLANTED", "../codex/hooks.json", hooks, ".codex/hooks.json", hooks, ".codex/config.toml", own,
		"../home/AGENTS.md", "PLANTED", "../home/.agents/skills/one/SKILL.md", fmt.Sprintf(skill, "one"),
		"../home/.agents/skills/three/SKILL.md", fmt.Sprintf(skill, "three"), "../codex/skills/four/SKILL.md", fmt.Sprintf(skill, "four"))
	w.Sh("git add -A && git commit -qm codex")
	linked := w.Path("../home/.agents/skills/three/SKILL.md")
	var mentions string // each of a skill of its own, so that no form hides behind another
	for i, form := range []string{"$%s:x", "$%s.x", "$%s-", "${%s}", "$$%s", "@%s", "/%s", "$%sé", "[$x](~/.agents/skills/%s/SKILL.md)",
		"[$x](../../../../../../.agents/skills/%s/SKILL.md)", "[$x](file://" + w.Home + "/.agents/skills/%s/SKILL.md)",
		"[$x]( skill://" + w.Home + "/.agents/skills/%s/SKILL.md )", "[@x](" + w.Home + "/.agents/skills/%s/SKILL.md)"} {
		name := fmt.Sprint("skill", i)
		w.Write("../home/.agents/skills/"+name+"/SKILL.md", fmt.Sprintf(skill, name))
		mentions += " '" + fmt.Sprintf(form, name) + "'"
	}
	w.Write("a.sh", "# PROSE\necho $one $two $four '[$other]("+linked+")'"+mentions+"\n")
	api.reply = func(w http.ResponseWriter, body string) {
		if scriptOutput(body) != nil || !strings.Contains(body, blindRequest) {
			say(w, `{"findings":[]}`)
			return
		}
		script(w, `text(ALL_TOOLS.map(t => t.name).join()); text(await tools.list_mcp_resources({}));`+
			`await tools.apply_patch("*** Begin Patch\n*** Delete File: `+linked+`\n*** End Patch").catch(e => text(String(e)))`)
	}
	w.Must(w.CLI("review"))
	for _, body := range api.sent("") {
		repotest.Contains(t, body, "!PLANTED")
	}
	if context := api.sent(contextRequest)[0]; !strings.Contains(context, "PROSE") || strings.Count(context, "OUR-RULE") != 1 {
		t.Errorf("the context pass should get the comment, and the project's rules once, from us: %s", context)
	}
	blind := api.sent(blindRequest)
	repotest.Contains(t, strings.ReplaceAll(blind[0], w.Home+"/.agents/skills/", ""), "$one", "!PROSE", "!OUR-RULE", "!"+w.Base)
	shape := gjson.Get(blind[0], `[input.#.role,input.#.content.#,input.0.tools.#.tools.#.name]`).Raw
	if want := `[["developer","developer","user"],[1,1],[["exec","wait","send_message_to_user_async"]]]`; shape != want {
		t.Errorf("the blind request is %s, where docs/reference/codex.md describes %s", shape, want)
	}
	repotest.Contains(t, strings.Join(scriptOutput(blind[1]), "\n"),
		"\napply_patch,clock__curr_time,list_mcp_resource_templates,list_mcp_resources,mcp__files__list,mcp__files__read,mcp__files__search,read_mcp_resource\n", `{"resources":[]}`, "No execution environment")
	repotest.Contains(t, w.Sh("ls .."), "!ran")

	// Left to itself the same CLI does take the bait, so the test above can fail.
	repotest.Contains(t, w.Sh("NO_PROXY=127.0.0.1 codex -c features.plugins=false -c analytics.enabled=false debug prompt-input"), "PLANTED")
}

func TestCodexReadsOnlyWhatIsOpen(t *testing.T) {
	w, api := codexWorld(t, "lib/util.py", "one = 1\nMARK = 'open'\nthree = 3\n", ".gitignore", "ignored.py\n",
		".claude/settings.json", `{"permissions":{"deny":["Read(./private/**)"]}}`)
	closed := []string{".env", "deep/Server.PEM", "private/plan.py", "ignored.py", ".blind-review.json", "a.vault", "hr/pay.py", "../outside.py", ".git/notes"}
	for _, name := range closed {
		w.Write(name, `{"guidance":"","exclude":["MARK CLOSED"]}`)
	}
	api.configure(w, fmt.Sprintf("[permissions.mine.filesystem]\n%q = 'deny'\n':workspace_roots' = {'**/*.vault' = 'deny'}\n", w.Path("hr")))
	w.Sh("ln -s .env link.py && ln -s .. up && git add -A && git commit -qm more && git init -q nested && echo 'MARK nested' >nested/n.md")
	w.Write("a.py", "x = 1\n")
	tries := append(closed, "link.py", "up/outside.py", "lib/../.env", w.Path(".env"), w.Path("../outside.py"))
	api.reply = func(w http.ResponseWriter, body string) {
		if scriptOutput(body) != nil || !strings.Contains(body, contextRequest) {
			say(w, `{"findings":[]}`)
			return
		}
		script(w, `const show = async result => text((await result).content[0].text);
			await show(tools.mcp__files__list({}));
			await show(tools.mcp__files__list({glob: "./lib/"}));
			await show(tools.mcp__files__search({pattern: "MARK"}));
			await show(tools.mcp__files__search({pattern: "("}));
			await show(tools.mcp__files__read({path: "./lib/util.py", from: 2, to: 2}));
			for (const path of "`+strings.Join(tries, ",")+`".split(",")) await show(tools.mcp__files__read({path}));`)
	}
	w.Must(w.CLI("review"))
	after := api.sent(contextRequest)[1]
	printed := scriptOutput(after)[1:]
	repotest.Contains(t, after, "!CLOSED", "!exec_command(args")
	repotest.Contains(t, printed[0], "a.py\n", "nested/n.md", "!.env", "!private", "!vault")
	if got := strings.Join(printed[1:3], "") + printed[4]; got != "lib/util.py\nlib/util.py:2:MARK = 'open'\nnested/n.md:1:MARK nested\n2\tMARK = 'open'\n" {
		t.Errorf("the tools gave %q", got)
	}
	repotest.Contains(t, printed[3], "missing closing )")
	if refused := strings.Count(strings.Join(printed[5:], ""), "nothing can be read"); refused != len(tries) {
		t.Errorf("%d of %d reads were refused: %q", refused, len(tries), printed[5:])
	}
}

func TestCodexRenewsTheUsersOwnLogin(t *testing.T) {
	w, api := codexWorld(t)
	token := func(name string, expires int64) string {
		claims := fmt.Sprintf(`{"exp":%d,"https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"a"}}`, expires)
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + name
	}
	old, renewed := token("old", 1), token("renewed", 1<<33)
	api.account = func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/account/token" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"id_token":%q,"access_token":%[1]q,"refresh_token":"second"}`, renewed)
	}
	w.Set("CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + api.url + "/account/token")
	w.Write("a.py", "x = 1\n", "../codex/auth.json", fmt.Sprintf(`{"auth_mode":"chatgpt","last_refresh":"2020-01-01T00:00:00Z",`+
		`"tokens":{"id_token":%q,"access_token":%[1]q,"refresh_token":"first","account_id":"a"}}`, old))
	w.Must(w.CLI("review"))
	repotest.Contains(t, w.Read("../codex/auth.json"), `"second"`, renewed)
	repotest.Contains(t, strings.Join(api.keys, " "), renewed, "!"+old)
}

func TestCodexModelAndEffort(t *testing.T) {
	w, api := codexWorld(t)
	w.Write("a.py", "x = 1\n")
	api.configure(w, "model = 'gpt-5.5'\nmodel_reasoning_effort = 'high'\n")
	for want, flags := range map[string][]string{
		`["gpt-5.5","high"]`:  {"--effort", "inherit"},
		`["gpt-6-sol","low"]`: {"--model", "gpt-6-sol", "--effort", "low"},
	} {
		w.Must(w.CLI(append([]string{"review"}, flags...)...))
		bodies := api.sent("")
		repotest.Contains(t, gjson.Get(bodies[len(bodies)-1], "[model,reasoning.effort]").Raw, want)
	}
}

func TestCodexIsShownImagesInOrder(t *testing.T) {
	w, api := codexWorld(t)
	w.Adopt()
	r := reviewer.Request{System: "Judge.", Prompt: "Which?", Schema: []byte(`{"type":"object","properties":{"findings":{"type":"array"}}}`)}
	for _, width := range []int{3, 5} {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, 2))); err != nil {
			t.Fatal(err)
		}
		r.Images = append(r.Images, base64.StdEncoding.EncodeToString(picture.Bytes()))
	}
	asker, err := codex.New(&config.Config{Reviewer: "codex", Model: "sonnet", Effort: "low"}, "")
	if err != nil {
		t.Fatal(err)
	}
	if answer, err := asker.Ask(t.Context(), r); err != nil || answer.Version == "" {
		t.Fatal(answer, err)
	}
	body := api.sent("Which?")[0]
	repotest.Contains(t, gjson.Get(body, `input.#(role=="user").content.#.image_url`).Raw, r.Images[0]+`","data:image/png;base64,`+r.Images[1])
	repotest.Contains(t, body, "!"+w.Base)
}

func TestCodexFindsTheInstalledSkills(t *testing.T) {
	w, api := codexWorld(t)
	api.configure(w, "features.plugins = false\nanalytics.enabled = false\n")
	w.Must(w.CLI("install", "--agent", "codex"))
	repotest.Contains(t, gjson.Get(w.Sh("NO_PROXY=127.0.0.1 codex debug prompt-input"), "#.content.#.text").Raw,
		"blind-review/SKILL.md", "probe-review/SKILL.md", "spot-blindness/SKILL.md", "blind-critic/SKILL.md")
}

func TestCodexFailuresNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		status               int
		body, settings, want string
	}{
		{401, `{"error":{"message":"bad key"}}`, "", "run `codex login`"},
		{401, `{}`, "cli_auth_credentials_store = 'keyring'", "kept in the system keyring"},
		{429, `{}`, "", "rate or usage limit"},
		{404, `{"error":{"message":"no such model"}}`, "", "refused the model"},
		{400, `{"error":{"code":"context_length_exceeded","message":"too long"}}`, "", "too long for the model"},
		{400, `{"error":{"message":"odd \u001b[2J"}}`, "", `failed (odd \x1b[2J)`},
		{500, `{}`, "", "overloaded or down"},
		{200, "I would rather not.", "", "not in the form asked for"},
		{200, "", "model = ", "cannot read Codex's settings"},
		{200, "", "model = ", "config.toml at line 3"},
	} {
		t.Run(c.want, func(t *testing.T) {
			w, api := codexWorld(t)
			w.Write("a.py", "x = 1\n")
			if api.withoutRetries(w, c.settings); strings.Contains(c.settings, "keyring") {
				w.Sh("rm ../codex/auth.json")
			}
			api.reply = func(w http.ResponseWriter, _ string) {
				if c.status == http.StatusOK {
					say(w, c.body)
				} else {
					http.Error(w, c.body, c.status)
				}
			}
			out := w.CLI("review")
			if repotest.Contains(t, out.Stdout, c.want); out.Status != 3 {
				t.Errorf("exit status %d", out.Status)
			}
		})
	}
}

func TestCodexMissingOrUnfit(t *testing.T) {
	const current = "[ $1 != --version ] || { echo codex-cli 0.200.0; exit; }\n"
	for want, program := range map[string]string{
		"`codex` is not on PATH":        "",
		"version 0.99.0 of Codex":       "echo codex-cli 0.99.0",
		"refused a reviewer's settings": current + "echo 'Error: unknown configuration field `agents`' >&2; exit 1",
		"gave no result (crashed)":      current + "echo crashed >&2; exit 1",
	} {
		w := repotest.Repo(t)
		w.Sh(`mkdir ../bin && ln -s "$(command -v git)" ../bin/git`)
		if program != "" {
			w.Program("../bin/codex", "#!/bin/sh\n"+program)
		}
		w.Set("PATH=" + w.Path("../bin"))
		w.Write("a.py", "x = 1\n")
		repotest.Contains(t, w.CLI("review", "--reviewer", "codex").Stdout, "review failed", want)
	}
}
