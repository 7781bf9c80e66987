package cli_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// stored is a sample on a machine of its own, beside the repository that it speaks of.
type stored struct {
	*repotest.World
	dir string
}

func unpack(t *testing.T, dir string) stored {
	w := repotest.New(t)
	check(t, os.CopyFS(w.Dir, os.DirFS(filepath.Join(dir, "committed"))))
	w.Sh(commit)
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if !strings.HasPrefix(name, "probes/") { // which are sealed, and look for their repo where they are run
			content = bytes.ReplaceAll(content, []byte(sampleBase), []byte(w.Base))
		}
		w.Write("../"+name, string(content))
		return err
	}))
	return stored{w, dir}
}

// original is a file of the sample as it was written.
func (s stored) original(name string) string {
	content, err := os.ReadFile(filepath.Join(s.dir, "app", name))
	check(s.T, err)
	return string(content)
}

func (s stored) only(pattern string) string {
	s.T.Helper()
	paths, _ := filepath.Glob(s.Path(pattern))
	if len(paths) != 1 {
		s.T.Fatalf("%s matches %q, want one file", pattern, paths)
	}
	return paths[0]
}

// json runs a command that must have nothing to warn of.
func (s stored) json(status int, line string) gjson.Result {
	s.T.Helper()
	o := s.CLI(strings.Fields(line + " --format json")...)
	if o.Status != status || o.Stderr != "" || gjson.Get(o.Stdout, "warnings").Exists() {
		s.T.Fatalf("%s: exit status %d, want %d and no warning\n%s%s", line, o.Status, status, o.Stdout, o.Stderr)
	}
	return gjson.Parse(o.Stdout)
}

// whole fails unless got has every value that the JSON in want has. It may have more keys.
func (s stored) whole(path string, got gjson.Result, want string) {
	s.T.Helper()
	switch w := gjson.Parse(want); {
	case !gjson.Valid(want):
		s.T.Fatalf("%s: the sample's %q is not JSON", path, want)
	case w.IsObject():
		for key, value := range w.ForEach {
			s.whole(path+"."+key.Str, got.Map()[key.Str], value.Raw)
		}
	case w.IsArray() && got.IsArray() && len(w.Array()) == len(got.Array()):
		for i, item := range w.Array() {
			s.whole(path+"[]", got.Array()[i], item.Raw)
		}
	case !got.Exists() || got.Type != w.Type || got.String() != w.String():
		s.T.Errorf("%s is read as %.200s, but was stored as %.200s", path, got.Raw, want)
	}
}

func TestEverySampleOpens(t *testing.T) {
	samples, _ := filepath.Glob("testdata/stored/[0-9]*")
	if len(samples) == 0 {
		t.Fatal("there is no sample in testdata/stored")
	}
	for _, dir := range samples {
		for name, open := range map[string]func(stored){
			"settings": stored.settings, "logs": stored.logs, "index": stored.index, "bench": stored.bench, "last": stored.last,
			"spend": stored.spend, "mechanical": stored.mechanical, "probes": stored.probes, "critic": stored.critic,
			"turn": stored.turn, "install": stored.install, "dismissals": stored.dismissals,
		} {
			t.Run(filepath.Base(dir)+"/"+name, func(t *testing.T) {
				t.Parallel()
				t.Cleanup(func() {
					if t.Failed() {
						t.Log("This breaks users: what an earlier release stored must keep opening. Change the reader, never the sample.")
					}
				})
				open(unpack(t, dir))
			})
		}
	}
}

// spent is what the sample's one priced review cost, which depends on how many calls its release made.
func (s stored) spent() float64 {
	return gjson.Get(s.original("../mechanical/report.json"), "cost.usd").Float()
}

func (s stored) settings() {
	s.whole("config", s.json(0, "config"), `{"timeout":"90s","daily_budget_usd":9,"block_on":"high","exclude":["site/**","*.snap"]}`)
}

func (s stored) logs() {
	s.whole("summary", s.json(0, "summary"), fmt.Sprintf(`{"runs":4,"escapes":1,"findings":{"total":6,"open":5,"false_positive":1},"cost":{"usd":%g}}`, s.spent()))
	s.whole("the pair log", s.json(0, "summary").Get("pairs"), `{"records":2,"incomplete":0,"buckets":{"both":1,"divergence":1,"context_only":1},"reviews":{"both":1}}`)
	s.Answer("context", findings(object{"line": 12, "quote": "return None", "severity": "low", "claim": "In other words."}))
	s.whole("the dismissal", s.json(0, "review --fail-on low"), `{"findings":[{"line":12,"dismissed":true}]}`)
}

func (s stored) dismissals() {
	if _, err := os.Stat(s.Path(".blind-review-dismissed")); err != nil {
		s.T.Skip("that release had no dismissals in the repo")
	}
	s.Sh("git add .blind-review-dismissed && git commit -qm dismiss && rm " + data + "findings.jsonl")
	s.Answer("context", findings(object{"line": 12, "quote": "return None", "claim": "In other words.", "severity": "low"}))
	s.whole("the dismissal", s.json(0, "review --fail-on low"), `{"findings":[{"line":12,"dismissed":true}]}`)
}

// index checks that the index folder, which the first release kept beside the logs, does no harm.
func (s stored) index() {
	s.Write("../pair.json", "{}")
	for log, appends := range map[string]string{"findings.jsonl": "escape --path shop.py --line 1 --note late", "pairs.jsonl": "log-pair ../pair.json"} {
		before := s.Read(data + log)
		expect(s.World, 0, appends)
		added, kept := strings.CutPrefix(s.Read(data+log), before)
		if !kept || strings.Count(added, "\n") != 1 {
			s.T.Errorf("%s did not grow by one line: %s", log, added)
		}
	}
	s.whole("summary", s.json(0, "summary"), `{"runs":4,"escapes":2,"findings":{"total":6,"false_positive":1},"pairs":{"records":3}}`)
}

func (s stored) bench() {
	runs := s.json(0, "bench summary").Get("runs")
	for _, file := range []string{"bench-results.jsonl", "private-results.jsonl"} {
		record := s.Read(data + file)
		s.whole(file, runs.Get(`#(id=="`+gjson.Get(record, "id").Str+`")`), record)
	}
	s.Answer("blind", findings(nil))
	s.whole("the case", s.json(0, "bench run --cases-dir ../exported --arms blind --reps 1 --no-grade"), `{"cases":1,"scores":{"recall":1}}`)
	contains(s.T, s.Sent()["blind"][0].Prompt, "+7|    "+divides, "return items[0]")
}

func (s stored) last() {
	run := s.only(data + "runs/*")
	s.whole("last", s.json(0, "last"), s.Read(run+"/report.json"))
	s.whole("last --sent", s.json(0, "last --sent").Get("calls"), s.Read(run+"/sent.json"))
	contains(s.T, expect(s.World, 0, "last --format html"), "def mean(items):", "def first(items):") // from views.json
}

func (s stored) spend() {
	check(s.T, os.Rename(s.only(data+"spend/*"), s.Path(data+"spend/"+time.Now().Format(time.DateOnly))))
	s.Set(fmt.Sprint("BLIND_REVIEW_DAILY_BUDGET_USD=", s.spent()))
	s.whole("with the day's budget spent", s.json(3, "review"), `{"state":"skipped"}`)
	s.Set(fmt.Sprint("BLIND_REVIEW_DAILY_BUDGET_USD=", s.spent()+0.01))
	s.whole("with a cent left", s.json(0, "review"), `{"state":"reviewed"}`)
}

func (s stored) mechanical() {
	check(s.T, os.Remove(s.Path(data+"findings.jsonl")))
	expect(s.World, 0, "log --out ../mechanical")
	tokens := strings.Trim(gjson.Get(s.original("../mechanical/run.json"), "{input_tokens,output_tokens}").Raw, "{}")
	s.whole("the ledger", gjson.Parse("["+strings.ReplaceAll(strings.TrimSpace(s.Read(data+"findings.jsonl")), "\n", ",")+"]"), `[
		{"type":"review_run","mode":"mechanical","model_id":"model-1","cli_version":"2.1.358","units_total":1,`+tokens+`},
		{"type":"finding","path":"shop.py","side":"+","line":7,"severity":"high","claim":"An empty list divides by zero.","line_text":"    `+divides+`"}]`)
}

func (s stored) probes() {
	got := s.json(1, "probes --verify ../probes --repo .")
	s.whole("--verify", got, `{"agrees":true}`)
	for _, name := range []string{"behavior-review", "test-coverage", "repo-guard", "impact-analysis"} {
		s.whole(name, got.Get(`probes.#(probe=="`+name+`")`), s.original("../probes/probes/"+name+".json"))
	}
}

func (s stored) critic() {
	s.Answer("visual", `{"winner":"tie","score":{"A":8,"B":8},"findings":[]}`)
	s.whole("the map", s.json(0, "critic run"), `{"pairs":[{"id":"home","verdict":"pass","viewports":[{"name":"small","width":200,"height":200}]}]}`)
	contains(s.T, expect(s.World, 0, "summary"), "app/home: 6.5 → 8")
}

func (s stored) turn() {
	s.Answer("blind", findings(nil))
	a := s.Agent("one")
	a.Prompt()
	a.Edit("shop.py", after+"last = 1\n")
	reply := a.Stop()
	contains(s.T, s.Sent()["blind"][0].Prompt, "carried.py", "+1|rate = 17")
	if reply.Decision != "" || !strings.Contains(reply.Message, "1 finding did not block") {
		s.T.Errorf("the session was told of this finding before, but the reply is %+v", reply)
	}
}

func (s stored) install() {
	s.Write(".agents/skills/blind-review/SKILL.md", "mine\n")
	out := expect(s.World, 0, "install --agent codex")
	// The record is all that tells an edited file from a stranger's, and an old one from an edited one.
	if contains(s.T, out, "!did not write"); strings.Count(out, "has been edited") != 1 {
		s.T.Errorf("want one file kept as edited:\n%s", out)
	}
}
