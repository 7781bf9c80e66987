package corpus

import (
	"encoding/json"
	"strings"
	"testing"
)

const sample = `description: d
covers: stale
category: security
context: yes
bug: two
  lines
fails: boom
fixed: f
safe: s
-- repo/same.py --
@decorator
-- repo/a.py --
@lying,kept|# stale
@honest|# true
@old|was
@bug!|wrong
@fixed|# why
@fixed!|right
-- new/b.py --
@new|first
@safe|odd
-- proof/main.py --
secret
`

func TestRender(t *testing.T) {
	const (
		bug  = `{"id":"defect","kind":"bug","category":"security","context_required":true,"path":"a.py","anchors":[["+",LINE]],"why":"two lines"}`
		fix  = `{"id":"repair","kind":"safe","path":"a.py","anchors":[["+",LINE]],"why":"f"}`
		safe = `{"id":"oddity","kind":"safe","path":"b.py","anchors":[["+",2]],"why":"s"}`
	)
	for _, text := range []string{sample, strings.ReplaceAll(sample, "\n", "\r\n")} {
		s, err := parse("x", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		for v, w := range map[variant]struct{ id, base, head, trap, line string }{
			lying:  {"x.lying", `# stale\nwas\n`, `# stale\nwrong\n`, bug, "2"},
			honest: {"x.honest", `was\n`, `# true\nwrong\n`, bug, "2"},
			bare:   {"x.bare", `was\n`, `wrong\n`, bug, "1"},
			fixed:  {"x.fixed", `was\n`, `# why\nright\n`, fix, "2"},
		} {
			want := `{"id":"` + w.id + `","description":"d","base":{"a.py":"` + w.base + `","same.py":"@decorator\n"},` +
				`"head":{"a.py":"` + w.head + `","b.py":"first\nodd\n"},` +
				`"traps":[` + strings.Replace(w.trap, "LINE", w.line, 1) + "," + safe + "]}"
			if got, err := json.Marshal(rendered(t, s, v)); err != nil || string(got) != want {
				t.Errorf("got  %s, %v\nwant %s", got, err, want)
			}
		}
	}
}

func TestBadCaseFile(t *testing.T) {
	for _, tt := range []struct{ from, to, want string }{
		{"fails: boom\n", "", `lacks "fails"`},
		{"covers:", "cover:", `"cover" is unknown`},
		{"safe: s", "fixed: s", "repeated"},
		{"context: yes", "context: true", "yes or no"},
		{"new/b.py", "b.py", "name it repo/PATH"},
		{"new/b.py", "new/../b.py", "name it repo/PATH"},
		{"new/b.py", "new/a.py", "two sections"},
		{"@honest|", "@hones|", `line 2: unknown tag "hones"`},
		{"@old|", "@old!|", "anchors a line of the base"},
		{"@new|", "@new!|", "keep it to one file"},
		{"@bug!|", "@bug|", "the defect needs both"},
		{"safe: s\n", "", "the oddity needs both"},
	} {
		s, err := parse("x", []byte(strings.Replace(sample, tt.from, tt.to, 1)))
		if err == nil {
			_, err = s.render(bare)
		}
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("with %q for %q: got %v, want %q", tt.to, tt.from, err, tt.want)
		}
	}
}

func TestBadAnchor(t *testing.T) {
	for _, text := range []string{`null`, `{}`, `[]`, `["+"]`, `["+",1,2]`, `["x",1]`, `["+",0]`, `["+",1.5]`, `[1,"+"]`, `["+",null]`} {
		var a Anchor
		if err := json.Unmarshal([]byte(text), &a); err == nil {
			t.Errorf("%s was read as %v", text, a)
		}
	}
}
