package visual

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/base/store"
	"blind-review/pkg/internal/testkit/scripttest"
)

// TestScripts gives the scripts these commands too:
//
//	project                   commit the project with design/home.png, which scores 8, and a map at $MAP. Unless the
//	                          script brings its own, that has the one pair "home", whose candidate is site/home.png.
//	                          The critic is $WORK/by-colour.sh. The browser fails, and leaves $WORK/browser.started
//	draw FILE SCORE           write a PNG that this critic gives the score
//	save FILE TEXT            write a file as the user would; TEXT may hold Go's escapes, such as \n
//	asked N                   check how often the critic was asked since the last such check
//	relay [-fixtures] DIR N   answer N of the relay's requests by colour, or as one who knows the built-in fixtures,
//	                          and print how many requests there are
//	idle DURATION             let that long pass since the last round
//	[!] blocked               check whether the Stop hook's reply blocks, and print its text
func TestScripts(t *testing.T) {
	t.Parallel()
	scripttest.Run(t, scripttest.Commands{
		"project": scriptProject, "draw": scriptDraw, "save": scriptSave, "asked": scriptAsked,
		"relay": scriptRelay, "idle": scriptIdle, "blocked": scriptBlocked,
	})
}

func saveFile(ts *testscript.TestScript, name, text string) {
	path := ts.MkAbs(name)
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o700))
	ts.Check(os.WriteFile(path, []byte(text), 0o600))
}

func scriptProject(ts *testscript.TestScript, _ bool, _ []string) {
	if _, err := os.Stat(ts.MkAbs(MapFile)); err != nil {
		saveFile(ts, MapFile, pngMap)
	}
	saveFile(ts, "design/home.png", picture(8))
	self, err := os.Executable()
	ts.Check(err)
	critic := fmt.Sprintf(`exec '%s' judge "$1"`, self)
	saveFile(ts, "../by-colour.sh", critic)
	saveFile(ts, "../reviewer/visual.sh", critic)
	// A child writes the program, since a file that this process holds open can leak into another test's fork and fail as busy.
	ts.Check(ts.Exec("sh", "-ec", `printf %s "$0" >../browser; chmod 700 ../browser; git init -q; git add -A; git commit -qm first`, brokenBrowser))
	ts.Setenv("BLIND_REVIEW_BROWSER", ts.MkAbs("../browser"))
	ts.Setenv("CLAUDE_CODE_SESSION_ID", "one")
	ts.Setenv("MAP", MapFile)
}

func scriptDraw(ts *testscript.TestScript, _ bool, args []string) {
	score, err := strconv.ParseFloat(args[1], 64)
	ts.Check(err)
	saveFile(ts, args[0], picture(score))
}

func scriptSave(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	saveFile(ts, args[0], text)
}

func scriptAsked(ts *testscript.TestScript, _ bool, args []string) {
	calls := 0
	for _, path := range matching(ts.Getenv("WORK"), "reviewer", "sent", "*") {
		if gjson.Get(ts.ReadFile(path), "pass").Str == "visual" {
			calls++
		}
		ts.Check(os.Remove(path))
	}
	if strconv.Itoa(calls) != args[0] {
		ts.Fatalf("the critic was asked %d times", calls)
	}
}

func scriptRelay(ts *testscript.TestScript, _ bool, args []string) {
	judge := judgeByColour
	if args[0] == "-fixtures" {
		better, err := os.ReadFile("lenses/ui/identical/same.png") // also the better image of every other fixture
		ts.Check(err)
		judge, args = judgePreferring(better), args[1:]
	}
	out := ts.MkAbs(args[0])
	left, err := strconv.Atoi(args[1])
	ts.Check(err)
	requests := matching(out, "requests", "*.json")
	for _, path := range requests {
		answer := filepath.Join(out, "answers", filepath.Base(path))
		if _, err := os.Stat(answer); err == nil || left == 0 {
			continue
		}
		var request struct{ Images []string }
		ts.Check(store.ReadJSON(path, &request))
		ts.Check(store.WriteJSON(answer, judge(request.Images)))
		left--
	}
	fmt.Fprintf(ts.Stdout(), "%d requests\n", len(requests))
}

func judgePreferring(better []byte) func(images []string) map[string]any {
	return func(images []string) map[string]any {
		winner := "tie"
		if images[0] != images[1] {
			winner = []string{"none", "A", "B"}[1+slices.Index(images, base64.StdEncoding.EncodeToString(better))]
		}
		return map[string]any{"winner": winner, "score": map[string]int{"A": 5, "B": 5}, "findings": []any{}}
	}
}

func scriptIdle(ts *testscript.TestScript, _ bool, args []string) {
	duration, err := time.ParseDuration(args[0])
	ts.Check(err)
	for _, file := range matching(ts.Getenv("DATA"), "critic", "sessions", "*", "rounds.json") {
		ts.Check(os.Chtimes(file, time.Time{}, time.Now().Add(-duration)))
	}
}

func scriptBlocked(ts *testscript.TestScript, neg bool, _ []string) {
	text := ts.ReadFile("stdout")
	if text != "" && !gjson.Valid(text) {
		ts.Fatalf("the reply is not JSON")
	}
	reply := gjson.Parse(text)
	if decision := reply.Get("decision").Str; (decision == "block") == neg {
		ts.Fatalf("the decision is %q", decision)
	}
	reason := reply.Get("reason").Str
	if len(reason) >= 4000 {
		ts.Fatalf("the reason has %d characters, want under 4,000", len(reason))
	}
	fmt.Fprintf(ts.Stdout(), "%s\n%s\n", reason, reply.Get("systemMessage").Str)
}
