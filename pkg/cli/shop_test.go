package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"strings"
	"testing"

	"blind-review/pkg/internal/testkit/repotest"
)

const (
	data = "../home/.local/share/blind-review/"

	before = "def total(items):\n    return sum(items)\n"
	after  = before + "\n\ndef mean(items):\n    # items is never empty\n    return total(items) / len(items)\n" +
		"\n\ndef first(items):\n    if not items:\n        return None\n    return items[0]\n"
	divides = "return total(items) / len(items)" // line 7
)

type object = map[string]any

func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// findings is an answer with a high finding on the division for each set of differences from it.
func findings(differences ...object) string {
	all := []object{}
	for _, d := range differences {
		f := object{
			"path": "shop.py", "side": "+", "line": 7, "quote": divides, "severity": "high", "confidence": "high", "category": "correctness",
			"claim": "An empty list divides by zero.", "evidence": "mean([]) raises ZeroDivisionError.", "assumption": "No caller passes an empty list.",
		}
		maps.Copy(f, d)
		all = append(all, f)
	}
	return encode(object{"findings": all})
}

// rule has the verifier give each claim the verdict whose key is in the claim's line of the request.
// A verdict's "comment" is the divergence pass's answer for that claim.
func rule(w *repotest.World, verdicts map[string]object) {
	rulings, comments := map[string]object{}, map[string]object{}
	for key, verdict := range verdicts {
		rulings[key] = object{"same_as": "", "reason": "Traced from the code.", "proof": nil}
		maps.Copy(rulings[key], verdict)
		if comment, ok := verdict["comment"].(object); ok {
			comments[key] = comment
			delete(rulings[key], "comment")
		}
	}
	answerEach(w, "verify", "verdicts", rulings)
	answerEach(w, "divergence", "comments", comments)
}

func answerEach(w *repotest.World, pass, list string, entries map[string]object) {
	var script strings.Builder
	script.WriteString(`printf '{"` + list + `":['; comma=; sed 's/\\n{/\n{/g' "$1" | grep '^{..id..:..c[0-9]' | while read -r line; do
		id=${line#*:??}; id=${id%%\\*}; case $line in` + "\n")
	for key, entry := range entries {
		file := fmt.Sprintf("../reviewer/%s-%x", pass, key)
		w.Write(file, encode(entry)[1:])
		fmt.Fprintf(&script, "*'%s'*) file='%s';;\n", key, w.Path(file))
	}
	script.WriteString(`*) continue;; esac; printf '%s{"id":"%s",' "$comma" "$id"; cat "$file"; comma=,; done; echo ']}'`)
	w.Script(pass, script.String())
}

func picture(shade uint8) string {
	pixels := image.NewGray(image.Rect(0, 0, 8, 8))
	pixels.SetGray(1, 1, color.Gray{shade})
	var buf bytes.Buffer
	_ = png.Encode(&buf, pixels)
	return buf.String()
}

// commit makes the same commit, id and all, from the same files.
const commit = `git init -q && git add -A && GIT_AUTHOR_DATE='@1700000000 +0000' GIT_COMMITTER_DATE='@1700000000 +0000' git commit -qm first`

func meanCase(id, why string) string {
	return encode(object{
		"id": id, "description": "Adds a mean.", "base": object{"shop.py": before}, "head": object{"shop.py": after},
		"traps": []object{
			{"id": "empty", "kind": "bug", "path": "shop.py", "anchors": [][]any{{"+", 7}}, "why": why},
			{"id": "guarded", "kind": "safe", "path": "shop.py", "anchors": [][]any{{"+", 13}}, "why": "The list is checked."},
		},
	})
}

// openShop gives a world an uncommitted change, and reviewers that have something to say of it in every check.
func openShop(w *repotest.World) {
	w.Write("shop.py", before, "design/home.png", picture(200))
	w.Sh(commit)
	w.Write("shop.py", after, "site/home.png", picture(100), "../cases/mean.json", meanCase("mean.lying", "An empty list divides by zero."))
	index := object{"line": 13, "quote": "return items[0]", "claim": "The index may be out of range.", "evidence": "first([]) has no item."}
	w.Answer("blind", findings(nil, index))
	w.Answer("context", findings(object{"line": 12, "quote": "return None", "claim": "Callers do not expect None.", "evidence": "None is added to a sum.", "severity": "low"}))
	w.Answer("control", findings(nil))
	rule(w, map[string]object{
		"divides by zero": {"verdict": "confirmed", "comment": object{"path": "shop.py", "line": 6, "quote": "# items is never empty"}},
		"out of range":    {"verdict": "refuted", "proof": object{"path": "shop.py", "line": 11, "quote": "if not items:"}},
		"expect None":     {"verdict": "confirmed", "proof": object{"path": "shop.py", "line": 12, "quote": "return None"}},
	})
	w.Answer("behavior-review", findings(nil))
	w.Answer("repo-guard", findings(object{"category": "no-swallowed-errors", "claim": "no-swallowed-errors: the error is lost."}))
	w.Answer("test-coverage", findings(object{"line": 0, "quote": "", "claim": "Nothing tests this file.", "severity": "medium"}))
	grades := object{}
	for i := range 9 {
		grades[fmt.Sprint("f", i+1)] = object{"reason": "The same fault.", "matches": "k1"}
	}
	w.Answer("grade", encode(object{"grades": grades}))
	cramped := func(side string) object {
		return object{"dimension": "spacing", "weaker": side, "observation": "The footer is cramped.", "severity": "advisory"}
	}
	w.Answer("visual", encode(object{"winner": "tie", "score": object{"A": 6.5, "B": 6.5}, "findings": []object{cramped("A"), cramped("B")}}))
}

// pricedClaude is a claude on PATH that finds a fault, and charges 75 cents a call.
func pricedClaude(w *repotest.World) {
	w.Program("../bin/claude", repotest.FakeClaude+`case $start in *verdicts*) a='{"verdicts":[]}';; *) a='`+findings(nil)+`';; esac
echo '{"type":"system","subtype":"init","claude_code_version":"2.1.358","model":"model-1"}'
echo '{"type":"result","is_error":false,"structured_output":'"$a"',"total_cost_usd":0.75,"modelUsage":{"model-1":{}},'\
'"usage":{"input_tokens":10,"output_tokens":5}}'
`)
}

// expect returns the standard output of a command that ended with that status.
func expect(w *repotest.World, status int, line string) string {
	w.T.Helper()
	o := w.CLI(strings.Fields(line)...)
	if o.Status != status {
		w.T.Fatalf("%s: exit status %d, want %d\n%s%s", line, o.Status, status, o.Stdout, o.Stderr)
	}
	return o.Stdout
}

func shop(t *testing.T) *repotest.World {
	w := repotest.New(t)
	openShop(w)
	return w
}
