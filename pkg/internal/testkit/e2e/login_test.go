//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"blind-review/pkg/internal/testkit/hosttest"
)

const (
	dummyLogin      = "dummy-login-for-this-test"
	projectSettings = ".claude/settings.json"
	localSettings   = ".claude/settings.local.json"
)

// cli runs blind-review from a terminal, and returns all that it printed, whatever its status.
func (u *user) cli(args ...string) string {
	out, _ := u.Command(u.deadline(), filepath.Join(executables(u.t), "blind-review"), args...).CombinedOutput()
	return string(out)
}

func (u *user) subscribe(t *testing.T) {
	delete(u.Env, "ANTHROPIC_API_KEY")
	u.write(u.Home, map[string]string{".claude/.credentials.json": asJSON(t, object{"claudeAiOauth": object{
		"accessToken": dummyLogin, "refreshToken": "dummy", "expiresAt": time.Now().Add(240 * time.Hour).UnixMilli(),
		"scopes": []string{"user:inference", "user:profile"}, "subscriptionType": "max",
	}})})
}

func (u *user) trustRepo(t *testing.T) {
	u.write(u.Home, map[string]string{".claude.json": asJSON(t, object{"projects": object{u.Repo: object{"hasTrustDialogAccepted": true}}})})
}

func credentialsOf(r *hosttest.Request) string {
	return r.Header.Get("X-Api-Key") + r.Header.Get("Authorization")
}

func TestEveryKindOfLoginReachesTheReviewers(t *testing.T) {
	t.Parallel()
	const key, subscription = "billed to your API key", "subscription's limits. Their cost is an estimate"
	for name, c := range map[string]struct {
		logIn          func(*testing.T, *user)
		notice, doctor string
	}{
		"API key":      {func(_ *testing.T, u *user) { u.Env["ANTHROPIC_API_KEY"] = dummyLogin }, key, "ANTHROPIC_API_KEY in the environment"},
		"subscription": {func(t *testing.T, u *user) { u.subscribe(t) }, subscription, "your max subscription"},
		"user's helper": {func(t *testing.T, u *user) {
			u.setUserSettings(t, object{"apiKeyHelper": "echo " + dummyLogin})
		}, key, "apiKeyHelper in"},
		"local helper with a relative path": {func(t *testing.T, u *user) {
			u.program(filepath.Join(u.Repo, "key"), "echo "+dummyLogin)
			u.write(u.Repo, map[string]string{localSettings: `{"apiKeyHelper":"./key"}`})
		}, key, localSettings},
		"trusted project's helper": {func(t *testing.T, u *user) {
			u.commit(map[string]string{projectSettings: `{"apiKeyHelper":"echo ` + dummyLogin + `"}`})
			u.trustRepo(t)
		}, key, "storefront/" + projectSettings},
		"token in settings": {func(t *testing.T, u *user) {
			u.setUserSettings(t, object{"env": object{"CLAUDE_CODE_OAUTH_TOKEN": dummyLogin}})
		}, subscription, "CLAUDE_CODE_OAUTH_TOKEN in"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := withPlugin(t, story(writeShop(buggyShop), done))
			u.commit(shopFiles)
			delete(u.Env, "ANTHROPIC_API_KEY")
			c.logIn(t, u)

			turn := u.start().ask("Add an average.")
			wantBlocks(t, turn, 1)
			wantIn(t, "the notices", turn.Notices(), "first review", c.notice)
			for _, role := range reviewers {
				wantIn(t, "the "+string(role)+" request's credentials", credentialsOf(u.last(role)), dummyLogin)
			}
			if isEstimate := strings.Contains(u.cli("last"), "an estimate"); isEstimate != (c.notice == subscription) {
				t.Errorf("the cost line is wrong about who pays:\n%s", u.cli("last"))
			}
			doctor := u.cli("doctor")
			wantIn(t, "doctor's report", doctor, c.doctor, u.api.URL, "sonnet")
			wantNotIn(t, "doctor's report", doctor, dummyLogin, "FAULT")
		})
	}
}

func TestALoginThatIsKeptFromHooksHasAFixThatWorks(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]map[string]string{
		"token alone": {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-of-the-host"},
		"host's own":  {"CLAUDE_CODE_OAUTH_TOKEN": "dummy-of-the-host", "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script := story()
			script[hosttest.Agent] = hosttest.Steps(writeShop(buggyShop), done, writeShop(buggyShop+"\nLIMIT = 2\n"), done, writeShop(buggyShop+"\nLIMIT = 3\n"), done)
			u := withPlugin(t, script)
			u.commit(shopFiles)
			delete(u.Env, "ANTHROPIC_API_KEY")
			for name, value := range env {
				u.Env[name] = value
			}
			s := u.start()
			wantIn(t, "the notices", s.ask("Add an average.").Notices(), "from hooks", "claude setup-token", "CLAUDE_CODE_OAUTH_TOKEN")
			wantNotIn(t, "the next turn's notices", s.ask("Add a limit.").Notices(), "setup-token")

			u.setUserSettings(t, object{"env": object{"CLAUDE_CODE_OAUTH_TOKEN": dummyLogin}})
			wantBlocks(t, s.ask("Raise it."), 1)
			wantIn(t, "the blind request's credentials", credentialsOf(u.last(hosttest.Blind)), dummyLogin)
		})
	}
}

func TestTheRunningClaudeServesWhenNoneIsOnPath(t *testing.T) {
	t.Parallel()
	u := withPlugin(t, story(writeShop(buggyShop), done))
	u.commit(shopFiles)
	s := u.start()
	check(t, os.Remove(filepath.Join(u.Bin, "claude")))
	wantBlocks(t, s.ask("Add an average."), 1)
}

func TestATerminalReviewGoesWhereTheAgentGoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		setUp   func(t *testing.T, u *user, settings string)
		refusal string
	}{
		"user's settings": {func(_ *testing.T, u *user, s string) { u.write(u.Home, map[string]string{projectSettings: s}) }, ""},
		"untracked local": {func(_ *testing.T, u *user, s string) { u.write(u.Repo, map[string]string{localSettings: s}) }, ""},
		"trusted project": {func(t *testing.T, u *user, s string) {
			u.commit(map[string]string{projectSettings: s})
			u.trustRepo(t)
		}, ""},
		"untrusted project": {func(_ *testing.T, u *user, s string) { u.commit(map[string]string{projectSettings: s}) }, "not trusted"},
		"committed local":   {func(_ *testing.T, u *user, s string) { u.commit(map[string]string{localSettings: s}) }, "not trusted"},
		"local behind a committed link": {func(_ *testing.T, u *user, s string) {
			u.run("ln", "-s", "conf", ".claude")
			u.commit(map[string]string{"conf/settings.local.json": s})
		}, "not trusted"},
		"set by the change": {func(t *testing.T, u *user, s string) {
			u.write(u.Repo, map[string]string{projectSettings: s})
			u.trustRepo(t)
		}, "the change under review sets"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, gateway := withClaude(t, nil), hosttest.Serve(nil)
			defer gateway.Close()
			u.commit(shopFiles)
			c.setUp(t, u, asJSON(t, object{"env": object{"ANTHROPIC_BASE_URL": gateway.URL}}))
			u.write(u.Repo, map[string]string{"shop.py": buggyShop})

			out := u.cli("review")
			if sent := len(gateway.Requests(reviewers...)) > 0; sent != (c.refusal == "") || len(u.api.Requests(reviewers...)) > 0 {
				t.Errorf("the review went to the wrong place:\n%s", out)
			}
			if c.refusal != "" {
				wantIn(t, "the report", out, "no code was sent", "ANTHROPIC_BASE_URL", c.refusal)
			} else {
				wantIn(t, "doctor's report", u.cli("doctor"), gateway.URL)
			}
		})
	}
}
