package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/app"
	"blind-review/pkg/internal/base/git"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/reviewer"
	"blind-review/pkg/internal/reviewer/folder"
	"blind-review/pkg/internal/testkit/repotest"
)

// sized returns a repo of n different files of about 2 KB, packed as a clone is.
func sized(b *testing.B, n int) *repotest.World {
	b.Helper()
	var stream strings.Builder
	stream.WriteString("commit refs/heads/main\ncommitter Dev <dev@example.invalid> 0 +0000\ndata 0\n")
	for i := range n {
		var text strings.Builder
		for f := range 16 {
			fmt.Fprintf(&text, "# Adds up what is owed on the rows.\ndef total_%d_%d(rows):\n    return sum(row.price * row.count for row in rows)\n\n", i, f)
		}
		fmt.Fprintf(&stream, "M 100644 inline src/p%d/m%d/f%d.py\ndata %d\n%s\n", i/1000, i/20, i, text.Len(), text.String())
	}
	w := repotest.New(b)
	w.Sh("git init -q")
	w.Must(w.Exec(stream.String(), "git", "fast-import", "--quiet", "--depth=0"))
	w.Sh("git reset -q --hard && sleep 1 && git status -s") // or git would take every file for one just edited
	return w
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// BenchmarkLargeRepo takes about a minute to make its repo of 50,000 files.
func BenchmarkLargeRepo(b *testing.B) {
	small, large := sized(b, 200), sized(b, 50_000)
	for _, tc := range []struct{ name, spec, pattern, flags string }{
		{"word", "", "total_49999_7", ""}, {"regexp", "", `def total_4999[0-9]_7\(`, ""}, {"ignore-case", "", "TOTAL_49999_7", "i"},
		{"commit", "HEAD..HEAD", "total_49999_7", ""},
	} {
		b.Run("search/"+tc.name, func(b *testing.B) { benchSearch(b, large, tc.spec, tc.pattern, tc.flags) })
	}
	b.Run("review", func(b *testing.B) {
		var few, many time.Duration
		for b.Loop() {
			few += reviewOneFile(b, small)
			many += reviewOneFile(b, large)
		}
		b.ReportMetric(few.Seconds()*1000/float64(b.N), "ms-on-200")
		b.ReportMetric(many.Seconds()*1000/float64(b.N), "ms-on-50000")
	})
	b.Run("folder", func(b *testing.B) {
		layOut := func(spec string) float64 {
			return timed(func() {
				if _, err := folder.In(b.Context(), viewOf(b, large, access.AsWritten, spec), large.Path("../folders")); err != nil {
					b.Fatal(err)
				}
			}).Seconds()
		}
		first := layOut("HEAD..HEAD")
		var next, again float64
		for b.Loop() {
			large.Sh("echo 'x = 1' >>new.py && git add new.py && git commit -qm next")
			next += layOut("HEAD^..HEAD")
			again += layOut("HEAD^..HEAD")
		}
		b.ReportMetric(first, "s-first")
		b.ReportMetric(next/float64(b.N), "s-next-commit")
		b.ReportMetric(again/float64(b.N), "s-repeat")
	})
}

// benchSearch reports times against git grep's. A review's first search also lists the repo.
func benchSearch(b *testing.B, w *repotest.World, spec, pattern, flags string) {
	b.Helper()
	line := fmt.Sprintf(`search "pattern":%q,"ignore_case":%t`, pattern, flags == "i")
	grep := []string{"git", "grep", "-nE" + flags, pattern}
	if spec != "" {
		grep = append(grep, "HEAD")
	}
	var first, later, gits time.Duration
	for b.Loop() {
		tree := viewOf(b, w, access.CodeOnly, spec)
		search := func() { repotest.Contains(b, call(b, tree, line), "f49999.py:30:def total_49999_7") }
		first += timed(search)
		later += timed(search)
		gits += timed(func() { w.Must(w.Exec("", grep...)) })
	}
	b.ReportMetric(gits.Seconds()*1000/float64(b.N), "ms-git-grep")
	b.ReportMetric(float64(first)/float64(gits), "x-first")
	b.ReportMetric(float64(later)/float64(gits), "x-later")
}

// findsNothing answers at once, and reads nothing.
type findsNothing struct{}

func (findsNothing) Ask(context.Context, reviewer.Request) (reviewer.Answer, error) {
	return reviewer.Answer{JSON: json.RawMessage(`{"findings":[]}`)}, nil
}

// reviewOneFile times a review from when git has said what changed.
func reviewOneFile(b *testing.B, w *repotest.World) time.Duration {
	b.Helper()
	const name = "src/p0/m0/f0.py"
	w.Adopt()
	w.Write(name, strings.Replace(w.Read(name), "row.price *", "row.price +", 1)+"x = 1\n")
	c, err := change.Branch(b.Context(), git.Repo{Dir: w.Dir}, "")
	if err != nil {
		b.Fatal(err)
	}
	return timed(func() {
		result, err := app.Job{Change: c, Settings: config.Default(), Reviewer: findsNothing{}}.Run(b.Context())
		if err != nil || result.State != review.Reviewed {
			b.Fatal(err, result)
		}
	})
}
