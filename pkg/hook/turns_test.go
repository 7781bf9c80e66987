package hook_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"blind-review/pkg/internal/testkit/repotest"
)

type agent = repotest.Agent

// numbered is a Python file of n assignments, far enough apart for git to merge edits to them.
func numbered(name string, n int) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&b, "%s%d = %d\n", name, i, i)
	}
	return b.String()
}

func project(t *testing.T) *agent {
	return repotest.Repo(t, "a.py", numbered("a", 12), "b.py", numbered("b", 12), "sub/c.py", "c = 1\n").Agent("one")
}

// changedRows is what the blind pass was sent as changed, as "path +code".
func changedRows(a *agent) (rows []string) {
	for _, r := range a.Sent()["blind"] {
		path := ""
		for line := range strings.Lines(r.Prompt) {
			if heading, ok := strings.CutPrefix(line, "=== "); ok {
				path, _, _ = strings.Cut(strings.TrimSpace(heading), " (")
			} else if _, code, ok := strings.Cut(line, "|"); ok && line[0] != ' ' {
				rows = append(rows, path+" "+line[:1]+strings.TrimSpace(code))
			}
		}
	}
	slices.Sort(rows)
	return rows
}

const (
	// upstream gives the project a remote that is ahead of it in both files.
	upstream = `git clone -q . ../up && git remote add origin ../up && git fetch -q && git branch -q -u origin/main
		cd ../up && sed -i.bak 's/a1 = 1$/a1 = 100/' a.py && rm a.py.bak && echo 'theirs = 1' >new.py && git add -A && git commit -qm theirs`
	// side makes a branch that changes the first line of a.py.
	side = `git checkout -qb side && sed -i.bak 's/a1 = 1$/a1 = 100/' a.py && rm a.py.bak && echo 'theirs = 1' >new.py
		git add -A && git commit -qm side && git checkout -q main`
	clash = side + ` && sed -i.bak 's/a1 = 1$/a1 = 200/' a.py && rm a.py.bak && git commit -qam ours`
)

// pause lets the clock that stamps files move on.
func pause() { time.Sleep(30 * time.Millisecond) }

func TestTheTurnsChange(t *testing.T) {
	mine := []string{"a.py +mine = 1"}
	both := []string{"a.py +mine = 1", "b.py +more = 2"}
	edit := func(a *agent) { a.Append("a.py", "mine = 1") }
	bash := func(script string) func(*agent) { return func(a *agent) { a.Bash(script) } }
	editThen := func(script string) func(*agent) { return func(a *agent) { edit(a); a.Bash(script) } }
	resolve := func(a *agent) { a.Edit("a.py", "a1 = 300\n"+strings.TrimPrefix(numbered("a", 12), "a1 = 1\n")) }
	notebook := `{"cells":[{"cell_type":"markdown","source":["prose"]},{"cell_type":"code","outputs":[],"source":%q}],"metadata":{}}`

	for _, tc := range []struct {
		name   string
		before string // the user's doing, before the prompt
		turn   func(*agent)
		want   []string
		told   string
	}{
		{name: "edit tool", turn: edit, want: mine},
		{name: "new file", turn: func(a *agent) { a.Edit("n.py", "n = 1\n") }, want: []string{"n.py +n = 1"}},
		{name: "notebook", before: fmt.Sprintf("printf '%%s' '%s' >n.ipynb", fmt.Sprintf(notebook, "x = 1")), turn: func(a *agent) {
			a.Write("n.ipynb", fmt.Sprintf(notebook, "x = 1\ny = 2 # why"))
			a.Hook("track", repotest.Fields{"tool_name": "NotebookEdit", "agent_id": "helper", "tool_input": repotest.Fields{"notebook_path": a.Path("n.ipynb")}})
		}, want: []string{"n.ipynb +y = 2"}},
		{name: "shell", turn: bash("echo 'mine = 1' >>a.py"), want: mine},
		{name: "a tool we do not know", turn: func(a *agent) {
			a.Sh("echo 'mine = 1' >>a.py")
			a.Hook("track", repotest.Fields{"tool_name": "mcp__fs__write", "error": "Exit code 3"})
		}, want: mine},
		{name: "already dirty", before: "echo 'users = 1' >>a.py", turn: edit, want: mine},
		{name: "already untracked", before: "git rm -q --cached a.py && git commit -qm gone", turn: bash("echo 'mine = 1' >>a.py"), want: mine},
		{name: "the agent removes uncommitted work", before: "echo 'guard = 1' >>a.py", turn: bash("git checkout -q a.py"), want: []string{"a.py -guard = 1"}},
		{name: "user edits between turns", turn: func(a *agent) {
			a.Bash("true")
			a.Stop()
			a.Sh("echo 'users = 1' >>b.py")
			a.Prompt()
			a.Bash("true")
		}},

		{name: "commit", turn: editThen("git commit -qam mine"), want: mine},
		{name: "amend", turn: editThen("git commit -qa --amend -m mine"), want: mine},
		{name: "commit without a reflog", before: "git config core.logAllRefUpdates false && rm -r .git/logs", turn: bash("echo 'mine = 1' >>a.py; git commit -qam mine"), want: mine},
		{name: "commit and rebase", before: upstream, turn: editThen("git commit -qam mine && git pull -q --rebase"), want: mine},
		{name: "commit and merge", before: upstream, turn: editThen("git commit -qam mine && git pull -q --no-rebase --no-edit"), want: mine},
		{name: "commit on a branch and merge it", turn: bash(`git checkout -qb f && echo 'mine = 1' >>a.py && git commit -qam mine
			git checkout -q main && git merge -q f`), want: mine},
		{name: "commit on a branch and squash it", turn: bash(`git checkout -qb f && echo 'mine = 1' >>a.py && git commit -qam mine
			git checkout -q main && git merge -q --squash f && git commit -qm squashed`), want: mine},
		{name: "commit on a branch and leave it", turn: bash(`git checkout -qb f && echo 'mine = 1' >>a.py && git commit -qam mine && git checkout -q main`), want: mine},
		{name: "commit of earlier work", before: "echo 'users = 1' >>a.py; echo 'u = 1' >u.py; git rm -q b.py", turn: bash("git add -A && git commit -qm theirs")},
		{name: "squash of earlier commits", before: "echo 'users = 1' >>a.py; git commit -qam users", turn: editThen("git reset -q --soft HEAD~ && git commit -qa --amend -m all"), want: mine},
		{name: "hard reset", before: "echo 'users = 1' >>a.py; git commit -qam users; echo 'u = 2' >>a.py", turn: bash("git reset -q --hard HEAD~")},
		{name: "pull", before: upstream, turn: bash("git pull -q")},
		{name: "pull without a reflog", before: upstream + "; cd ../app; git config core.logAllRefUpdates false && rm -r .git/logs", turn: bash("git pull -q")},
		{name: "pull and edit", before: upstream, turn: func(a *agent) { a.Bash("git pull -q"); edit(a) }, want: mine},
		{name: "pull over dirty work", before: "echo 'users = 1' >>a.py; " + upstream, turn: editThen("git pull -q --rebase --autostash"), want: mine},
		{name: "switch", before: side, turn: bash("git checkout -q side")},
		{name: "switch and edit", before: side, turn: func(a *agent) { a.Bash("git checkout -q side"); edit(a) }, want: mine},
		{name: "merge left open", before: side, turn: func(a *agent) { a.Bash("git merge -q --no-ff --no-commit side 2>&1"); edit(a) }, want: mine},
		{name: "squash merge", before: side, turn: bash("git merge -q --squash side && git commit -qm squashed")},
		{name: "cherry-pick", before: side, turn: bash("git cherry-pick side")},
		{name: "conflict resolved", before: clash, turn: func(a *agent) {
			a.Bash("git merge side || true")
			resolve(a)
			a.Bash("git commit -qam merged")
		}, want: []string{"a.py +a1 = 300", "a.py -a1 = 200"}},
		{name: "stash", before: "echo 'users = 1' >>a.py; echo 'u = 1' >u.py", turn: bash("git stash -qu")},
		{name: "stash pop", before: "echo 'users = 1' >>b.py; echo 'u = 1' >u.py; git stash -qu", turn: editThen("git stash pop -q"), want: mine},

		{name: "rename", turn: bash("git mv a.py z.py && mv b.py y.py")},
		{name: "rename and a line", turn: bash("mv a.py z.py && echo 'mine = 1' >>z.py"), want: []string{"z.py +mine = 1"}},
		{name: "delete", turn: bash("rm sub/c.py"), want: []string{"sub/c.py -c = 1"}},
		{name: "nothing but form", turn: bash(`touch a.py; chmod +x a.py; echo '# why' >>a.py; echo words >README.md; echo x >go.sum
			sed -i.bak 's/$/\r/' b.py; rm b.py.bak; printf 'c=1\n\n' >sub/c.py`)},
		{name: "dedent", before: `printf 'if x:\n    f()\n    g()\n' >d.py`, turn: func(a *agent) { a.Edit("d.py", "if x:\n    f()\ng()\n") },
			want: []string{"d.py +g()", "d.py -g()"}},

		{name: "someone else's edit beside an edit tool", turn: func(a *agent) { edit(a); a.Sh("echo 'users = 1' >>b.py") }, want: mine},
		{name: "another agent's edit beside a command", turn: func(a *agent) {
			other := a.Agent("two")
			other.Prompt()
			other.Append("b.py", "more = 2")
			a.Bash("echo 'mine = 1' >>a.py")
			other.Stop()
			if got := changedRows(a); !slices.Equal(got, both[1:]) {
				a.T.Errorf("the other agent got %q", got)
			}
		}, want: mine},
		{name: "user types", turn: func(a *agent) { a.Sh("echo 'mine = 1' >>a.py"); a.Type(); a.Bash("echo 'more = 2' >>b.py") }, want: both},
		{name: "a task reports", turn: func(a *agent) { edit(a); a.Notify(); a.Append("b.py", "more = 2") }, want: both},
		{name: "a subagent edits after Stop", turn: func(a *agent) {
			a.Stop(repotest.Fields{"background_tasks": []string{"t"}})
			edit(a)
			a.Notify()
		}, want: mine},
		{name: "a command edits after Stop", turn: func(a *agent) {
			a.Bash("true")
			a.Stop(repotest.Fields{"background_tasks": []string{"t"}})
			a.Sh("echo 'mine = 1' >>a.py")
			a.Notify()
		}, want: mine},
		{name: "interrupted", turn: func(a *agent) { edit(a); a.Prompt(); a.Append("b.py", "more = 2") }, want: both},
		{name: "interrupted, then the user edits that file", turn: func(a *agent) {
			edit(a)
			pause()
			a.Write("a.py", "users = 1\n"+a.Read("a.py"))
			a.Prompt()
		}, want: mine},
		{name: "interrupted command, then the user edits", turn: func(a *agent) {
			a.Bash("echo 'mine = 1' >>a.py")
			pause()
			a.Sh("echo 'users = 1' >>b.py")
			a.Prompt()
		}, want: mine},
		{name: "interrupted and resumed", turn: func(a *agent) { edit(a); a.Hook("end"); a.Prompt() }, want: mine},
		{name: "failed review, then the user edits that file", turn: func(a *agent) {
			edit(a)
			a.Script("blind", "exit 1")
			a.Script("context", "exit 1")
			repotest.Contains(a.T, a.Stop().Message, "review failed", "kept for the next review")
			a.Sent()
			a.Sh("rm ../reviewer/*.sh; echo 'users = 1' >>a.py")
			a.Prompt()
			a.Append("b.py", "more = 2")
		}, want: both},
		{name: "carried work that the user undid", turn: func(a *agent) { edit(a); a.Prompt(); a.Sh("git checkout -q a.py") }},
		{name: "edit after a block", turn: func(a *agent) {
			edit(a)
			if a.Stop(repotest.Again); len(a.Sent()) > 0 {
				a.T.Error("a review ran under stop_hook_active")
			}
			a.Prompt()
		}, want: mine},
		{name: "Stop twice", turn: func(a *agent) { edit(a); a.Stop(); a.Sent() }},
		{name: "the agent switches the review off", turn: func(a *agent) {
			a.Edit(".blind-review.json", `{"mode":"off","exclude":["*.py"]}`)
			edit(a)
			a.Prompt() // even across an interruption
		}, want: mine},
		{name: "the agent marks its file generated", turn: func(a *agent) {
			a.Edit(".gitattributes", "# none\n")
			a.Bash("rm .gitattributes; mkdir g; echo '*.py linguist-generated' >g/.gitattributes; printf '# Code generated by x. DO NOT EDIT.\nmine = 1\n' >g/g.py")
		}, want: []string{"g/.gitattributes +*.py linguist-generated", "g/g.py +mine = 1"}},
		{name: "generated before the turn", before: `echo 'b.py linguist-generated' >.gitattributes; printf '# Code generated by x. DO NOT EDIT.\n' >g.py`,
			turn: bash("echo 'x = 1' | tee -a b.py g.py api_pb2.py")},

		{name: "no commits", before: "rm -rf .git && git init -q", turn: bash("echo 'mine = 1' >>a.py"), want: mine},
		{name: "first commit", before: "rm -rf .git && git init -q", turn: editThen("git add -A && git commit -qm first"), want: mine},
		{name: "no git", before: "rm -rf .git", turn: func(a *agent) { edit(a); a.Bash("echo 'more = 2' >>b.py") }, want: both},
		{name: "git init", before: "rm -rf .git", turn: editThen("git init -q && git add -A && git commit -qm first"), want: mine},
		{name: "linked worktree", before: "mv ../app ../main && cd ../main && git worktree add -q ../app", turn: editThen("git commit -qam mine"), want: mine},
		{name: "a worktree made in the turn", turn: func(a *agent) {
			a.Bash("sleep 1; git worktree add -q ../wt") // in a later second than the prompt, as the reflog counts
			a.Append("../wt/a.py", "mine = 1")
		}, want: mine},
		{name: "submodule", before: "git clone -q . ../lib && git submodule -q add ../lib lib && sed -i.bak 's/path = lib/& # ours/' .gitmodules && git commit -qm lib && echo 'users = 1' >>lib/a.py",
			turn: bash("echo 'mine = 1' >>lib/a.py && git -C lib commit -qam mine"), want: []string{"lib/a.py +mine = 1"}},
		{name: "several repos", before: "git clone -q . one && git clone -q . two && rm -rf .git && echo 'users = 1' >>two/b.py",
			turn: func(a *agent) { a.Append("one/a.py", "mine = 1"); a.Bash("echo 'more = 2' >>two/b.py") }, want: []string{"one/a.py +mine = 1", "two/b.py +more = 2"}},
		{name: "a nested repo without commits", before: "git init -q inner", turn: bash("echo 'mine = 1' >inner/i.py"), want: []string{"inner/i.py +mine = 1"}},
		{name: "a clone made in the turn", turn: editThen("sleep 1; git clone -q . copy"), want: mine},
		{name: "cd", turn: func(a *agent) { a.Cwd = a.Path("sub"); a.Append("sub/c.py", "mine = 1") }, want: []string{"sub/c.py +mine = 1"}},
		{name: "odd names", before: "mkdir '[id]'; echo 'x = 0' | tee ./-d.py 'é 日.py' '[id]/p.py' >/dev/null; git add -A; git commit -qm names",
			turn: bash("echo 'x = 1' | tee -a ./-d.py 'é 日.py' '[id]/p.py'"), want: []string{"-d.py +x = 1", "[id]/p.py +x = 1", "é 日.py +x = 1"}},
		{name: "odd git settings", before: `git config diff.noprefix true; git config diff.external false; git config core.autocrlf true
			git config core.splitIndex true; git config status.showUntrackedFiles no; git config color.ui always; rm a.py; git checkout -q a.py`,
			turn: bash(`printf 'mine = 1\r\n' >>a.py; echo 'n = 1' >n.py; git add -N n.py 2>&1; git gc -q --prune=now; touch .git/index.lock`),
			want: []string{"a.py +mine = 1", "n.py +n = 1"}},

		{name: "secrets", turn: func(a *agent) {
			a.Edit(".env", "KEY=1\n")
			a.Bash(`echo 'k: 1' | tee id_rsa credentials.json secrets.yaml prod.tfvars
				printf 'k = """-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAxxxxxxxxxxxx\n"""\n' >k.py`)
		}, told: ".env (withheld"},
		{name: "a secret renamed and edited", before: "printf 'user: admin\\npass: hunter2\\n' >secrets.yaml; git add -A; git commit -qm s",
			turn: bash("git mv secrets.yaml settings.yaml; echo 'port: 1' >>settings.yaml"), told: "settings.yaml (withheld"},
		{name: "an untracked secret renamed", before: "echo 'PASS=hunter2' >.env", turn: bash("mv .env env.sh"), told: "env.sh (withheld"},
		{name: "an ignored secret copied", before: "echo 'PASS=hunter2' >.env; echo .env >.gitignore", turn: bash("cp .env sub/env.sh"), told: "sub/env.sh (withheld"},
		{name: "a link removed", before: "ln -s /home/someone/x.py l.py; git add -A; git commit -qm l", turn: bash("rm l.py")},
		{name: "a file no longer ignored", before: "echo local.py >.gitignore; echo 'users = 1' >local.py; touch -t 202001010000 local.py b.py",
			turn: bash(": >.gitignore; mv b.py z.py"), want: []string{".gitignore -local.py"}},
		{name: "a failed edit", turn: func(a *agent) {
			a.Sh("echo 'users = 1' >>a.py")
			a.Hook("track", repotest.Fields{"tool_name": "Edit", "tool_input": repotest.Fields{"file_path": a.Path("a.py")}, "error": "modified since read"})
		}},
		{name: "the user edits first, in the turn", turn: func(a *agent) { a.Sh("echo 'users = 1' >>a.py"); edit(a) }, want: mine},
		{name: "interrupted, then the user removes a file", turn: func(a *agent) {
			a.Bash("echo 'mine = 1' >>a.py")
			pause()
			a.Sh("rm b.py")
			a.Prompt()
		}, want: mine},
		{name: "a worktree merged back and removed", turn: bash(`git worktree add -q ../wt; cd ../wt; echo 'mine = 1' >>a.py; git commit -qam mine
			cd ../app; git merge -q wt; git worktree remove ../wt`), want: mine},
		{name: "the agent stashes its work", turn: editThen("echo 'n = 1' >n.py; git stash -qu"), want: []string{"a.py +mine = 1", "n.py +n = 1"}},
		{name: "two stashes", turn: editThen("git stash -q; echo 'n = 1' >n.py; git stash -qu"), want: []string{"a.py +mine = 1", "n.py +n = 1"}},
		{name: "a commit made with plumbing", turn: bash(`echo 'mine = 1' >>a.py; git add a.py
			git update-ref HEAD "$(git commit-tree -p HEAD -m mine "$(git write-tree)")"`), want: mine},
		{name: "an ignored settings file", before: "echo .blind-review.json >.gitignore", turn: func(a *agent) {
			editThen(`echo '{"mode":"off"}' >.blind-review.json; echo '*.py linguist-generated' >.git/info/attributes`)(a)
			a.Prompt()
		}, want: mine},
		{name: "the user switches the review off after an interruption", turn: func(a *agent) {
			edit(a)
			pause()
			a.Write(".blind-review.json", `{"mode":"off"}`)
			a.Prompt()
		}},
		{name: "a comment that only sounds generated", before: `printf 'x = 1\n# Code generated by gen. DO NOT EDIT.\n' >g.py
			printf '# Generated ids are opaque, so do not modify them.\n' >h.py`, turn: bash("echo 'y = 1' | tee -a g.py h.py"), want: []string{"g.py +y = 1", "h.py +y = 1"}},
		{name: "the mode of a huge file", before: "yes 'x = 1' | head -c 3000000 >big.py; touch -t 202001010000 big.py; git add -A; git commit -qm big", turn: bash("chmod +x big.py")},
		{name: "ignored file", before: "echo local.py >.gitignore", turn: func(a *agent) { a.Edit("local.py", "x = 1\n") }, told: "local.py (ignored by git"},
		{name: "link out of the repo", before: "echo 'outside = 1' >../o.py; ln -s ../o.py old.py", turn: func(a *agent) {
			a.Append("old.py", "outside = 2")
			a.Bash("ln -s ../o.py l.py")
		}, told: "l.py (a symbolic link"},
		{name: "scratch file outside", turn: func(a *agent) { a.Edit("../scratch.py", "x = 1\n") }},
		{name: "huge files", turn: editThen(`mkdir dist; for i in 1 2 3 4 5 6; do yes 'x = 1' | head -c 3000000 >dist/$i.js; done
			dd if=/dev/null of=big.bin bs=1 seek=1000000000 2>&1`), want: mine, told: "big.bin (larger than 2 MB"},
		{name: "huge source", turn: editThen("yes 'x = 1' | head -c 3000000 >big.py"), want: mine, told: "partial review: big.py"},
		{name: "unknown language", turn: func(a *agent) { edit(a); a.Edit("x.zzq", "prose\n") }, want: mine, told: "x.zzq (withheld from the blind pass"},
		{name: "lost state", turn: func(a *agent) { a.Sh("rm -r ../home/.local/share/blind-review/turns"); edit(a) }, want: mine},
		{name: "damaged state", before: "rm -r .git/logs; GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -q --amend -m old", turn: func(a *agent) {
			a.Bash("echo 'mine = 1' >>a.py")
			a.Sh("for f in ../home/.local/share/blind-review/turns/*/s*; do echo junk >$f; done")
		}, want: mine, told: "was not recorded"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			a := project(t)
			if tc.before != "" {
				a.Sh(tc.before)
			}
			a.Prompt()
			tc.turn(a)
			reply := a.Stop()
			if diff := cmp.Diff(tc.want, changedRows(a)); diff != "" {
				t.Errorf("rows sent (-want +got):\n%s", diff)
			}
			if !strings.Contains(reply.Message, tc.told) || tc.told == "" && reply.Message != "" {
				t.Errorf("the user was told %q, want %q", reply.Message, tc.told)
			}
		})
	}
}
