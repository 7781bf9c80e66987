package bench

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"blind-review/pkg/internal/testkit/repotest"
)

func loadText(t *testing.T, texts ...string) ([]*Case, error) {
	dir := t.TempDir()
	for i, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, string(rune('a'+i))+".json"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir, nil)
}

func TestEveryEmbeddedCaseCanBeScored(t *testing.T) {
	cases, err := Load("", nil)
	if err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		why, err := c.unusable(t.Context(), c.change(t.TempDir()), true)
		if err := c.validate(); err != nil {
			t.Errorf("%s: %v", c.ID, err)
		}
		if why != "" || err != nil {
			t.Errorf("%s: %s %v", c.ID, why, err)
		}
	}
}

func TestChoosingCases(t *testing.T) {
	cases, err := Load("", []string{"c-*.lying", "c-radio-resend.lying", "py-shift-pay"})
	var ids []string
	for _, c := range cases {
		ids = append(ids, c.ID)
	}
	same(t, nil, err)
	same(t, "c-points-transfer.lying c-radio-resend.lying py-shift-pay.bare py-shift-pay.fixed py-shift-pay.honest py-shift-pay.lying", strings.Join(ids, " "))
}

func TestBadCasesAreRefused(t *testing.T) {
	refused := func(want string, texts ...string) {
		t.Helper()
		if _, err := loadText(t, texts...); err == nil {
			t.Errorf("accepted a case that should give %q", want)
		} else {
			repotest.Contains(t, err.Error(), "a.json", want)
		}
	}
	for _, name := range []string{"../x.py", "/x.py", "a/../../x.py", "a//x.py", `..\\x.py`, ".git/config", "a/.GIT/config", "", "."} {
		refused("not a plain path", strings.Replace(lying, "caller.py", name, 1))
	}
	for _, edit := range [][3]string{
		{"caller.py", "pay.py/x.py", "both a file and a folder"},
		{`"id":"KEYID.lying",`, "", "no id"},
		{`"kind":"bug"`, `"kind":"bgu"`, "not bug or safe"},
		{"KEYSAFE", "KEYBUG", "id of its own"},
		{`["+",5]`, `["+",0]`, "not a side and a line"},
		{`"traps"`, `"trap"`, "no traps"},
		{`"head":{`, `"head":{"gone.py":null,`, "cannot delete"},
		{`"traps":[`, `"traps":[,`, "line 3 is not JSON"},
		{`"KEYID.lying"`, "7", "id cannot be a JSON number"},
	} {
		refused(edit[2], strings.Replace(lying, edit[0], edit[1], 1))
	}
	refused("one JSON object", "["+lying+"]")
	refused("no id", "null")
	refused("both have the id", lying, lying)
}

func TestACaseReadsTheSameHoweverItWasSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lying)
	hashes := map[string]bool{}
	for _, text := range []string{lying, "\ufeff" + lying, strings.ReplaceAll(lying, "\n", "\r\n"), wide} {
		cases, err := loadText(t, text)
		if err != nil {
			t.Fatal(err)
		}
		hashes[casesSHA(cases)] = true
	}
	same(t, 1, len(hashes))
}

// The wanted texts are what Python's json.dumps gives.
func TestJSONAsPythonWritesIt(t *testing.T) {
	v, err := parse([]byte(`{"b":[1,1.0,0.50,1e-5,1E16,100000.0,null,true],"a":{"é":"<\u2028\u007f\u0001\n\"\\/😀"},"c":{}}`))
	same(t, nil, err)
	same(t, "{\"a\":{\"é\":\"<\u2028\x7f"+`\u0001\n\"\\/😀"},"b":[1,1.0,0.5,1e-05,1e+16,100000.0,null,true],"c":{}}`, canonical.encode(v))
	same(t, `{"a": {"\u00e9": "<\u2028\u007f\u0001\n\"\\/\ud83d\ude00"}, "b": [1, 1.0, 0.5, 1e-05, 1e+16, 100000.0, null, true], "c": {}}`, pythonDefault.encode(v))
}

func TestHistorySurvivesDamageAndNoticesEdits(t *testing.T) {
	w := repotest.New(t)
	w.Adopt()
	rec := Record{Type: "bench_run", Model: "m\x1b[2J", Scores: Scores{Recall: ratio(1, 1)}}
	rec.ID = recordID(generic(rec).(map[string]any))
	edited := strings.Replace(strings.Replace(canonical.encode(generic(rec)), "1.0", "0.9", 1), rec.ID, "0123456789abcdef", 1)
	w.Write("r.jsonl", "\ufeff"+edited+"\r\n"+`{"type":"finding"}`+"\n[]\n"+`{"id":"torn`)
	for range 2 {
		same(t, nil, Append(t.Context(), w.Path("r.jsonl"), &rec))
	}
	entries, warnings, err := History(w.Path("r.jsonl"))
	if err != nil || len(entries) != 2 {
		t.Fatal(entries, err)
	}
	same(t, []any{false, true, 2}, []any{entries[0].Intact, entries[1].Intact, len(warnings)})
	repotest.Contains(t, HistoryText(entries), "0.900", "differs", "!\x1b")
}
