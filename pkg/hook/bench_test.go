package hook_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// sized is a session in a repo of n committed files, whose hooks run as Claude Code runs them.
func sized(b *testing.B, n int) (a *agent, launch func(fields repotest.Fields, event ...string) time.Duration) {
	w := repotest.New(b)
	for i := range n {
		w.Write(fmt.Sprintf("d%d/m%d.py", i/100, i), numbered(fmt.Sprint("v", i, "_"), 100))
	}
	// Git rereads files that are as new as its index.
	w.Sh("git init -q && git config gc.auto 0 && git add -A && git commit -qm first && sleep 1.1 && git status -s")
	manifest := w.Read(filepath.Join(repotest.Checkout(), ".claude-plugin", "plugin.json"))
	w.Must(w.Exec("", "/bin/sh", "-c", `mkdir -p ../data/bin && ln -s "$0" "../data/bin/$1"`, repotest.Bin(b), gjson.Get(manifest, "version").Str))
	w.Set("CLAUDE_PLUGIN_DATA=" + w.Path("../data"))
	a = w.Agent("bench")
	return a, func(fields repotest.Fields, event ...string) time.Duration {
		return timed(a, a.Input(fields), "/bin/sh", "-c", hookCommand(event...))
	}
}

// hookCommand is a hook's line in hooks.json, which the host gives to a shell.
func hookCommand(event ...string) string {
	return `sh "` + filepath.Join(repotest.Checkout(), "scripts", "hook") + `" ` + strings.Join(event, " ")
}

func timed(a *agent, input string, argv ...string) time.Duration {
	start := time.Now()
	a.Must(a.Exec(input, argv...))
	return time.Since(start)
}

// samples reports medians, since a mean follows whatever else the machine was doing.
type samples map[string][]time.Duration

func (s samples) add(name string, d time.Duration) { s[name] = append(s[name], d) }

func (s samples) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	for name, all := range s {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, name+"-ms")
	}
}

func BenchmarkHooks(b *testing.B) {
	for _, n := range []int{200, 5000, 50_000} {
		b.Run(fmt.Sprint(n, "-files"), func(b *testing.B) {
			a, launch := sized(b, n)
			s, stopExe := samples{}, filepath.Join(repotest.Bin(b), "blind-review-stop")
			bash := repotest.Fields{"tool_name": "Bash", "tool_input": repotest.Fields{"command": "ls"}}
			edit := repotest.Fields{"tool_name": "Edit", "tool_input": repotest.Fields{"file_path": a.Path("d0/m0.py")},
				"tool_response": repotest.Fields{"originalFile": a.Read("d0/m0.py")}}
			for b.Loop() {
				s.add("git-status", timed(a, "", "git", "--no-optional-locks", "status", "--porcelain"))
				baseline, stop, async := launch(nil, "baseline"), launch(nil, "stop"), launch(nil, "stop", "async")
				s.add("baseline", baseline)
				s.add("idle-stop", stop)
				s.add("idle-turn", baseline+stop+async)
				s.add("launch-floor", timed(a, "", "/bin/sh", "-c", `sh -c 'o=$(BLIND_REVIEW_NESTED=1 GOMAXPROCS=1 exec "$0")' "$0"`, stopExe)) // it exits at once
				s.add("idle-stop-alone", timed(a, a.Input(), stopExe))
				s.add("track-alone", timed(a, a.Input(edit), filepath.Join(repotest.Bin(b), "blind-review-track")))
				launch(nil, "baseline")
				s.add("before-bash", launch(bash, "baseline", "tool"))
				s.add("track-bash", launch(bash, "track"))
				s.add("track-edit", launch(edit, "track"))
				s.add("stop-after-bash", launch(nil, "stop"))
			}
			s.report(b)
		})
	}
}

// BenchmarkUntrackedImages times a prompt in a repo that holds 20,000 untracked images.
func BenchmarkUntrackedImages(b *testing.B) {
	a, launch := sized(b, 200)
	for i := range 20_000 {
		a.Write(fmt.Sprintf("d0/photo%d.png", i), "\x89PNG\x00\x00\x00")
	}
	s := samples{}
	for b.Loop() {
		s.add("git-status", timed(a, "", "git", "--no-optional-locks", "status", "--porcelain"))
		s.add("baseline", launch(nil, "baseline"))
		launch(nil, "stop")
	}
	s.report(b)
}

// BenchmarkManyCommits times the Stop of a turn that made 100 commits over 600 files, with a reviewer that answers at once.
func BenchmarkManyCommits(b *testing.B) {
	a, launch := sized(b, 600)
	a.Program("../reviewer/run", "#!/bin/sh\ncat >/dev/null\necho '{\"findings\":[]}'\n")
	s := samples{}
	for b.Loop() {
		launch(nil, "baseline")
		a.Sh(`for i in $(seq 0 99); do for d in 0 1 2 3 4 5; do echo "added = $$" >>d$d/m$((d * 100 + i)).py; done; git commit -qam $i; done`)
		launch(repotest.Fields{"tool_name": "Bash"}, "track")
		s.add("stop", launch(nil, "stop"))
	}
	s.report(b)
}

// BenchmarkReview times a Stop that reviews two edits in each file, beside its floor: the reviewer's own time.
func BenchmarkReview(b *testing.B) {
	for _, size := range []struct{ files, lines int }{{10, 100}, {20, 100}, {100, 100}, {1, 3000}, {1, 30_000}} {
		b.Run(fmt.Sprint(size.files, "-files-of-", size.lines), func(b *testing.B) {
			a, launch := sized(b, 200)
			a.Program("../reviewer/run", "#!/bin/sh\ncat >/dev/null\necho '{\"findings\":[]}'\n")
			edit := func(round int) {
				for i := range size.files {
					a.Write(fmt.Sprintf("d%d/m%d.py", i/100, i), fmt.Sprintf("first = %d\n%slast = %[1]d\n", round, numbered(fmt.Sprint("v", i, "_"), size.lines)))
				}
			}
			edit(0)
			s, peak := samples{}, int64(0)
			for round := 1; b.Loop(); round++ {
				launch(nil, "baseline")
				edit(round)
				launch(repotest.Fields{"tool_name": "Bash"}, "track")
				stop, start := a.Command(a.Input(), "/bin/sh", "-c", hookCommand("stop")), time.Now()
				if out, err := stop.Output(); err != nil || len(out) > 0 {
					b.Fatal(err, string(out))
				}
				s.add("stop", time.Since(start))
				s.add("reviewer", timed(a, "{}", a.Path("../reviewer/run")))
				peak = max(peak, stop.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) // in KB on Linux
			}
			s.report(b)
			b.ReportMetric(float64(peak)/1024, "peak-MB")
		})
	}
}

func TestAOneLineEditSendsLittle(t *testing.T) {
	t.Parallel()
	a := repotest.Repo(t, "a.py", numbered("some_setting_", 60)).Agent("one")
	a.Answer("blind", repotest.Finding("a.py", 61, "mine = 1", "wrong"))
	a.Prompt()
	a.Append("a.py", "mine = 1")
	a.Stop()
	sent := a.Sent()
	// The context pass also gets the request, and the questions about it.
	for pass, limit := range map[string]int{"blind": 7000, "context": 8000, "verify": 7000} {
		r := sent[pass][0]
		n := len(r.System) + len(r.Prompt) + len(r.Schema)
		t.Logf("%s: %d characters", pass, n)
		if n >= limit {
			t.Errorf("the %s pass got %d characters", pass, n)
		}
	}
}
