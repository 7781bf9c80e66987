package hook_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/testkit/repotest"
)

var (
	soakTurns = flag.Int("soak.turns", 64, "turns in the soak test, over all agents")
	soakSeed  = flag.Uint64("soak.seed", 1, "seed of the soak test")
)

// soakReviewer misbehaves as $FAULT says. Otherwise it notes the marks it saw, and flags the first.
const soakReviewer = `case $FAULT in
hang) exec sh -c 'sleep 100; :' "$0" ;;
crash) kill -SEGV $$ ;;
babble) head -c 100000 /dev/urandom; exit ;;
esac
grep -o '|mark_[0-9_]*' "$1" >>"${0%/*}/seen"
path=$(grep -o '=== [a-z0-9]*\.py' "$1" | head -n 1)
printf '{"findings":[{"path":"%s","side":"+","line":%s,"quote":"","severity":"high","confidence":"high","category":"c","claim":"wrong","evidence":"e"}]}' \
	"${path#=== }" "$(grep -o '+[0-9]*|mark' "$1" | tr -dc '0-9\n' | head -n 1 | grep . || echo 1)"
`

var faults = []string{"", "", "", "", "kill", "kill", "full", "unwritable", "corrupt", "open input", "hang", "crash", "babble"}

// soaker is one agent under faults.
type soaker struct {
	*repotest.Agent
	rand     *rand.Rand
	fault    string
	marks    []string // the lines it wrote
	excused  int      // how many of them the user has been told may be unreviewed
	blocks   int
	recorded []string // ids of the findings it was blocked on, with a healthy disk
}

func TestSoak(t *testing.T) {
	t.Parallel()
	const agents = 8
	w := repotest.Repo(t, "a.py", "a = 1\n")
	w.Sh("git clone -q . ../second; git clone -q . ../third")
	w.Script("blind", soakReviewer)
	w.Script("context", soakReviewer)
	var all []*soaker
	var wg sync.WaitGroup
	for i := range agents {
		own := *w
		own.Dir, own.Env = w.Path([]string{"../app", "../second", "../third"}[i%3]), slices.Clone(w.Env)
		s := &soaker{Agent: own.Agent(fmt.Sprint("agent", i)), rand: rand.New(rand.NewPCG(*soakSeed, uint64(i)))}
		all = append(all, s)
		wg.Go(func() {
			for turn := range *soakTurns / agents {
				s.turn(fmt.Sprintf("mark_%d_%d_", i, turn), faults[s.rand.IntN(len(faults))])
			}
			s.turn(fmt.Sprintf("mark_%d_", i), "")
		})
	}
	wg.Wait()

	data := w.Path("../home/.local/share/blind-review")
	seen, ledger := strings.Fields(w.Read("../reviewer/seen")), w.Read(data+"/findings.jsonl")
	var marks, unseen, blocks int
	for _, s := range all {
		marks, blocks = marks+len(s.marks), blocks+s.blocks
		for i, mark := range s.marks {
			if !slices.Contains(seen, "|"+mark) {
				if unseen++; i >= s.excused {
					t.Errorf("%s was dropped without a word", mark)
				}
			}
		}
		for _, id := range s.recorded {
			if !strings.Contains(ledger, `"`+id) {
				t.Errorf("finding %s is not in the ledger", id)
			}
		}
	}
	eventually(t, "no process is left", func() bool { return !strings.Contains(w.Sh("ps -ww -eo args"), w.Base+"/reviewer") })
	size := store.Size(data)
	if blocks == 0 || size > 20<<20 {
		t.Errorf("%d blocks, and %d bytes stored", blocks, size)
	}
	t.Logf("%d turns, %d blocks, %d edits named as possibly unreviewed and indeed unreviewed, %d KB stored", marks, blocks, unseen, size>>10)
}

func (s *soaker) turn(mark, fault string) {
	s.fault = fault
	file := s.ID + ".py"
	s.hook("baseline", repotest.Fields{"prompt_id": mark})
	before := s.Read(file)
	s.Write(file, before+mark+" = 1\n")
	s.marks = append(s.marks, mark)
	if s.rand.IntN(2) == 0 {
		s.hook("track", repotest.Fields{"tool_name": "Bash", "tool_input": repotest.Fields{"command": "tee -a " + file}})
	} else {
		s.hook("track", repotest.Fields{"tool_name": "Edit", "tool_input": repotest.Fields{"file_path": s.Path(file)}, "tool_response": repotest.Fields{"originalFile": before}})
	}
	if fault == "corrupt" {
		dir := s.Path("../home/.local/share/blind-review/turns/" + store.Key(s.ID))
		top, _ := filepath.Glob(dir + "/*")
		inner, _ := filepath.Glob(dir + "/*/*")
		if files := append(top, inner...); len(files) > 0 {
			_ = os.WriteFile(files[s.rand.IntN(len(files))], []byte("\x00junk"), 0o600) // a folder refuses, which is fine
		}
	}
	if reply := s.hook("stop", nil); reply.Get("decision").Exists() {
		s.blocks++
		if _, id, ok := strings.Cut(reply.Get("reason").Str, ", id "); ok && fault != "full" {
			s.recorded = append(s.recorded, id[:8])
		}
		if s.hook("stop", repotest.Again).Get("decision").Exists() {
			s.T.Errorf("%s was blocked twice", mark)
		}
	}
	if s.rand.IntN(10) == 0 {
		s.hook("end", nil)
	}
}

// hook runs one hook under the turn's fault.
func (s *soaker) hook(name string, fields repotest.Fields) gjson.Result {
	limit := "unlimited"
	if s.fault == "full" && s.rand.IntN(2) == 0 {
		limit = "0"
	}
	cmd := s.Command(s.Input(fields), "/bin/sh", "-c", `ulimit -f "$1"; exec "$0"`, filepath.Join(repotest.Bin(s.T), "blind-review-"+name), limit)
	cmd.Env = append(slices.Clone(cmd.Env), "FAULT="+s.fault)
	switch {
	case s.fault == "hang":
		cmd.Env = append(cmd.Env, "BLIND_REVIEW_TIMEOUT=500ms")
	case s.fault == "unwritable" && s.rand.IntN(2) == 0:
		cmd.Env = append(cmd.Env, "XDG_DATA_HOME="+s.Path("a.py"))
	case s.fault == "open input":
		if r, w, err := os.Pipe(); err == nil {
			defer r.Close()
			defer w.Close()
			fmt.Fprint(w, s.Input(fields))
			cmd.Stdin = r
		}
	}
	var out bytes.Buffer
	cmd.Stdout = &out
	if err := cmd.Start(); err != nil {
		s.T.Error(err)
		return gjson.Result{}
	}
	// A killed track is the launcher's to report, and the launcher has tests of its own.
	killed := s.fault == "kill" && name != "track" && s.rand.IntN(2) == 0
	if killed {
		defer time.AfterFunc(time.Duration(s.rand.IntN(1<<s.rand.IntN(10)))*time.Millisecond, func() { _ = cmd.Process.Kill() }).Stop()
	}
	if err := cmd.Wait(); !killed && (err != nil || out.Len() > 0 && !gjson.Valid(out.String())) {
		s.T.Errorf("%s under %q: %v, %s", name, s.fault, err, &out)
	}
	reply := gjson.Parse(out.String())
	if told := reply.Get("systemMessage").Str; strings.Contains(told, "not recorded") || strings.Contains(told, "was damaged") {
		s.excused = len(s.marks)
	}
	return reply
}
