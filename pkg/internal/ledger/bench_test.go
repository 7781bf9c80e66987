package ledger

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"testing"

	"blind-review/pkg/internal/reviewer/command"

	"blind-review/pkg/internal/access"
	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/change"
	"blind-review/pkg/internal/check/pair"
	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/ledger/agenteval"
	"blind-review/pkg/internal/ledger/summary"
	"blind-review/pkg/internal/review"
	"blind-review/pkg/internal/testkit/repotest"
)

// history writes a ledger of n records about one repo, and a pair for each of its runs. Each run
// has two findings in one of 200 files, and two verdicts, of which half dismiss.
func history(b *testing.B, repo string, n int) {
	create := func(path string) *bufio.Writer {
		f, err := os.Create(path)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = f.Close() })
		return bufio.NewWriter(f)
	}
	log, pairs := create(agenteval.Path()), create(agenteval.PairsPath())
	const claim = "The retry loop never resets the deadline, so after the first timeout every later attempt fails at once and the order is dropped."
	for i := range n / 5 {
		sum, at := store.Sum(fmt.Sprint(i)), 1_790_000_000_000+int64(i)*60_000
		fmt.Fprintf(log, `{"schema_version":1,"type":"review_run","id":%q,"agent":"blind-reviewer","mode":"stripped","repo":%q,"base":"HEAD","base_sha":%[3]q,"head_sha":%[3]q,`+
			`"input_sha256":%q,"started_at":%d,"finished_at":%d,"requested_model":"sonnet","effort":"medium","units_total":2,"units_failed":0,"input_tokens":9000,`+
			`"output_tokens":700,"cache_read_tokens":0,"cache_creation_tokens":0,"state":"reviewed","cost_usd":0.04}`+"\n", sum[:16], repo, sum[:40], sum, at, at+20_000)
		for k, status := range []agenteval.Status{agenteval.Accepted, agenteval.FalsePositive} {
			id := sum[16+16*k:][:16]
			fmt.Fprintf(log, `{"schema_version":1,"type":"finding","id":%q,"run_id":%q,"repo":%q,"path":"f%d.py","side":"+","line":3,"severity":"high","confidence":"high",`+
				`"claim":%q,"logged_at":%d,"line_text":"total = send(order, %d)","category":"correctness","bucket":"both","fingerprint":%[1]q,"line_code":"total = send(order, %[7]d)"}`+"\n",
				id, sum[:16], repo, i%200, claim, at, i)
			fmt.Fprintf(log, `{"schema_version":1,"type":"verdict","id":%q,"finding_id":%q,"verdict":%q,"auto":false,"decided_at":%d}`+"\n", sum[k:][:36], id, status, at)
		}
		fmt.Fprintf(pairs, `{"run_id":%q,"repo":%q,"diff_hash":%q,"blind_findings":[{"file_line":"f.py:3","claim":%[4]q}],"context_findings":[{"file_line":"f.py:3","claim":%[4]q}],`+
			`"traps":[],"buckets":{"both":1,"blind_only":0,"context_only":0,"divergence":0},"state":"reviewed"}`+"\n", sum[:16], repo, sum, claim)
	}
	if log.Flush() != nil || pairs.Flush() != nil {
		b.Fatal("cannot write the history")
	}
}

// BenchmarkLog100k is a review's own work on both logs: dismissals, repeats and appends.
func BenchmarkLog100k(b *testing.B) {
	w := repotest.Repo(b)
	w.Write("f0.py", "total = send(order, 0)\n")
	w.Answer("blind", repotest.Finding("f0.py", 1, "total", "reworded"))
	w.Adopt()
	history(b, w.Dir, 100_000)
	settings, _ := config.Load(nil)
	asker, _ := command.New(settings, "")
	work, err := change.Whole(context.Background(), w.Dir, []string{w.Path("f0.py")})
	if err != nil {
		b.Fatal(err)
	}
	r, _ := review.Run(b.Context(), work, review.Options{
		Settings: settings, Checks: []*review.Check{pair.Check}, Reviewer: asker, Policy: access.NewPolicy(b.Context(), work, nil),
	})
	n := 0
	for b.Loop() {
		n++
		r.RunID, r.Findings[0].ID, r.Findings[0].Dismissed = fmt.Sprint("r", n), fmt.Sprint("f", n), false
		if grew, err := log(r, RunInfo{}); !grew || err != nil || !r.Findings[0].Dismissed {
			b.Fatal(grew, err, r.Findings)
		}
	}
}

func BenchmarkSummary100k(b *testing.B) { summarize(b, 100_000) }
func BenchmarkSummary1M(b *testing.B)   { summarize(b, 1_000_000) }

func summarize(b *testing.B, records int) {
	w := repotest.New(b)
	w.Adopt()
	history(b, w.Dir, records)
	for b.Loop() {
		s, err := summary.Read((&Filter{}).Passes)
		if err != nil || s.Findings.Useful.Of != records*2/5 || s.Pairs.Reviews.Both != records/5 {
			b.Fatal(err, s)
		}
	}
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	b.ReportMetric(float64(m.Sys)/1e6, "peak-MB") // the runtime never lowers Sys
}
