package command_test

import (
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

func TestInstallCopiesEverySkillToTheTopOfTheProject(t *testing.T) {
	for agent, folder := range map[string]string{"codex": ".agents/skills", "Claude-Code": ".claude/skills"} {
		w := repotest.Repo(t, "src/a.py", "x = 1\n")
		repotest.Contains(t, w.Must(w.CLI("install", "--agent", agent, "--repo", "src")), folder+"/blind-review/SKILL.md: written", "not on PATH", "!kept")
		const list = " && find . -mindepth 2 -type f ! -name project.md | sort"
		if got, want := w.Sh("cd "+folder+list), w.Sh("cd '"+repotest.Checkout()+"/skills'"+list); got != want {
			t.Errorf("installed\n%swant\n%s", got, want)
		}
		repotest.Contains(t, w.Read(folder+"/blind-review/SKILL.md"), "blind-review review --format markdown", "--reviewer relay", "!hook")

		w.Sh("git add -A && git commit -qm skills")
		repotest.Contains(t, w.Must(w.CLI("install", "--agent", agent)), "up to date", "!written")
		repotest.Contains(t, w.Sh("git status --porcelain"), "!"+folder)

		w.Write(folder+"/probe-review/SKILL.md", "mine")
		repotest.Contains(t, w.Must(w.CLI("install", "--agent", agent)), "probe-review/SKILL.md: kept, as it has been edited", "remove it")
	}
}

func TestInstallRefusesBadArguments(t *testing.T) {
	w := repotest.Repo(t, "a.py", "x = 1\n")
	w.Sh("ln -s ../home .agents")
	for want, args := range map[string][]string{
		"--agent must be claude-code or codex": {"install"},
		"--agent must be":                      {"install", "--agent", "emacs"},
		"nowhere is not a folder":              {"install", "--agent", "codex", "--repo", "nowhere"},
		"cannot use .agents/skills":            {"install", "--agent", "codex"},
	} {
		out := w.CLI(args...)
		if repotest.Contains(t, out.Stderr, want); out.Status != 2 {
			t.Errorf("%v: exit status %d", args, out.Status)
		}
	}
}
