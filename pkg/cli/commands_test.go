package cli_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"blind-review/pkg/internal/testkit/repotest"
)

// section returns the lines under a heading of a help text.
func section(help, heading string) []string {
	_, rest, found := strings.Cut(help, "\n"+heading+":\n")
	if !found {
		return nil
	}
	body, _, _ := strings.Cut(rest, "\n\n")
	return strings.Split(strings.TrimRight(body, "\n"), "\n")
}

// eachCommand visits every command that a help text lists, from the root down.
func eachCommand(w *repotest.World, name string, visit func(name, help string)) {
	help := w.Must(w.CLI(strings.Fields(name + " --help")[1:]...))
	visit(name, help)
	for _, line := range section(help, "Available Commands") {
		eachCommand(w, name+" "+strings.Fields(line)[0], visit)
	}
}

var (
	flagLine     = regexp.MustCompile(`^ +(?:(-\w), )?(--[\w-]+)(?: (\S+))?  +(.*)$`)
	flagDefault  = regexp.MustCompile(`\(default "?(.*?)"?\)$`)
	namedChoices = regexp.MustCompile(`use (?:(?:one|any) of ([\w, -]+)|([\w, -]+ or [\w-]+))`)
)

// choices are the values that an error offers in the place of a bad one.
func choices(o repotest.Output) []string {
	m := namedChoices.FindStringSubmatch(o.Stderr)
	if m == nil || strings.Contains(o.Stderr, "such as") {
		return nil
	}
	return without(strings.Fields(strings.ReplaceAll(m[1]+m[2], ",", " ")), []string{"or", "and"})
}

func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	var facts []string
	eachCommand(w, "blind-review", func(name, help string) {
		facts = append(facts, name)
		args := strings.Fields(name)[1:]
		for _, line := range append(section(help, "Flags"), section(help, "Global Flags")...) {
			m := flagLine.FindStringSubmatch(line)
			if m == nil {
				t.Fatalf("%s: cannot read the flag in %q", name, line)
			}
			short, long, placeholder, doc := m[1], m[2], m[3], m[4]
			kind := "string"
			switch {
			case long == "--help" && len(args) > 0:
				continue
			case placeholder == "":
				kind = "bool"
			case placeholder == "strings" || strings.Contains(doc, "may be repeated"):
				kind = "list"
			case strings.Contains(w.CLI(append(args, long+"=x", "--help")...).Stderr, "ParseInt"): // a placeholder hides the type
				kind = "int"
			}
			if d := flagDefault.FindStringSubmatch(doc); d != nil {
				kind += ", default " + d[1]
			}
			facts = append(facts, fmt.Sprintf("%s %s: %s", name, long, kind))
			if short != "" {
				facts = append(facts, fmt.Sprintf("%s %s is %s", name, short, long))
			}
			if long == "--format" || long == "--fail-on" {
				for _, value := range choices(w.CLI(append(args, long+"=?")...)) {
					facts = append(facts, fmt.Sprintf("%s %s takes %s", name, long, value))
				}
			}
		}
	})
	pin(t, "commands", facts)
}

func TestSettings(t *testing.T) {
	t.Parallel()
	w := repotest.Repo(t)
	w.Env = []string{w.Env[0], w.Env[1]} // HOME and PATH
	var facts []string
	for key, value := range gjson.Parse(w.Must(w.CLI("config", "--format", "json"))).Map() {
		facts = append(facts, fmt.Sprintf("%s: %s, default %s", key, typeOf(value), value.Get("@ugly").Raw))
		for _, choice := range choices(w.CLI("config", "set", key, "? ?")) {
			facts = append(facts, key+" takes "+choice)
		}
		w.Write("../home/.config/blind-review/config.json", "{}")
	}
	pin(t, "settings", facts)
}

func TestEveryCommandHasAnExample(t *testing.T) {
	t.Parallel()
	eachCommand(repotest.New(t), "blind-review", func(name, help string) {
		if name == "blind-review help" || strings.HasPrefix(name, "blind-review completion") { // cobra writes these
			return
		}
		if !strings.Contains(strings.Join(section(help, "Examples"), "\n"), name) {
			t.Errorf("`%s --help` has no example of it", name)
		}
	})
}

func TestAStrayWordOrFlagPointsToTheHelp(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	for line, name := range map[string]string{
		"reviex":       "blind-review",
		"--nonsense":   "blind-review",
		"strip":        "blind-review strip",
		"strip a.py":   "blind-review strip",
		"strip diff x": "blind-review strip diff",
		"doctor --x":   "blind-review doctor",
		"log-pair a b": "blind-review log-pair",
	} {
		o := w.CLI(strings.Fields(line)...)
		if o.Status != 2 || strings.Count(o.Stderr, "; see `"+name+" --help`\n") != 1 || strings.Count(o.Stderr, "--help") != 1 {
			t.Errorf("%s: exit status %d, and said:\n%s", line, o.Status, o.Stderr)
		}
	}
	if o := w.CLI("mark", "abc", "fine"); o.Status != 2 || strings.Contains(o.Stderr, "--help") {
		t.Errorf("a command's own error: exit status %d, and said:\n%s", o.Status, o.Stderr)
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	w := repotest.New(t)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		contains(t, w.Must(w.CLI("completion", shell)), "blind-review", "__complete")
	}
	// The script needs one function of the bash-completion package, which a machine may lack.
	const tab = `PATH=$0:$PATH
		_get_comp_words_by_ref() { words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[COMP_CWORD]} prev=${COMP_WORDS[COMP_CWORD-1]}; }
		eval "$(blind-review completion bash --no-descriptions)"
		COMP_WORDS=(blind-review "$@") COMP_CWORD=$# COMP_LINE="blind-review $*" COMP_POINT=${#COMP_LINE}
		__start_blind-review
		echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{
		"rev": "review", "bench ex": "export", "review --dry": "--dry-run", "review --format sa": "sarif", "config set block": "block_on", "tur": "",
		"audit --format j": "json", "bench summary --format j": "json", "config list --format j": "json",
	} {
		got := w.Must(w.Exec("", append([]string{"bash", "-c", tab, repotest.Bin(t)}, strings.Fields(typed)...)...))
		if strings.TrimSpace(got) != want {
			t.Errorf("%q completes to %q, want %q", typed, got, want)
		}
	}
}
