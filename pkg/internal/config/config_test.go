package config_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"blind-review/pkg/internal/config"
	"blind-review/pkg/internal/testkit/repotest"
)

const userFile = "../home/.config/blind-review/config.json"

func world(t *testing.T, env ...string) *repotest.World {
	w := repotest.New(t)
	w.Set(append(env, "XDG_CONFIG_HOME="+w.Home+"/.config", "BLIND_REVIEW_REVIEWER=", "BLIND_REVIEW_COMMAND=")...)
	w.Adopt()
	return w
}

func TestLayers(t *testing.T) {
	w := world(t, "BLIND_REVIEW_MODEL=env", "CLAUDE_PLUGIN_OPTION_MODEL=option", "CLAUDE_PLUGIN_OPTION_EFFORT=low", "BLIND_REVIEW_EXCLUDE=*.{a,b}, c/")
	w.Write(userFile, `{"model":"user","effort":"max","mode":"off","block_on":"low","budget_usd":5,"daily_budget_usd":9,"command":"run 'a b' #1"}`)
	c, err := config.Load([]byte(`{"model":"repo","effort":"high","mode":"async","budget_usd":4,"daily_budget_usd":10,"reviewer":"relay","command":"x","timeout":30}`))
	got := fmt.Sprintf("%v %s %s %s %s %v %v %s %q %q %s %d", err, c.Model, c.Effort, c.Mode, c.BlockOn, c.BudgetUSD, c.DailyBudgetUSD, c.Reviewer, c.Command, c.Exclude, c.Timeout, len(c.Warnings))
	if want := `<nil> env low async low 4 9 claude ["run" "a b" "#1"] ["*.{a,b}" "c/"] 30s 3`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	world(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`{"mode":"async"}`)
	for _, text := range []string{"\ufeff{\r\n\"mode\": \"async\"\r\n}\r\n", utf16, `{"Mode":"ASYNC ","model":null}`} {
		if c, err := config.Load([]byte(text)); err != nil || c.Mode != config.Async {
			t.Errorf("%q gave %s, %v", text, c.Mode, err)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	world(t)
	for text, want := range map[string]string{
		`{"blockon":"low"}`:       `did you mean "block_on"`,
		`{"budget":1}`:            `did you mean "budget_usd"`,
		"{\n\"mode\":\"off\",\n}": "line 3",
		`[]`:                      "one JSON object",
		`{"mode":true}`:           "block, async, sidecar, off",
		`{"timeout":"soon"}`:      "240s",
		`{"budget_usd":"NaN"}`:    "US dollars",
		`{"exclude":["a[b"]}`:     "not a glob",
		`{"model":"--tools"}`:     "model name",
	} {
		_, err := config.Load([]byte(text))
		repotest.Contains(t, fmt.Sprint(err), config.RepoFile, want)
	}
}

func TestEditsKeepTheRestOfTheFile(t *testing.T) {
	w := world(t)
	w.Write(userFile, "{\r\n  \"Mode\":   \"off\",\r\n  \"a.b\": 1\r\n}\r\n")
	file := config.UserFile()
	for _, err := range []error{config.Write(file, "mode", "async"), config.Write(file, "exclude", "a,b"), config.Remove(file, "a.b")} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := "{\r\n  \"Mode\":   \"async\",\r\n  \"exclude\": [\"a\",\"b\"]\r\n}\r\n"; w.Read(file) != want {
		t.Errorf("got %q", w.Read(file))
	}
	w.Write(file, "{broken")
	if config.Write(file, "mode", "off") == nil || w.Read(file) != "{broken" {
		t.Errorf("a broken file was edited: %q", w.Read(file))
	}
	if config.Write(w.Path(config.RepoFile), "command", "x") == nil {
		t.Error("a command went into the repo's file")
	}
}

func TestRemoveTakesOnlyTheKeyNamed(t *testing.T) {
	w := world(t)
	for _, key := range []string{":mode", ":", "mod?", "@this", `a\`, "0"} {
		w.Write(userFile, fmt.Sprintf(`{"mode":"off",%q:1}`, key))
		if err := config.Remove(config.UserFile(), key); err != nil || w.Read(userFile) != `{"mode":"off"}` {
			t.Errorf("removing %q left %s, %v", key, w.Read(userFile), err)
		}
	}
}

func TestValuesAreWrittenAsTyped(t *testing.T) {
	w := world(t)
	if err := errors.Join(config.Write(config.UserFile(), "guidance", `flag "a < b"`), config.Write(config.UserFile(), "command", "sh -c 'a && b'")); err != nil {
		t.Fatal(err)
	}
	repotest.Contains(t, w.Read(userFile), `"flag \"a < b\""`, `["sh","-c","a && b"]`)
}

func TestALinkToTheUsersFileStaysALink(t *testing.T) {
	w := world(t)
	w.Sh("mkdir -p ../home/.config/blind-review && ln -s dotfiles/review.json ../home/link && ln -s ../../link " + userFile)
	for _, mode := range []string{"off", "async"} { // the first write makes the target and its folder
		if err := config.Write(config.UserFile(), "mode", mode); err != nil {
			t.Fatal(err)
		}
		repotest.Contains(t, w.Sh("test -L "+userFile+" && test -L ../home/link && cat ../home/dotfiles/review.json"), mode)
	}
}

func TestNestingIsBounded(t *testing.T) {
	_, err := config.Object([]byte(`{"a":`+strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)+"}"), "deep.json")
	repotest.Contains(t, fmt.Sprint(err), "deep.json", "max depth")
}

func TestWordsAreThoseOfAShell(t *testing.T) {
	w := world(t)
	for _, text := range []string{
		`grep "\d+\n" '\d' \d`, `"\$ \" \\ \'" '"\'`, "a \\\n b c\\\nd \"e\\\nf\" 'g\\\nh'", `a#b "#" '#' \# "\#" ""`, `"it's \a" \"\a`, `a b\`,
	} {
		words, err := config.Words(text)
		if got, want := "<"+strings.Join(words, "><")+">", w.Sh("printf '<%s>' "+text); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}
