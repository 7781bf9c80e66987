package cli_test

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

const (
	mb = 1 << 20
	gb = 1 << 30
)

// capped runs a command, and git under it, with 384 MB of memory each. Linux enforces the cap; other systems may not.
func capped(w *repotest.World, status int, line string) string {
	w.T.Helper()
	o := w.Exec("", "/bin/sh", "-c", `ulimit -d 393216 && GOMAXPROCS=2 exec "$0" `+line, repotest.Bin(w.T)+"/blind-review")
	if o.Status != status {
		w.T.Fatalf("%s: exit status %d, want %d\n%.1000s%.1000s", line, o.Status, status, o.Stdout, o.Stderr)
	}
	return o.Stdout
}

// source is a Python file of exactly that size.
func source(size int) string { return "x = 1\n#" + strings.Repeat("-", size-8) + "\n" }

// gaps returns the files that a report names for a reason.
func gaps(report, reason string) string {
	return gjson.Get(report, `unreviewed.#(reason%"*`+reason+`*")#.path`).Raw
}

func TestLargeFilesInTheWorkTreeAreNamed(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	w.Write("fits.py", source(2*mb), "over.py", source(2*mb+1), "huge.py", source(mb))
	check(t, os.Truncate(w.Path("huge.py"), gb))
	for _, target := range []string{"", "--files ."} {
		report := capped(w, 3, "review --format json "+target)
		contains(t, gjson.Get(report, "[state,files]|@ugly").Raw+gaps(report, "larger than 2 MB"), `["partial",["fits.py"]]["huge.py","over.py"]`)
	}
	for _, kind := range []string{"files .", "diff", "mechanical"} {
		out := "../" + kind[:4]
		capped(w, 0, "strip "+kind+" --out "+out)
		contains(t, gjson.Get(w.Read(out+"/manifest.json"), `files.#(action%"*larger than 2 MB*")#.path`).Raw, `["huge.py","over.py"]`)
	}
	contains(t, w.Sh("ls ../file"), "fits.py", "!over.py", "!huge.py")
}

// hugeBlob writes a loose object of 1 GB, several times faster than git would, and returns its id.
func hugeBlob(w *repotest.World) string {
	var packed bytes.Buffer
	sum := sha1.New()
	z, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	both, chunk := io.MultiWriter(sum, z), bytes.Repeat([]byte("\n"), mb)
	fmt.Fprintf(both, "blob %d\x00", gb)
	for range gb / mb {
		_, _ = both.Write(chunk)
	}
	check(w.T, z.Close())
	id := fmt.Sprintf("%x", sum.Sum(nil))
	w.Write(".git/objects/"+id[:2]+"/"+id[2:], packed.String())
	return id
}

func TestLargeFilesInACommitAreNamed(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	w.Write("small.py", "x = 1\n", "over.py", source(2*mb+1))
	w.Sh("git add -A && git update-index --add --cacheinfo 100644," + hugeBlob(w) + ",huge.py && git update-ref HEAD $(git commit-tree -p HEAD -m large $(git write-tree))")
	report := capped(w, 3, "review HEAD~..HEAD --format json")
	contains(t, gjson.Get(report, "[state,files]|@ugly").Raw+gaps(report, "larger than 2 MB"), `["partial",["small.py"]]["huge.py","over.py"]`)

	w.Write("huge.py", "x = 1\n") // now it is the base that is too large
	contains(t, gaps(capped(w, 3, "review --format json"), "larger than 2 MB"), `["huge.py"]`)
}

func TestASlowParseIsNamed(t *testing.T) {
	t.Parallel()
	// The slash after a brace calls for the grammar. At each comment that looks past all the rest for the statement's end, which takes minutes.
	slow := "if (a) {}\n/x/.test(a)\n" + strings.Repeat("//\n", 100_000) + ".b\n" + strings.Repeat("c()\n", 100)
	w := repotest.Repo(t, "slow.js", slow)
	w.Write("slow.js", slow+"d() // unseen\n", "small.py", "x = 1\n")
	o := capped(w, 0, "review --format json")
	contains(t, gaps(o, "over 5 s"), `["slow.js"]`)
	contains(t, w.Sent()["blind"][0].Prompt, "x = 1", "!slow.js", "!unseen")
}

func TestCallsAreLimited(t *testing.T) {
	for _, tt := range []struct {
		flag               string
		files, lines, most int
	}{{"", 30, 900, 12}, {"--mechanical", 120, 1, 100}} {
		t.Run(fmt.Sprint(tt.most), func(t *testing.T) {
			t.Parallel()
			w := repotest.Repo(t)
			for i := range tt.files {
				w.Write(fmt.Sprintf("f%03d.py", i), strings.Repeat(fmt.Sprintf("value_of_file_%03d = other\n", i), tt.lines))
			}
			w.Answer("context", findings(object{"path": "f000.py", "line": 1, "quote": "value_of_file_000 = other"}))
			report := capped(w, 3, "review --format json "+tt.flag)
			sent, calls, blind := w.Sent(), 0, ""
			for _, requests := range sent {
				calls += len(requests)
			}
			if calls > tt.most || len(sent["verify"]) != 1 {
				t.Errorf("%d calls, %d of them to verify; want at most %d, and one", calls, len(sent["verify"]), tt.most)
			}
			for _, r := range sent["blind"] {
				blind += r.Prompt
			}
			named := gaps(report, "limit on reviewer calls")
			for i := range tt.files {
				if !strings.Contains(blind, fmt.Sprintf("value_of_file_%03d", i)) && !strings.Contains(named, fmt.Sprintf("f%03d.py", i)) {
					t.Errorf("file %d was neither sent nor named", i)
				}
			}
		})
	}
}

func TestAnEndlessAnswerFailsItsPass(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	w.Write("small.py", "x = 1\n")
	w.Script("blind", `printf '{"findings":[]}'; exec yes '                                '`)
	w.Script("context", "exec yes complaint >&2")
	contains(t, gjson.Get(capped(w, 3, "review --timeout 2s --format json"), "[state,passes.#.state]").Raw, `["failed",["failed","failed"`)
}
