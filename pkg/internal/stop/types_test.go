package stop_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

const (
	plainCode = "def area(w, h):\n    return w * h\n"
	blindCode = "def find(key):\n    return None  # missing, or expired\n"
)

func typesWorld(t *testing.T, settings string) *repotest.World {
	t.Helper()
	w := repotest.Repo(t, ".blind-review.json", settings, ".gitignore", "local.py\n")
	w.Answer("types", strings.Replace(repotest.Finding("a.py", 2, "return None", "Consider a Lookup type."), `"severity":"high"`, `"severity":"low"`, 1))
	return w
}

func TestTypesJudgeSeesCodeOnlyAndOnlyWithASymptom(t *testing.T) {
	t.Parallel()
	w := typesWorld(t, `{"checks":"types"}`)
	w.Write("b.py", plainCode)
	if repotest.Contains(t, w.Must(w.CLI("review")), "no added line has a symptom"); len(w.Sent()) > 0 {
		t.Error("the judge was called")
	}
	w.Write("a.py", blindCode)
	repotest.Contains(t, w.Must(w.CLI("review", "--fail-on", "medium")), "[types] a.py:2")
	sent := w.Sent()
	checklist, _ := os.ReadFile(filepath.Join(repotest.Checkout(), "skills", "spot-blindness", "checklist.md"))
	if r := sent["types"]; len(sent) != 1 || len(r) != 1 || r[0].Dir != "" || len(checklist) == 0 || !strings.HasPrefix(r[0].System, string(checklist)) {
		t.Fatalf("want one call with the skill's checklist and no tools, got %v", sent)
	}
	repotest.Contains(t, sent["types"][0].Prompt, "return None", "!expired", "!b.py")
	if o := w.CLI("review", "--fail-on", "low"); o.Status != 1 {
		t.Errorf("--fail-on low: %+v", o)
	}
	w.Sh("git add -A && git commit -qm old && echo 'on = True' >>a.py")
	repotest.Contains(t, w.Must(w.CLI("review")), "no findings") // line 2 is no longer new code
}

func TestAFailedJudgeOnlyWarns(t *testing.T) {
	t.Parallel()
	w := typesWorld(t, `{"checks":"pair,types"}`)
	w.Script("types", "exit 1")
	a := w.Agent("s")
	a.Prompt()
	a.Edit("a.py", blindCode)
	repotest.Contains(t, a.Stop().Message, "optional types pass failed", "!partial", "!kept for the next")
	repotest.Contains(t, w.Must(w.CLI("review")), "reviewed 1 file", "optional types pass failed")
	if o := w.CLI("review", "--checks", "types"); o.Status != 3 {
		t.Errorf("with nothing else to the review, it has failed: %+v", o)
	}
}

func TestSuggestionsAreDeliveredOnceAtStop(t *testing.T) {
	t.Parallel()
	w := typesWorld(t, `{"checks":"pair,types","block_on":"high"}`)
	a := w.Agent("s")
	a.Prompt()
	a.Edit("a.py", blindCode)
	reply := a.Stop()
	repotest.Contains(t, reply.Decision+reply.Reason+reply.Message, "block", "optional", "a.py:2", "Consider a Lookup type.", "!Fix the code", "!did not block")
	a.Stop(repotest.Again)

	for _, text := range []string{plainCode, blindCode} { // the same line is written anew
		a.Prompt()
		a.Edit("a.py", text)
		if reply := a.Stop(); reply.Decision != "" {
			t.Errorf("repeated: %+v", reply)
		}
	}
	w.Answer("context", repotest.Finding("a.py", 2, "return None", "It never finds anything."))
	a.Prompt()
	a.Append("a.py", "on = True")
	repotest.Contains(t, a.Stop().Reason, "It never finds anything.", "!Lookup")
}

// editAndJudge makes the edits, and then runs their background hooks at once.
func editAndJudge(a *repotest.Agent, files ...string) (woke []string) {
	outputs := make([]repotest.Output, len(files)/2)
	var wg sync.WaitGroup
	var events []repotest.Fields
	for i := range outputs {
		name := files[2*i]
		events = append(events, repotest.Fields{
			"tool_name": "Write", "tool_input": repotest.Fields{"file_path": a.Path(name)}, "tool_response": repotest.Fields{"originalFile": a.Read(name)},
		})
		a.Edit(name, files[2*i+1])
	}
	for i, event := range events {
		wg.Go(func() { outputs[i] = a.Hook("track types", event) })
	}
	wg.Wait()
	for _, o := range outputs {
		if o.Status == 42 {
			woke = append(woke, o.Stderr)
		} else if o != (repotest.Output{}) {
			a.T.Errorf("%+v", o)
		}
	}
	return woke
}

func TestABurstOfEditsSharesOneCall(t *testing.T) {
	t.Parallel()
	w := typesWorld(t, `{"checks":"pair,types","types_on":"edit"}`)
	a := w.Agent("s")
	a.Prompt()
	woke := editAndJudge(a, "a.py", blindCode, "b.py", "on = True\n", "local.py", "pin = None\n", "../outside.py", "far = None\n", ".env", "KEY=true\n")
	sent := w.Sent()["types"]
	if len(woke) != 1 || len(sent) != 1 {
		t.Fatalf("want one wake and one call, got %q and %d", woke, len(sent))
	}
	repotest.Contains(t, woke[0], "optional", "Consider a Lookup type.")
	repotest.Contains(t, sent[0].Prompt, "a.py", "b.py", "!pin", "!far", "!KEY")

	a.Stop()
	if sent := w.Sent(); len(sent["types"]) > 0 || len(sent["blind"]) != 1 {
		t.Fatalf("Stop must review the turn, and not judge its types again: %v", sent)
	} else {
		repotest.Contains(t, sent["blind"][0].Prompt, "a.py", "b.py")
	}
	a.Prompt()
	a.Edit("a.py", plainCode)
	if woke := editAndJudge(a, "a.py", blindCode); len(woke) > 0 || len(w.Sent()["types"]) != 1 {
		t.Errorf("want the edit judged and the suggestion not repeated: %q", woke)
	}
}

func TestOneFileCannotKeepWakingTheAgent(t *testing.T) {
	t.Parallel()
	w := typesWorld(t, `{"types_on":"edit"}`)
	a := w.Agent("s")
	a.Prompt()
	wakes := 0
	for _, name := range []string{"a", "b", "c", "d"} {
		wakes += len(editAndJudge(a, "a.py", "def f():\n    return None, "+name+"\n"))
	}
	if calls := len(w.Sent()["types"]); wakes != 3 || calls != 3 {
		t.Errorf("%d wakes and %d calls, want 3 of each", wakes, calls)
	}
}

func TestAFailedBurstIsToldAtTheNextPrompt(t *testing.T) {
	t.Parallel()
	w := typesWorld(t, `{"types_on":"edit"}`)
	w.Script("types", "exit 1")
	a := w.Agent("s")
	a.Prompt()
	if woke := editAndJudge(a, "a.py", blindCode); len(woke) > 0 {
		t.Errorf("woke: %q", woke)
	}
	repotest.Contains(t, w.Must(a.Hook("baseline")), "the types check failed")
}

func TestTheEditHookDoesNothingUnlessItIsOn(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{`{"checks":"types"}`, `{"types_on":"edit","mode":"off"}`} {
		w := typesWorld(t, settings)
		a := w.Agent("s")
		a.Prompt()
		a.Edit("a.py", blindCode)
		w.Program("../bin/git", "#!/bin/sh\necho ran >>\"$HOME/git\"\n")
		const listing = "find ../home -type f -exec cksum {} +"
		state := w.Sh(listing)
		o := a.Hook("track types", repotest.Fields{
			"tool_name": "Write", "tool_input": repotest.Fields{"file_path": w.Path("a.py")}, "tool_response": repotest.Fields{"type": "create"},
		})
		if o != (repotest.Output{}) || state != w.Sh(listing) || len(w.Sent()) > 0 {
			t.Errorf("%s: it ran git, wrote a file or spoke: %+v", settings, o)
		}
	}
}

func BenchmarkEditHookWhenOff(b *testing.B) {
	a := repotest.Repo(b).Agent("s")
	a.Prompt()
	event := repotest.Fields{"tool_name": "Write", "tool_input": repotest.Fields{"file_path": a.Path("a.py")}}
	for b.Loop() {
		a.Must(a.Hook("track types", event))
	}
}
