package hook_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// addedRows has a reviewer note the rows that it was sent as added.
const addedRows = `grep -oE '\+ *[0-9]*\|(mark|user)_[0-9_a-z]*' "$1" | cut -d'|' -f2 >>"${0%/*}/seen"
`

// pickyReviewer flags the first added line that ends in "bad". The user's all do.
const pickyReviewer = addedRows + `awk '{ gsub(/\\n/, "\n") } 1' "$1" | awk -F'|' '
/^=== / { split($0, heading, " "); path = heading[2] }
/^\+.*_bad/ && !found { found = 1; gsub(/[^0-9]/, "", $1)
	printf "{\"findings\":[{\"path\":\"%s\",\"side\":\"+\",\"line\":%s,\"quote\":\"%s\",\"severity\":\"high\",\"confidence\":\"high\",\"category\":\"c\",\"claim\":\"wrong\",\"evidence\":\"e\"}]}", path, $1, $2 }
END { if (!found) print "{\"findings\":[]}" }'
`

// player is a user and their agent in one checkout, over many sessions.
type player struct {
	*repotest.Agent
	rand    *rand.Rand
	name    string
	serial  int
	tasks   bool              // a background command is running
	written map[string]string // the agent's lines, and the file of each
	named   map[string]bool   // those whose file the user was told of afterwards
	count   map[string]int    // what happened, by kind
}

// TestSoakOfSessions plays interruptions, other hooks' blocks, /clear, exits, background commands and a user who edits
// too. Every line of the agent's is reviewed or named, none of the user's is reviewed, and no answer to our block is blocked.
func TestSoakOfSessions(t *testing.T) {
	t.Parallel()
	const checkouts = 4
	w := repotest.Repo(t, "a.py", "a = 1\n", "b.py", "b = 1\n", "c.py", "c = 1\n")
	w.Script("blind", pickyReviewer)
	w.Script("recheck", addedRows+`echo '{"verdicts":[{"id":"c1","verdict":"open","reason":"r"}],"findings":[]}'`)
	var all []*player
	var wg sync.WaitGroup
	for i := range checkouts {
		own := *w
		own.Dir, own.Env = w.Path(fmt.Sprint("../checkout", i)), slices.Clone(w.Env)
		w.Sh(fmt.Sprint("git clone -q . ../checkout", i))
		p := &player{
			Agent: own.Agent(fmt.Sprint("first", i)), rand: rand.New(rand.NewPCG(*soakSeed, uint64(i))), name: fmt.Sprint(i),
			written: map[string]string{}, named: map[string]bool{}, count: map[string]int{},
		}
		all = append(all, p)
		wg.Go(func() {
			for range *soakTurns / checkouts {
				p.turn()
			}
			p.tasks = false
			p.prompt("last")
			p.work()
			p.stop(false)
			p.prompt("and the last fix")
			p.work()
			p.stop(false)
		})
	}
	wg.Wait()

	seen := map[string]bool{}
	for line := range strings.FieldsSeq(w.Read("../reviewer/seen")) {
		seen[line] = true
		if strings.HasPrefix(line, "user_") {
			t.Errorf("%s was sent as the agent's", line)
		}
	}
	total := map[string]int{}
	for _, p := range all {
		for kind, n := range p.count {
			total[kind] += n
		}
		for line, file := range p.written {
			switch {
			case seen[line]:
				total["lines reviewed"]++
			case p.named[line]:
				total["lines named"]++
			default:
				t.Errorf("%s in %s was dropped without a word", line, file)
			}
		}
	}
	if total["our blocks"] == 0 || total["lines reviewed"] < 2*total["lines named"] {
		t.Error("too little was reviewed")
	}
	t.Log(total)
}

func (p *player) turn() {
	p.count["turns"]++
	p.prompt("go on")
	p.work()
	if p.chance(8, "interruptions") {
		p.userEdits()
	} else {
		p.tasks = p.tasks || p.chance(8, "background commands")
		p.stop(false)
		for p.chance(6, "blocks by other hooks") {
			p.work()
			p.stop(true)
		}
		p.between()
	}
	switch {
	case p.chance(10, "clears and exits"):
		p.hook("end", nil)
	case p.chance(20, "kills"):
		// The host's last word is under an id that no process has.
		p.Set("CLAUDE_PID=2147483646")
		p.prompt("one more thing")
		p.Set("CLAUDE_PID=")
	default:
		return
	}
	p.tasks = false
	p.ID = p.unique("session")
}

// between is what happens while the agent waits for a prompt.
func (p *player) between() {
	if p.tasks && p.chance(2, "background writes") {
		time.Sleep(20 * time.Millisecond) // for the clock that stamps files
		p.add(p.file())
	}
	p.userEdits()
	if p.tasks && p.chance(2, "background reports") {
		p.tasks = false
		p.prompt("<task-notification>done</task-notification>")
		p.stop(false)
	}
}

func (p *player) userEdits() {
	if p.chance(2, "edits by the user") {
		time.Sleep(20 * time.Millisecond)
		file := p.file()
		p.Write(file, p.Read(file)+p.unique("user")+"_bad = 1\n")
	}
}

// work is a few uses of the agent's tools. Its commands name no file.
func (p *player) work() {
	for range 1 + p.rand.IntN(2) {
		file := p.file()
		if p.rand.IntN(2) == 0 {
			before := p.Read(file)
			p.add(file)
			p.hook("track", repotest.Fields{"tool_name": "Edit", "tool_input": repotest.Fields{"file_path": p.Path(file)}, "tool_response": repotest.Fields{"originalFile": before}})
			continue
		}
		event := repotest.Fields{"tool_name": "Bash", "tool_use_id": p.unique("tool"), "tool_input": repotest.Fields{"command": "make"}}
		p.hook("baseline tool", event)
		began := time.Now()
		p.add(file)
		if p.chance(5, "commits") {
			p.Sh("git commit -qam work")
		}
		event["duration_ms"] = time.Since(began).Milliseconds() + 1
		p.hook("track", event)
		p.hook("track tree", event)
	}
}

// add writes a line of the agent's.
func (p *player) add(file string) {
	line := p.unique("mark")
	if p.rand.IntN(5) == 0 {
		line += "_bad"
	}
	p.written[line] = file
	p.Write(file, p.Read(file)+line+" = 1\n")
}

// stop ends the turn, and answers any block of ours.
func (p *player) stop(afterBlock bool) {
	event := repotest.Fields{"stop_hook_active": afterBlock}
	if p.tasks {
		event["background_tasks"] = []string{"t"}
	}
	reason := p.hook("stop", event).Get("reason").Str
	if reason == "" {
		return
	}
	p.count["our blocks"]++
	if p.chance(2, "fixes") {
		p.work()
	}
	event["stop_hook_active"] = true
	if p.hook("stop", event).Get("decision").Exists() {
		p.T.Errorf("the answer to this block was blocked: %s", reason)
	}
}

func (p *player) prompt(text string) {
	p.hook("baseline", repotest.Fields{"prompt": text, "prompt_id": p.unique("prompt")})
}

func (p *player) hook(event string, fields repotest.Fields) gjson.Result {
	out := p.Hook(event, fields)
	if out != (repotest.Output{Stdout: out.Stdout}) {
		p.T.Errorf("%s: %+v", event, out)
	}
	reply := gjson.Parse(out.Stdout)
	for line, file := range p.written {
		p.named[line] = p.named[line] || strings.Contains(reply.Get("systemMessage").Str, file+" (")
	}
	return reply
}

// chance is true once in n times.
func (p *player) chance(n int, kind string) bool {
	happens := p.rand.IntN(n) == 0
	if happens {
		p.count[kind]++
	}
	return happens
}

func (p *player) file() string { return []string{"a.py", "b.py", "c.py"}[p.rand.IntN(3)] }

func (p *player) unique(prefix string) string {
	p.serial++
	return fmt.Sprintf("%s_%s_%d", prefix, p.name, p.serial)
}
